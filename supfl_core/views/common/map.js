// A recording's segments in the plane. `map.py` gives their places.

import { clamp, svg } from "./dom.js";
import { circle, Drawing, merged } from "./drawing.js";
import { segmentAt, timestamp } from "./time.js";

const HUES = 12;

/** @type {(j: number, count: number) => string} The colour of a point by its place in time. */
export const hue = (j, count) => `hsl(${270 - 20 * Math.floor((HUES * j) / count)} 60% 50%)`;

/**
 * The points' spots on the drawing, their dots, and a way to find the point nearest to the pointer.
 * @param {Drawing} drawing
 * @param {Places} places
 * @param {(j: number) => Omit<Shape, "d">} lookOf
 */
export function scatter(drawing, { x, y }, lookOf) {
  /** @type {Spot[]} */
  const spots = x.map((across, j) => [drawing.pixel(across), drawing.pixel(y[j], 1)]);
  const radius = clamp(Math.round(550 / Math.sqrt(spots.length)) / 10, 1.5, 3.5);
  const dots = merged(spots.map((spot, j) => ({ d: circle(...spot, radius), ...lookOf(j) })));
  /** @type {(left: number, top: number) => number} */
  const nearest = (left, top) => {
    const away = spots.map((spot) => Math.hypot(spot[0] - left, spot[1] - top));
    return away.indexOf(away.reduce((a, b) => Math.min(a, b)));
  };
  return { spots, dots, nearest };
}

/** @type {(spot: Spot, segment: number) => SVGElement} */
export const ring = ([cx, cy], segment) => svg("circle", { cx, cy, r: 9, class: "ring", "data-segment": segment });

/** The plain map, which stands in for a video: it has a ring on the playhead's segment, and a click seeks. */
export class SegmentMap {
  /**
   * @param {SVGSVGElement} element
   * @param {(time: number) => void} click
   */
  constructor(element, click) {
    this.ring = svg("g");
    const words = (/** @type {number} */ time) =>
      `${timestamp(time)} ${this.overview.labels?.[segmentAt(this.overview.edges, time)] ?? ""}`;
    this.drawing = new Drawing(element, () => this.overview && this.paint(), { words, click });
  }

  /** @param {Overview | null} overview */
  show(overview) {
    this.overview = overview;
    this.drawing.reset();
    this.drawing.measure().draw();
  }

  /** @returns {Picture} */
  paint() {
    const { colours, centres } = this.overview;
    const lookOf = (/** @type {number} */ j) => ({ look: "inside", colour: colours?.[j] ?? hue(j, centres.length) });
    const { spots, dots, nearest } = scatter(this.drawing, this.overview, lookOf);
    this.spots = spots;
    this.light(this.time ?? 0);
    return { shapes: [...dots, this.ring], timeAt: (x, y) => centres[nearest(x, y)] };
  }

  /** @param {number} time */
  light(time) {
    this.time = time;
    const segment = this.overview && segmentAt(this.overview.edges, time);
    if (this.spots?.[segment]) this.ring.replaceChildren(ring(this.spots[segment], segment));
  }

  destroy() {
    this.drawing.destroy();
  }
}
