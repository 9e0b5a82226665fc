// The list of images, a page at a time, with its filters.

import { adjust, go, linkTo } from "./address.js";
import { byId, clamped, counted, element } from "./basics.js";
import { hasPicture, linkToImage } from "./viewer.js";

const PAGE_ROWS = 25;

export function prepareList(data) {
  byId("class").append(...data.classes.map(([name], position) => new Option(name, position)));
  const kinds = Object.entries(data.kinds).filter((_, position) => data.errors.kind.includes(position));
  byId("kind").append(...kinds.map(([key, title]) => new Option(title, key)));
  byId("kind").parentElement.hidden = kinds.length < 2;
  for (const key of ["class", "kind"]) {
    byId(key).addEventListener("change", ({ target }) => go({ [key]: target.value, truth: "", pred: "", page: "" }));
  }
  byId("search").addEventListener("input", ({ target }) => adjust({ search: target.value, page: "" }));
}

function listHeading(title, order) {
  const sorted = { [title]: "ascending", [`-${title}`]: "descending" }[order];
  const onclick = () => go({ sort: sorted === "ascending" ? `-${title}` : title, page: "" });
  const button = element("button", { type: "button", id: `sort-${title}`, onclick }, title);
  const heading = element("th", { scope: "col", className: title === "image" ? "text" : "" }, button);
  if (sorted) heading.setAttribute("aria-sort", sorted);
  return heading;
}

function listRow(data, figures, image) {
  const name = hasPicture(image)
    ? element("a", { id: `image-${image}`, href: linkToImage(image) }, data.names[image])
    : element("span", { title: "The report holds no picture of it" }, data.names[image]);
  const cells = figures.map(({ values, areCounts }) => {
    const value = values[image];
    return element("td", {}, value === null ? "n/a" : areCounts ? counted(value) : value.toFixed(4));
  });
  const reason = element("td", { className: "text why" }, data.reasons[image]);
  return element("tr", {}, element("th", { scope: "row" }, name), ...cells, reason);
}

export function showList(selection, view) {
  const { data, images, columns } = selection;
  const pages = Math.max(1, Math.ceil(images.length / PAGE_ROWS));
  const page = clamped(Math.floor(view.page) || 1, 1, pages);
  const focused = document.activeElement.id;
  const figures = columns.slice(1).map(([title, values]) => ({ values, areCounts: data.counts.includes(title) }));
  const headings = columns.map(([title]) => listHeading(title, view.sort));
  byId("list").tHead.rows[0].replaceChildren(...headings, element("th", { scope: "col", className: "text" }, "why"));
  const shown = images.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS);
  byId("list").tBodies[0].replaceChildren(...shown.map((image) => listRow(data, figures, image)));
  const pageLink = (to, text) =>
    to < 1 || to > pages ? "" : element("a", { id: text, href: linkTo({ page: to }) }, text);
  const place = pages > 1 ? ` Page ${counted(page)} of ${counted(pages)} ` : "";
  byId("pages").replaceChildren(pageLink(page - 1, "Previous page"), place, pageLink(page + 1, "Next page"));
  if (focused) byId(focused)?.focus({ preventScroll: true });

  const isCut = selection.isOfErrors && selection.findings.isCut ? " Only those with most of it are listed." : "";
  const count = `${counted(images.length)} of ${counted(data.names.length)}`;
  const pictured = counted(images.filter(hasPicture).length);
  byId("chosen").textContent = `${selection.title || "Images"}: ${count}, ${pictured} with a picture.${isCut}`;
  byId("clear").hidden = !selection.title && !view.search;
  for (const key of ["class", "kind", "search"]) {
    if (byId(key) !== document.activeElement || key !== "search") byId(key).value = view[key] ?? "";
  }
}
