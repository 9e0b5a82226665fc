// The viewer. It fills the window when the address names an image, and otherwise previews the first of the list.

import { adjust, go, linkTo } from "./address.js";
import { byId, clamped, counted, element, rgb, unpack } from "./basics.js";
import { PixelPicture } from "./pixels.js";
import { ShapePicture } from "./shapes.js";
import { Stage } from "./stage.js";
import { STATES } from "./states.js";

const PANS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };
const CLOSED = { image: "", slice: "", at: "" };

export function hasPicture(image) {
  return byId(`picture-${image}`) !== null;
}

export function linkToImage(image) {
  return linkTo({ ...CLOSED, image });
}

async function loadPicture(selection, image) {
  const scene = await unpack(`picture-${image}`);
  const photo = scene.photo && element("img", { src: scene.photo });
  if (photo) await photo.decode();
  const picture = new (scene.truth.lengths ? PixelPicture : ShapePicture)(scene, selection, image);
  return { selection, image, scene, photo, picture };
}

function cameraOf(text = "") {
  const [x, y, zoom] = text.split("_").map(Number);
  return Number.isFinite(x + y + zoom) && zoom >= 1 ? { x, y, zoom } : undefined;
}

function legendEntry(colour, text) {
  return element("li", {}, element("i", { style: `background: ${rgb(colour)}` }), text);
}

export class Viewer {
  constructor(data) {
    Object.assign(this, { data, dialog: byId("viewer") });
    const read = (text) => byId("reading").replaceChildren(text);
    this.stage = new Stage(byId("stage"), { read, moved: (camera) => this.#remember(camera) });
    const buttons = { previous: "ArrowLeft", next: "ArrowRight", closer: "+", further: "-", fit: "0", close: "Escape" };
    for (const [id, key] of Object.entries(buttons)) byId(id).addEventListener("click", () => this.#actionOf(key)());
    for (const key of ["panel", "slice", "opacity"]) {
      byId(key).addEventListener("input", ({ target }) => this.#adjust({ [key]: target.value }));
    }
    byId("stage").addEventListener("click", () => this.isOpen || go({ ...CLOSED, image: this.loaded.image }));
    addEventListener("keydown", (event) => this.#onKey(event));
    this.dialog.addEventListener("cancel", () => go(CLOSED));
  }

  async update(selection, view) {
    const isOpen = hasPicture(view.image);
    const image = isOpen ? Number(view.image) : selection.images.find(hasPicture);
    clearTimeout(this.timer);
    Object.assign(this, { selection, image, view });
    if (image !== undefined && (this.loaded?.image !== image || this.loaded.selection !== selection)) {
      const loaded = await loadPicture(selection, image);
      if (this.view !== view) return; // the address has moved on
      this.loaded = loaded;
      this.#describe();
    }
    this.#place(isOpen);
    if (image !== undefined) this.#show(isOpen ? view : {});
  }

  #place(isOpen) {
    if (this.isOpen && !isOpen) this.dialog.close();
    if (!this.dialog.matches(":modal")) {
      this.dialog.open = !isOpen && this.image !== undefined;
      if (isOpen) this.dialog.showModal();
    }
    this.isOpen = isOpen;
  }

  #describe() {
    const { image, scene, picture, selection } = this.loaded;
    const [title, values] = this.data.columns[0];
    const figure = `${title} ${values[image]?.toFixed(4) ?? "n/a"}`;
    const shown = selection.isOfErrors && `Highlighted: ${selection.title}`;
    byId("viewed").textContent = this.data.names[image];
    byId("why").textContent = [figure, this.data.reasons[image], shown, scene.note].filter(Boolean).join(" · ");
    byId("reading").textContent = "";
    const states = Object.entries(STATES).filter(([key, state]) => state.title && picture.counts[key]);
    const entries = states
      .reverse()
      .map(([key, { title, fill, line = fill }]) =>
        legendEntry(picture.unit ? fill : line, `${title}: ${counted(picture.counts[key])} ${picture.unit}`),
      );
    byId("states").replaceChildren(...entries, picture.unit ? "" : element("li", {}, "Truth is dashed."));
    const labels = [...new Set(picture.labels)].filter((label) => label >= 0 && label !== this.data.background);
    const known = labels.sort((a, b) => a - b).map((label) => this.data.labels[label]);
    byId("labels").replaceChildren(...known.map(([name, colour]) => legendEntry(colour, name)));
  }

  #show(view) {
    const { scene, photo, picture, image } = this.loaded;
    const all = scene.old
      ? { truth: "Truth", old: "Old", pred: "New", errors: "Fixed and broken" }
      : { truth: "Truth", pred: "Prediction", errors: "Errors" };
    const panel = Object.hasOwn(all, view.panel) ? view.panel : "";
    if (byId("panel").length === 1)
      byId("panel").append(...Object.entries(all).map(([key, title]) => new Option(title, key)));
    const [depth, errors] = [scene.size[0], picture.errorsBySlice];
    const slice = clamped(Math.round(view.slice ?? errors.indexOf(Math.max(...errors))) || 0, 0, depth - 1);
    const opacity = photo ? clamped(Number(view.opacity ?? 65) || 0, 0, 100) : 100;
    byId("slice").max = depth - 1;
    for (const [id, value] of Object.entries({ panel, slice, opacity })) byId(id).value = value;
    byId("slice").parentElement.hidden = depth === 1;
    byId("opacity").parentElement.hidden = !photo;
    byId("depth").textContent = depth > 1 ? `slice ${slice} of 0 to ${depth - 1}` : "";
    byId("enlarge").href = linkToImage(image);
    byId("previous").disabled = this.#neighbour(-1) === undefined;
    byId("next").disabled = this.#neighbour(1) === undefined;
    const [titles, camera] = [panel ? { [panel]: all[panel] } : all, cameraOf(view.at)];
    this.stage.show({ scene, picture, photo, titles, slice, camera, opacity: opacity / 100, isOpen: this.isOpen });
    byId("stage").dataset.image = image;
  }

  #neighbour(step) {
    const pictured = this.selection.images.filter(hasPicture);
    return pictured[pictured.indexOf(this.image) + step];
  }

  // The address follows the camera once it rests, since browsers limit how often it may change.
  #remember({ x, y, zoom }) {
    this.view.at = [x, y, zoom].map((each) => Number(each.toPrecision(6))).join("_");
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.#adjust({}), 200);
  }

