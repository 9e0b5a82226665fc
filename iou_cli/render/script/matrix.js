// Reading the confusion matrix, by pointer or by arrow keys, and following a cell to its images.

import { showImages } from "./address.js";
import { byId, counted, NOTHING } from "./basics.js";

const MATRIX_STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export function makeMatrixReadable(table) {
  let current = table.querySelector("tbody td");
  const headersOf = (cell) => [cell.parentElement.cells[0], table.tHead.rows[0].cells[cell.cellIndex]];

  function read(cell) {
    current = cell;
    const [truth, predicted] = headersOf(cell);
    for (const lit of table.querySelectorAll(".lit")) lit.classList.remove("lit");
    for (const lit of [truth, predicted, cell]) lit.classList.add("lit");
    const [count, unit] = [Number(cell.dataset.n ?? 0), table.dataset.unit];
    const share = (100 * count) / Math.max(1, truth.dataset.total);
    const whole = Number(truth.dataset.label) === NOTHING ? "the detections of nothing" : `the true class's ${unit}`;
    const confusion = `${truth.textContent} predicted as ${predicted.textContent}`;
    cell.title = `${confusion}: ${counted(count)}, which is ${share.toFixed(1)}% of ${whole}`;
    byId("cell").textContent = cell.title;
  }

  function follow(cell) {
    const [truth, pred] = headersOf(cell).map((header) => header.dataset.label);
    if (cell.dataset.n && byId("images")) showImages(truth === pred ? `class=${truth}` : `truth=${truth}&pred=${pred}`);
  }

  table.addEventListener("pointerover", ({ target }) => target.matches("tbody td") && read(target));
  table.addEventListener("click", ({ target }) => target.matches("tbody td") && follow(target));
  table.addEventListener("focus", () => current && read(current));
  table.addEventListener("keydown", (event) => {
    if (event.key === "Enter") follow(current);
    const step = MATRIX_STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    const next = table.rows[current.parentElement.rowIndex + step[0]]?.cells[current.cellIndex + step[1]];
    if (!next?.matches("tbody td")) return;
    read(next);
    next.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}
