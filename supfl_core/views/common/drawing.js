// An SVG drawing of a recording, in pixels. It is painted anew whenever anything changes, and follows
// the pointer: a tooltip, a click, a drag to zoom in, and a double click to zoom out.

import { clamp, svg } from "./dom.js";

const DRAG = 5; // Pixels. A shorter move is a click.
const HUES = 12;

export class Drawing {
  /**
   * @param {SVGSVGElement} element Its `data-zooms` names the axes that zoom, if any: "x" or "xy".
   * @param {(drawing: Drawing) => Picture | null} paint
   * @param {Pointing} listeners They get the time that the picture has under the pointer.
   */
  constructor(element, paint, { words, click }) {
    this.element = element;
    this.paint = paint;
    this.reset();
    new ResizeObserver(() => {
      if (element.clientWidth !== this.width || element.clientHeight !== this.height) this.measure().draw();
    }).observe(element);
    const { zooms = "" } = element.dataset;
    const band = path("", "shade");
    /** @type {Spot | null} */
    let start = null;
    const dragged = (/** @type {Spot} */ [x, y]) => Math.hypot(x - start[0], y - start[1]) > DRAG;
    element.onpointerdown = (event) => {
      start = event.button === 0 ? this.spot(event) : null;
      element.setPointerCapture(event.pointerId);
    };
    element.onpointermove = (event) => {
      const [x, y] = this.spot(event);
      const time = this.picture?.timeAt(x, y);
      element.parentElement.title = time === undefined ? "" : words(time);
      if (!start || !zooms || !dragged([x, y])) return;
      const [top, height] = zooms === "xy" ? [start[1], y - start[1]] : [0, this.height];
      element.appendChild(band).setAttribute("d", box(start[0], top, x - start[0], height));
    };
    element.onpointerup = (event) => {
      const end = this.spot(event);
      const time = this.picture?.timeAt(...end);
      if (start && dragged(end)) this.zoom([start, end], zooms.length);
      else if (start && time !== undefined) click(time, event);
    };
    element.onlostpointercapture = () => {
      start = null;
      band.remove();
    };
    element.onpointerleave = () => element.parentElement.removeAttribute("title");
    element.ondblclick = () => {
      this.reset(this.extent);
      this.draw();
    };
  }

  /** Shows all of x from 0 to `extent`, and of y from 0 to 1. */
  reset(extent = 1) {
    this.extent = extent;
    this.ranges = [extent, 1].map((end) => [0, end]);
  }

  /** @type {(corners: Spot[], axes: number) => void} */
  zoom(corners, axes) {
    for (const [axis, end] of [this.extent, 1].slice(0, axes).entries()) {
      const [low, high] = corners.map((spot) => this.value(spot[axis], axis)).sort((a, b) => a - b);
      if (low < high) this.ranges[axis] = [Math.max(low, 0), Math.min(high, end)];
    }
    this.draw();
  }

  /** @type {(event: MouseEvent) => Spot} */
  spot({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** @type {(value: number, axis?: number) => number} */
  pixel(value, axis = 0) {
    const [low, high] = this.ranges[axis];
    return ((value - low) / (high - low)) * (axis ? this.height : this.width);
  }

  /** @type {(pixel: number, axis?: number) => number} */
  value(pixel, axis = 0) {
    const [low, high] = this.ranges[axis];
    return low + (pixel / (axis ? this.height : this.width)) * (high - low);
  }

  /** Measuring makes the browser lay out what has changed, so measure several drawings before any is drawn. */
  measure() {
    this.width = this.element.clientWidth;
    this.height = this.element.clientHeight;
    return this;
  }

  draw() {
    /** @type {Picture | null} */
    this.picture = this.width ? this.paint(this) : null;
    this.element.replaceChildren(...(this.picture?.shapes ?? []).filter((shape) => shape instanceof Node));
  }
}

/** @type {(x: number, y: number, words: string, look?: string, color?: string) => SVGElement} */
export const text = (x, y, words, look = "", color = "inherit") => svg("text", { x, y, class: look, color }, words);

/** @type {(d: string, look: string, color?: string) => SVGElement} */
export const path = (d, look, color = "inherit") => svg("path", { d, class: look, color });

/** @type {(x: number, y: number, width: number, height: number) => string} */
export const box = (x, y, width, height) =>
  `M${x.toFixed(1)} ${y.toFixed(1)}h${width.toFixed(1)}v${height}h${-width.toFixed(1)}z`;

/** @type {(x: number, y: number, r: number) => string} */
export const circle = (x, y, r) =>
  `M${(x - r).toFixed(1)} ${y.toFixed(1)}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/**
 * One path for all the shapes that look alike, so that thousands of them take a few nodes.
 * @param {Shape[]} shapes
 */
export function merged(shapes) {
  /** @type {Record<string, Shape>} */
  const alike = {};
  for (const { d, look, colour } of shapes) {
    alike[look + colour] ??= { d: "", look, colour };
    alike[look + colour].d += d;
  }
  return Object.values(alike).map(({ d, look, colour }) => path(d, look, colour));
}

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
