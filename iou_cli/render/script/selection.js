// The images that the view in the address asks for, in their order. `data` is from `Explorer.data` in explorer.py.

import { inNameOrder, NOTHING } from "./basics.js";

export const FILTER_KEYS = ["class", "truth", "pred", "kind", "group", "search"];

export class Selection {
  constructor(data, view) {
    this.data = data;
    // What an edited address names but the page lacks is left out.
    const classAt = (key) =>
      data.classes[Number(view[key])] || view[key] === `${NOTHING}` ? Number(view[key]) : undefined;
    const cell = [classAt("truth"), classAt("pred")];
    this.cell = cell.includes(undefined) ? undefined : cell;
    this.class = data.classes[Number(view.class)] ? Number(view.class) : undefined;
    this.kind = Object.hasOwn(data.kinds, view.kind) ? view.kind : undefined;
    this.group = Object.hasOwn(data.groups, view.group) ? data.groups[view.group] : undefined;
    this.isOfErrors = [this.cell, this.class, this.kind].some((each) => each !== undefined);
    this.findings = (this.cell && data.cells) || data.errors;
    this.rows = this.isOfErrors ? [...this.findings.image.keys()].filter((row) => this.#wants(row)) : [];
    this.amounts = [];
    for (const row of this.rows) {
      const image = this.findings.image[row];
      this.amounts[image] = (this.amounts[image] ?? 0) + this.findings.amount[row];
    }
    const own = this.isOfErrors ? [[data.unit, this.amounts]] : [];
    this.columns = [["image", data.names], ...own, ...data.columns];
    this.images = this.#sorted(this.#ranked(view.search ?? ""), view.sort ?? "");
  }

  #wants(row) {
    const [truth, pred] = [this.findings.truth[row], this.findings.pred[row]];
    return (
      (this.class === undefined || this.class === truth || this.class === pred) &&
      (!this.cell || (this.cell[0] === truth && this.cell[1] === pred)) &&
      (!this.kind || this.kind === Object.keys(this.data.kinds)[this.findings.kind[row]])
    );
  }

  #ranked(search) {
    const { names, worst, reasons } = this.data;
    let images = [...new Set([...worst, ...names.keys()])];
    if (this.isOfErrors) {
      images = images.filter((image) => image in this.amounts);
      images.sort((a, b) => Math.abs(this.amounts[b]) - Math.abs(this.amounts[a]));
    }
    const [members, words] = [this.group && new Set(this.group[1]), search.toLowerCase()];
    const isFound = (image) => !words || `${names[image]}\n${reasons[image]}`.toLowerCase().includes(words);
    return images.filter((image) => (!members || members.has(image)) && isFound(image));
  }

  // `order` is a column's title, after a minus for falling. Undefined figures go last either way.
  #sorted(images, order) {
    const sign = order.startsWith("-") ? -1 : 1;
    const values = this.columns.find(([title]) => title === order.replace(/^-/, ""))?.[1];
    if (!values) return images;
    if (values === this.data.names) return images.sort((a, b) => sign * inNameOrder(values[a], values[b]));
    return images.sort((a, b) => (values[a] === null) - (values[b] === null) || sign * (values[a] - values[b]));
  }

  get title() {
    const name = (position) => this.data.classes[position]?.[0] ?? "nothing";
    const parts = [
      this.class !== undefined && name(this.class),
      this.cell && `${name(this.cell[0])} predicted as ${name(this.cell[1])}`,
      this.kind && this.data.kinds[this.kind],
      this.group?.[0],
    ];
    return parts.filter(Boolean).join(", ");
  }

  // A test of whether a pixel of `image`, with a true and a predicted label, is an error that was asked for.
  pixelTest(image) {
    const { findings, data } = this;
    const tests = this.rows
      .filter((row) => findings.image[row] === image)
      .map((row) => {
        const [from, to] = [findings.truth[row], findings.pred[row]];
        if (from !== to) return (truth, pred) => truth === from && pred === to;
        const labels = data.classes[from][1];
        return (truth, pred) => labels.includes(truth) !== labels.includes(pred);
      });
    return (truth, pred) => !this.isOfErrors || tests.some((test) => test(truth, pred));
  }

  // The same for an object. A comparison's kinds are not those of its objects, so there they play no part.
  wantsThing(thing, isComparison) {
    const labels = this.data.classes[this.class]?.[1];
    return (
      (!labels || labels.includes(thing.label) || labels.includes(thing.other)) &&
      (!this.cell || `${this.cell}` === `${thing.cell}`) &&
      (!this.kind || isComparison || this.kind === thing.kind)
    );
  }
}
