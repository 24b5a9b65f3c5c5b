// A figure from `plots.embedding_map`, with a ring on the current segment.

import { Chart } from "./chart.js";

export class SegmentMap {
  // `container` is an empty element of class "map". `onPick` gets the segment that was clicked.
  constructor(host, container, onPick) {
    const [plot, ring] = [document.createElement("div"), document.createElement("div")];
    Object.assign(ring, { className: "ring", hidden: true });
    container.append(plot, ring);
    this.ring = ring;
    this.segment = null;
    this.chart = new Chart(host, plot, {
      onClick: ({ data, customdata, pointIndex }) =>
        onPick(data.meta === "segments" ? pointIndex : customdata),
      onDrawn: () => this.light(this.segment),
    });
  }

  draw(figure) {
    return this.chart.draw(figure);
  }

  get points() {
    return this.chart.figure?.data.find((trace) => trace.meta === "segments");
  }

  // The ring is laid over the chart, so following the playhead costs no redraw.
  light(segment) {
    this.segment = segment;
    const known = segment !== null && this.points;
    const x = known ? this.chart.pixel("x", this.points.x[segment]) : null;
    const y = known ? this.chart.pixel("y", this.points.y[segment]) : null;
    this.ring.hidden = x === null || y === null;
    this.ring.style.transform = `translate(${x}px, ${y}px)`;
    this.ring.dataset.segment = segment;
  }

  destroy() {
    this.chart.destroy();
  }
}
