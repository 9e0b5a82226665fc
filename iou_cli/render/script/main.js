// Brings to life whichever parts the page has. html.py joins these modules into the page's one script.

import { currentView, showImages } from "./address.js";
import { byId, unpack } from "./basics.js";
import { drawCurves } from "./curves.js";
import { prepareList, showList } from "./list.js";
import { makeMatrixReadable } from "./matrix.js";
import { FILTER_KEYS, Selection } from "./selection.js";
import { makeSortable } from "./tables.js";
import { Viewer } from "./viewer.js";

async function explore() {
  const data = await unpack("image-data");
  const viewer = new Viewer(data);
  let selection, selectedBy;

  async function follow() {
    const view = currentView();
    const keys = JSON.stringify([...FILTER_KEYS, "sort"].map((key) => view[key]));
    if (keys !== selectedBy) [selection, selectedBy] = [new Selection(data, view), keys];
    const lastViewed = viewer.isOpen && viewer.image;
    if (!viewer.isOpen || view.image === undefined) showList(selection, view);
    await viewer.update(selection, view);
    if (!viewer.isOpen) byId(`image-${lastViewed}`)?.focus();
  }

  prepareList(data);
  addEventListener("hashchange", follow);
  await follow();
  if (FILTER_KEYS.some((key) => key in currentView())) byId("images").scrollIntoView();
}

document.documentElement.classList.add("scripted");
for (const table of document.querySelectorAll("table.sortable")) makeSortable(table);
for (const table of document.querySelectorAll("table.heat")) makeMatrixReadable(table);
if (byId("curve-data")) drawCurves();
if (byId("image-data")) {
  for (const link of document.querySelectorAll("a.leads")) link.addEventListener("click", () => showImages(link.hash));
  explore();
}