  #adjust(changes) {
    adjust({ at: this.view.at, ...changes });
  }

  #actionOf(key) {
    const step = (by) => this.#neighbour(by) === undefined || go({ ...CLOSED, image: this.#neighbour(by) });
    const cut = (by) => this.#adjust({ slice: clamped(byId("slice").valueAsNumber + by, 0, byId("slice").max) });
    const panel = /^[1-9]$/.test(key) && byId("panel").options[key - 1];
    if (panel) return () => this.#adjust({ panel: panel.value });
    return {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      ArrowUp: () => cut(1),
      ArrowDown: () => cut(-1),
      "+": () => this.stage.move(2),
      "=": () => this.stage.move(2),
      "-": () => this.stage.move(0.5),
      0: () => {
        this.#remember({ x: this.stage.width / 2, y: this.stage.height / 2, zoom: 1 });
        this.#adjust({});
      },
      Escape: () => go(CLOSED),
    }[key];
  }

  #onKey(event) {
    const isForControl = event.key in PANS && event.target.matches("input, select");
    if (!this.isOpen || isForControl || event.ctrlKey || event.metaKey || event.altKey) return;
    const pan = event.shiftKey && PANS[event.key];
    const action = pan ? () => this.stage.move(1, pan) : this.#actionOf(event.key);
    if (!action) return;
    event.preventDefault();
    action();
  }
}
