// The segments in the plane. A map does not keep distances, so it shows a margin not as a circle
// but by filling the points that lie within it.

import { clamp, rounded, svg } from "../common/dom.js";
import { circle, described, diamond, dots, GREY, pointing } from "./drawing.js";

const PADDING = 20;
const WHOLE = { x: [0, 1], y: [0, 1] };
const HUES = 12;

export class ClusterMap {
  /**
   * @param {SVGSVGElement} drawing
   * @param {Shown} shown
   * @param {OnSegment} onPick
   */
  constructor(drawing, shown, onPick) {
    this.drawing = drawing;
    this.shown = shown;
    this.range = WHOLE;
    /** @type {Spot[]} */
    this.spots = [];
    pointing(drawing, {
      hover: (x, y) => (this.spots.length ? this.words(this.nearest(x, y)) : ""),
      click: (x, y) => this.spots.length && onPick(this.nearest(x, y)),
      zoom: (corners) => {
        const [xs, ys] = [0, 1].map((axis) => corners?.map((spot) => this.value(spot)[axis]).sort((a, b) => a - b));
        this.range = corners && xs[0] < xs[1] && ys[0] < ys[1] ? { x: xs, y: ys } : WHOLE;
        this.draw();
      },
    });
  }

  open() {
    this.range = WHOLE;
  }

  /** @param {Spot} spot */
  value([left, top]) {
    const [{ x, y }, { clientWidth, clientHeight }] = [this.range, this.drawing];
    const [across, down] = [
      (left - PADDING) / (clientWidth - 2 * PADDING),
      (top - PADDING) / (clientHeight - 2 * PADDING),
    ];
    return [x[0] + across * (x[1] - x[0]), y[1] - down * (y[1] - y[0])];
  }

  /**
   * In a long recording, a segment lies where the last one shown does.
   * @param {number} segment
   */
  spot(segment) {
    return this.spots[Math.floor(segment / this.shown.scene.stride)];
  }

  /**
   * The pick whose diamond is there, or else the nearest segment.
   * @param {number} x
   * @param {number} y
   */
  nearest(x, y) {
    const away = (/** @type {Spot} */ spot) => Math.abs(spot[0] - x) + Math.abs(spot[1] - y);
    const pick = this.shown.frame.picks.findLast(({ segment }) => away(this.spot(segment)) < 8);
    const distances = this.spots.map(away);
    return pick?.segment ?? distances.indexOf(Math.min(...distances)) * this.shown.scene.stride;
  }

  /** @param {number} segment */
  words(segment) {
    const { scene, owners, distance, margins } = this.shown;
    const j = Math.floor(segment / scene.stride);
    const margin = margins ? `, margin λ/|G| = ${rounded(margins[owners[j]])}` : "";
    return described(scene, segment) + (owners[j] < 0 ? "" : `\n${rounded(distance[j])} from its pick${margin}`);
  }

  /** @param {number} j */
  colour(j) {
    const { scene, frame, owners, colourBy } = this.shown;
    if (colourBy === "time") return `hsl(${270 - 20 * Math.floor((HUES * j) / owners.length)} 60% 50%)`;
    const named = (/** @type {Badge} */ { name }) => name === scene.labels[j * scene.stride];
    return (colourBy === "step" ? scene.steps.find(named) : frame.picks[owners[j]])?.colour ?? GREY;
  }

  draw() {
    const { frame, points, owners, distance, margins, chosen, segment } = this.shown;
    const [{ x, y }, { clientWidth, clientHeight }] = [this.range, this.drawing];
    this.spots = (points?.x ?? []).map((value, j) => [
      PADDING + ((value - x[0]) / (x[1] - x[0])) * (clientWidth - 2 * PADDING),
      PADDING + ((y[1] - points.y[j]) / (y[1] - y[0])) * (clientHeight - 2 * PADDING),
    ]);
    if (!points) return this.drawing.replaceChildren();
    const radius = clamp(Math.round(550 / Math.sqrt(this.spots.length)) / 10, 1.5, 3.5);
    /** @type {Record<string, { d: string, outside: boolean }[]>} */
    const shapes = {};
    this.spots.forEach((spot, j) => {
      const colour = this.colour(j);
      shapes[colour] ??= [];
      shapes[colour].push({ d: circle(...spot, radius), outside: distance[j] > (margins?.[owners[j]] ?? Infinity) });
    });
    const hub = frame.picks[chosen] && this.spot(frame.picks[chosen].segment);
    const spokes = this.spots.map((spot, j) => (hub && owners[j] === chosen ? `M${spot}L${hub}` : ""));
    const order = frame.picks.map((_, i) => i).sort((a, b) => Number(a === chosen) - Number(b === chosen));
    const [cx, cy] = segment === null ? [] : this.spot(segment);
    this.drawing.replaceChildren(
      svg("path", { d: spokes.join(""), class: "rule" }),
      ...Object.entries(shapes).flatMap(([colour, own]) => dots(colour, own)),
      ...order.map((i) => diamond(this.shown, i, this.spot(frame.picks[i].segment), true)),
      segment === null ? "" : svg("circle", { cx, cy, r: 9, class: "ring", "data-segment": segment }),
    );
  }
}
