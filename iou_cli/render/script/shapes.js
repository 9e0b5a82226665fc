// The picture of a scene whose objects are shapes: boxes, polygons, masks or poses.

import { rgb } from "./basics.js";
import { pathsOf } from "./paths.js";
import { describeThing, isError, isShownError, labelName, STATES, stateOfChange, stateOfThing } from "./states.js";

const REACH = 4; // how near, in pixels of the screen, the pointer must be to a shape
const SAME_PLACE = 0.5; // the IoU at which two runs' false detections count as the same one

function boxArea([x1, y1, x2, y2]) {
  return Math.max(0, x2 - x1) * Math.max(0, y2 - y1);
}

function isSameMistake(first, second) {
  const [a, b] = [first.thing.shape.box, second.thing.shape.box];
  const shared = boxArea([Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])]);
  return first.thing.label === second.thing.label && shared >= SAME_PLACE * (boxArea(a) + boxArea(b) - shared);
}

function marksOf(layer, role) {
  return layer.things.map((thing) => ({
    thing,
    role,
    state: stateOfThing(thing, role === "truth"),
    ...pathsOf(thing.shape),
  }));
}

function changesBetween(oldTruth, truth, old, pred) {
  const [before, after] = [old, pred].map((marks) => marks.filter((mark) => isError(mark.state)));
  const isAmong = (mark, others) => others.some((other) => isSameMistake(mark, other));
  return [
    ...truth.map((mark, n) => ({ ...mark, state: stateOfChange(oldTruth[n].state, mark.state) })),
    ...before.filter((mark) => !isAmong(mark, after)).map((mark) => ({ ...mark, state: "fixed" })),
    ...after.map((mark) => ({ ...mark, state: isAmong(mark, before) ? "stays" : "broken" })),
  ];
}

function isInSlice({ thing }, slice) {
  const [near, far] = thing.shape.depths ?? [0, Infinity];
  return near < slice + 1 && (far > slice || near >= slice);
}

export class ShapePicture {
  unit = "";

  constructor(scene, selection) {
    this.data = selection.data;
    const [truth, pred] = [marksOf(scene.truth, "truth"), marksOf(scene.pred, scene.old ? "new" : "predicted")];
    const old = scene.old && marksOf(scene.old.pred, "old");
    const judged = old
      ? changesBetween(marksOf(scene.old.truth, "truth"), truth, old, pred)
      : [...truth.filter((mark) => mark.state !== "right"), ...pred];
    const isWanted = (mark) => !isError(mark.state) || selection.wantsThing(mark.thing, Boolean(old));
    const errors = judged.map((mark) => (isWanted(mark) ? mark : { ...mark, state: "other" }));
    this.panels = { truth, old, pred, errors: errors.sort((a, b) => STATES[a.state].rank - STATES[b.state].rank) };
    this.counts = {};
    for (const { state } of errors) this.counts[state] = (this.counts[state] ?? 0) + 1;
    const shown = errors.filter((mark) => isShownError(mark.state));
    this.errorsBySlice = Array.from({ length: scene.size[0] }, (_, z) => shown.filter((it) => isInSlice(it, z)).length);
    this.labels = [...truth, ...pred, ...(old ?? [])].map((mark) => mark.thing.label);
  }

  #colourOf(panel, { thing, state }) {
    if (panel === "errors") return rgb(STATES[state].line ?? STATES[state].fill);
    return rgb(this.data.labels[thing.label]?.[1] ?? STATES.ignored.line);
  }

  draw(context, panel, toCanvas, slice, opacity) {
    const marks = this.panels[panel].filter((mark) => isInSlice(mark, slice));
    const placed = (path) => {
      const moved = new Path2D();
      moved.addPath(path, toCanvas);
      return moved;
    };
    for (const mark of marks) {
      const isFaint = panel === "errors" && !isShownError(mark.state);
      context.fillStyle = context.strokeStyle = this.#colourOf(panel, mark);
      context.globalAlpha = opacity * (isFaint ? 0.15 : 0.5);
      if (mark.isFilled) context.fill(placed(mark.area));
      context.globalAlpha = 1;
      context.lineWidth = devicePixelRatio * (isFaint || mark.isFilled ? 1 : 2);
      context.setLineDash(panel === "errors" && mark.role === "truth" ? [6, 3].map((n) => n * devicePixelRatio) : []);
      context.stroke(placed(mark.outline));
      // A dot for each keypoint, and for a shape too small to see.
      const box = mark.thing.shape.box;
      const isTiny = Math.max((box[2] - box[0]) * toCanvas.a, (box[3] - box[1]) * toCanvas.d) < 3 * devicePixelRatio;
      for (const [x, y] of mark.dots ?? (isTiny ? [box] : [])) {
        const [at, radius] = [toCanvas.transformPoint({ x, y }), 2.5 * devicePixelRatio];
        context.fillRect(at.x - radius, at.y - radius, 2 * radius, 2 * radius);
      }
    }
    this.#writeNames(context, panel, toCanvas, marks);
  }

  // As many as fit without covering each other. The last drawn, which matter most, come first.
  #writeNames(context, panel, toCanvas, marks) {
    const [size, taken] = [12 * devicePixelRatio, []];
    context.font = `${size}px system-ui, sans-serif`;
    for (const mark of panel === "errors" ? marks.filter((each) => isShownError(each.state)).reverse() : marks) {
      const { label, other = label, score, shape } = mark.thing;
      const names = panel === "errors" && mark.role !== "truth" && other !== label ? [other, label] : [label];
      const text = `${names.map((each) => labelName(this.data, each).slice(0, 30)).join(" as ")} ${score?.toFixed(2) ?? ""}`;
      const corner = toCanvas.transformPoint({ x: shape.box[0], y: shape.box[1] });
      const [x, y, width] = [
        corner.x,
        corner.y < 0 ? -size : Math.max(size, corner.y - size / 3),
        context.measureText(text).width,
      ];
      if (taken.some((it) => x < it.x + it.width && it.x < x + width && Math.abs(y - it.y) < size)) continue;
      taken.push({ x, y, width });
      context.fillStyle = "#000b";
      context.fillRect(x, y - 0.85 * size, width, 1.1 * size);
      context.fillStyle = panel === "errors" ? this.#colourOf(panel, mark) : "#fff";
      context.fillText(text, x, y);
    }
  }

  // The smallest shape under the pointer answers. `pixel` is the size of a pixel of the screen in the image.
  read(panel, { x, y }, slice, pixel) {
    const probe = new OffscreenCanvas(1, 1).getContext("2d");
    probe.lineWidth = 2 * REACH * pixel;
    const isHit = (mark) => probe.isPointInPath(mark.area, x, y) || probe.isPointInStroke(mark.outline, x, y);
    const hits = this.panels[panel].filter((mark) => isInSlice(mark, slice) && isHit(mark)).reverse();
    const [mark] = hits.sort((a, b) => boxArea(a.thing.shape.box) - boxArea(b.thing.shape.box));
    return mark ? `${mark.role} ${describeThing(this.data, mark.thing, mark.role === "truth")}` : "";
  }
}
