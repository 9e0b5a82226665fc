// The precision-recall curve of one class, and the figures at a point of it.

import { adjust, currentView } from "./address.js";
import { byId, unpack } from "./basics.js";

export async function drawCurves() {
  const curves = await unpack("curve-data");
  const [chooser, slider, plot] = ["curve-class", "curve-point", "curve-plot"].map(byId);
  let recalls, precisions, scores;
  const placeOf = (n) => [100 * recalls[n], 100 - 100 * precisions[n]];
  const f1Of = (n) => (2 * recalls[n] * precisions[n]) / (recalls[n] + precisions[n] || 1);
  const bestBy = (merit) => [...scores.keys()].reduce((best, n) => (merit(n) > merit(best) ? n : best));

  function read(n) {
    slider.value = n;
    byId("curve-mark").setAttribute("transform", `translate(${placeOf(n)})`);
    const figures = `precision ${precisions[n].toFixed(3)}, recall ${recalls[n].toFixed(3)}, F1 ${f1Of(n).toFixed(3)}`;
    byId("curve-reading").textContent = `From score ${Number(scores[n].toPrecision(6))}: ${figures}`;
  }

  function draw() {
    const wanted = Number(currentView().curve);
    chooser.value = curves[wanted] ? wanted : 0;
    if (scores === curves[chooser.value][2]) return;
    [recalls, precisions, scores] = curves[chooser.value];
    const points = [[0, placeOf(0)[1]], ...scores.map((_, n) => placeOf(n))];
    byId("curve-line").setAttribute("points", points.join(" "));
    slider.max = scores.length - 1;
    read(bestBy(f1Of));
  }

  plot.addEventListener("pointermove", ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(plot.getScreenCTM().inverse());
    read(bestBy((n) => -Math.hypot(placeOf(n)[0] - x, placeOf(n)[1] - y)));
  });
  slider.addEventListener("input", () => read(slider.valueAsNumber));
  chooser.addEventListener("change", () => adjust({ curve: chooser.value }));
  addEventListener("hashchange", draw);
  draw();
}
