"use strict";

function sortBy(table, header) {
  const column = header.cellIndex;
  const rising = header.getAttribute("aria-sort") !== "ascending";
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const body = table.tBodies[table.tBodies.length - 1];
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first.cells[column], second.cells[column]];
    // Undefined scores go last either way.
    if (a.dataset.value === "" || b.dataset.value === "") return (a.dataset.value === "") - (b.dataset.value === "");
    const order =
      a.dataset.value === undefined
        ? a.textContent.localeCompare(b.textContent, undefined, { numeric: true })
        : a.dataset.value - b.dataset.value;
    return rising ? order : -order;
  });
  body.append(...rows);
}

for (const table of document.querySelectorAll("table.sortable")) {
  for (const header of table.tHead.rows[0].cells) header.addEventListener("click", () => sortBy(table, header));
}

const heat = document.querySelector("table.heat");
heat?.addEventListener("pointerover", ({ target }) => {
  if (!target.matches("tbody td")) return;
  const [truth, predicted] = [target.parentElement.cells[0], heat.tHead.rows[0].cells[target.cellIndex]];
  for (const lit of heat.querySelectorAll(".lit")) lit.classList.remove("lit");
  for (const header of [truth, predicted]) header.classList.add("lit");
  const pixels = Number(target.dataset.n ?? 0).toLocaleString("en");
  target.title = document.getElementById("cell").textContent =
    `${truth.textContent} predicted as ${predicted.textContent}: ${pixels} px, ${target.dataset.p ?? 0}% of the class`;
});
