// A figure from `plots.embedding_map`, with a ring on the current segment.

import { Chart } from "./chart.js";
import { element } from "./dom.js";

export class SegmentMap {
  /**
   * `container` is an empty element of class "map". `onPick` gets the segment that was clicked.
   * @param {Host} host
   * @param {HTMLElement} container
   * @param {OnSegment} onPick
   */
  constructor(host, container, onPick) {
    const plot = container.appendChild(element("div"));
    this.ring = container.appendChild(element("div", { className: "ring", hidden: true }));
    /** @type {number | null} */
    this.segment = null;
    this.chart = new Chart(host, plot, {
      onClick: ({ pointIndex }) => onPick(pointIndex),
      onDrawn: () => this.light(this.segment),
    });
  }

  /** @param {Figure} figure */
  draw(figure) {
    return this.chart.draw(figure);
  }

  get points() {
    return this.chart.figure?.data.find((trace) => trace.meta === "segments");
  }

  /**
   * The ring is laid over the chart, so following the playhead costs no redraw.
   * @param {number} segment
   */
  light(segment) {
    this.segment = segment;
    const known = segment !== null && this.points?.x[segment] !== undefined;
    const x = known ? this.chart.pixel("x", this.points.x[segment]) : null;
    const y = known ? this.chart.pixel("y", this.points.y[segment]) : null;
    this.ring.hidden = x === null || y === null;
    this.ring.style.transform = `translate(${x}px, ${y}px)`;
    this.ring.dataset.segment = String(segment);
  }

  destroy() {
    this.chart.destroy();
  }
}
