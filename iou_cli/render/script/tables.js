// Sorting the page's fixed tables.

import { inNameOrder } from "./basics.js";

function sortTable(table, header) {
  const column = header.cellIndex;
  const rising = header.getAttribute("aria-sort") !== "ascending";
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const body = table.tBodies[table.tBodies.length - 1];
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first.cells[column], second.cells[column]];
    // Undefined scores go last either way.
    if (a.dataset.value === "" || b.dataset.value === "") return (a.dataset.value === "") - (b.dataset.value === "");
    const isText = a.dataset.value === undefined;
    const order = isText ? inNameOrder(a.textContent, b.textContent) : a.dataset.value - b.dataset.value;
    return rising ? order : -order;
  });
  body.append(...rows);
}

export function makeSortable(table) {
  for (const header of table.tHead.rows[0].cells) header.addEventListener("click", () => sortTable(table, header));
}
