// The picture of a scene whose layers are label images: of classes, or of objects.

import { NOTHING } from "./basics.js";
import { eachRun, mergeLayers, Pyramid } from "./raster.js";
import {
  describeThing,
  isError,
  isShownError,
  labelName,
  STATES,
  stateOfChange,
  stateOfLabels,
  stateOfThing,
} from "./states.js";

// As the bytes of an ImageData hold it.
function packedColour(colour, shade = 1) {
  return colour ? new Uint32Array(Uint8Array.of(...colour.map((each) => each * shade), 255).buffer)[0] : 0;
}

export class PixelPicture {
  constructor(scene, selection, image) {
    Object.assign(this, { scene, selection, data: selection.data, wantsPixel: selection.pixelTest(image) });
    this.unit = scene.size[0] > 1 ? "voxels" : "px";
    this.layers = [scene.truth, scene.pred, ...(scene.old ? [scene.old.truth, scene.old.pred] : [])];
    this.sides = scene.old ? { truth: 0, old: 3, pred: 1 } : { truth: 0, pred: 1 }; // positions in `layers`
    this.merged = mergeLayers(this.layers);
    this.states = this.merged.stacks.map((values) => this.#stateOf(values));
    this.counts = {};
    this.errorsBySlice = new Array(scene.size[0]).fill(0);
    eachRun(this.merged, scene.size[1] * scene.size[2], (code, slice, start, end) => {
      const state = this.states[code];
      this.counts[state] = (this.counts[state] ?? 0) + end - start;
      if (isShownError(state)) this.errorsBySlice[slice] += end - start;
    });
    this.labels = this.merged.stacks.flatMap((values) => values.map((value, side) => this.#labelOf(side, value)));
  }

  #labelOf(side, value) {
    const { things } = this.layers[side];
    return things ? (things[value]?.label ?? NOTHING) : value;
  }

  #stateOf(values) {
    const runs = (this.scene.old ? [2, 0] : [0]).map((side) => this.#judge(side, values[side], values[side + 1]));
    const state = this.scene.old ? stateOfChange(runs[0].state, runs[1].state) : runs[0].state;
    return isError(state) && !runs.some((run) => isError(run.state) && run.isWanted) ? "other" : state;
  }

  // One run's pixel, from the values of its truth, the layer at `side`, and of its prediction, the next.
  #judge(side, truth, pred) {
    if (!this.layers[side].things) {
      return { state: stateOfLabels(truth, pred, this.data.background), isWanted: this.wantsPixel(truth, pred) };
    }
    const things = [this.layers[side].things[truth], this.layers[side + 1].things[pred]];
    const states = things.map((thing, n) => (thing ? stateOfThing(thing, n === 0) : "empty"));
    const wrong = [1, 0].filter((n) => isError(states[n]));
    const wanted = wrong.find((n) => this.selection.wantsThing(things[n], Boolean(this.scene.old)));
    if (wrong.length) return { state: states[wanted ?? wrong[0]], isWanted: wanted !== undefined };
    if (states.includes("ignored")) return { state: "ignored" };
    if (!states.includes("right")) return { state: "empty" };
    return { state: things[0]?.partner === pred && things[1] ? "right" : "rim" };
  }

  #pyramidOf(slice) {
    if (this.pyramid?.slice !== slice) {
      const ranks = Uint8Array.from(this.states, (state) => STATES[state].rank);
      this.pyramid = new Pyramid(this.merged, this.scene.size[2], this.scene.size[1], slice, ranks);
    }
    return this.pyramid;
  }

  #colourOf(panel, code) {
    const [state, side] = [this.states[code], this.sides[panel]];
    if (side === undefined) return state === "right" && this.scene.photo ? undefined : STATES[state].fill;
    const label = this.#labelOf(side, this.merged.stacks[code][side]);
    return label === this.data.background ? undefined : this.data.labels[label]?.[1];
  }

  // `toCanvas` is the matrix from the image's pixels to the canvas's.
  draw(context, panel, toCanvas, slice, opacity) {
    const { width, height } = context.canvas;
    // The level at which no cell is smaller than a pixel of the canvas, so that none is passed over.
    const halvings = Math.max(0, Math.ceil(-Math.log2(Math.min(toCanvas.a, toCanvas.d))));
    const level = this.#pyramidOf(slice).level(halvings);
    const cellsAlong = (count, offset, scale, size) =>
      Int32Array.from({ length: count }, (_, n) => {
        const at = (n + 0.5 - offset) / scale / 2 ** halvings;
        return at >= 0 && at < size ? at : NOTHING;
      });
    const columns = cellsAlong(width, toCanvas.e, toCanvas.a, level.width);
    const rows = cellsAlong(height, toCanvas.f, toCanvas.d, level.height);
    const colours = this.states.map((_, code) => this.#colourOf(panel, code));
    const [inner, edge] = [1, 0.55].map((shade) => Uint32Array.from(colours, (each) => packedColour(each, shade)));
    // Objects of one class that touch are parted by a darker line.
    const side = this.sides[panel];
    const objects = Int32Array.from(this.merged.stacks, (values) => (this.layers[side]?.things ? values[side] : 0));
    const drawn = new ImageData(width, height);
    const [pixels, above] = [new Uint32Array(drawn.data.buffer), new Int32Array(width)];
    for (let y = 0; y < height; y++) {
      for (let x = 0, left = 0; x < width && rows[y] !== NOTHING; x++) {
        if (columns[x] === NOTHING) continue;
        const code = level.cells[rows[y] * level.width + columns[x]];
        pixels[y * width + x] = objects[code] === left && objects[code] === above[x] ? inner[code] : edge[code];
        left = above[x] = objects[code];
      }
    }
    const sheet = new OffscreenCanvas(width, height);
    sheet.getContext("2d").putImageData(drawn, 0, 0);
    context.globalAlpha = panel === "errors" ? Math.sqrt(opacity) : opacity;
    context.drawImage(sheet, 0, 0);
    context.globalAlpha = 1;
  }

  read(_panel, { x, y }, slice) {
    const { width, height, cells } = this.#pyramidOf(slice).level(0);
    if (x < 0 || y < 0 || x >= width || y >= height) return "";
    const values = this.merged.stacks[cells[Math.floor(y) * width + Math.floor(x)]];
    const words = Object.entries(this.sides).map(([panel, side]) => {
      const [value, { things }] = [values[side], this.layers[side]];
      const role = { truth: "truth", old: "old", pred: this.scene.old ? "new" : "predicted" }[panel];
      if (things) return `${role} ${things[value] ? describeThing(this.data, things[value], side === 0) : "nothing"}`;
      return `${role} ${value === NOTHING ? (side ? "unlabelled" : "ignored") : labelName(this.data, value)}`;
    });
    return `x ${Math.floor(x)}, y ${Math.floor(y)}: ${words.join(", ")}`;
  }
}
