// Where the user is in the recording: the timeline, on which marks and cuts are dragged, and the map.

import { clamp, element, reconcile, svg } from "../common/dom.js";
import { Drawing, hue, ring, scatter } from "../common/drawing.js";
import { segmentAt, ticks, timestamp } from "../common/time.js";
import { BOUNDARY, IDLE, isStep, NOT_MARKED } from "./scene.js";

const TICKS_IN_VIEW = 10;
const DRAG_PIXELS = 3;
const MOST_ZOOM = 64;

export class Timeline {
  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.parts = editor.parts;
    this.zoom = 1;
    /** @type {{ key?: string, from: number, moved: boolean, time?: number } | null} */
    this.drag = null;
    const { track } = this.parts;
    track.onpointerdown = (event) => this.press(event);
    track.onpointermove = (event) => this.follow(event);
    track.onpointerup = track.onpointercancel = () => this.release();
  }

  get duration() {
    return this.editor.data.duration;
  }

  open() {
    const { labels } = this.editor.data;
    this.zoomBy(1 / this.zoom);
    const bands = labels.map(({ name, start, end, colour }) => {
      const band = element("div", { textContent: name, title: `${name}, from the task's labels` });
      return this.place(band, start, end, colour);
    });
    this.parts.labels.replaceChildren(...bands);
    this.parts.labels.hidden = !labels.length;
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    this.parts.track.style.width = `${100 * this.zoom}%`;
    const clock = ticks(0, this.duration, this.duration / this.zoom / TICKS_IN_VIEW);
    this.parts.ruler.replaceChildren(...clock.map(([time, label]) => this.place(element("span", {}, label), time)));
    this.parts.timeline.scrollLeft = this.pixel(this.editor.now) - this.parts.timeline.clientWidth / 2;
  }

  draw() {
    const { editor } = this;
    const { pins, steps } = editor.scene;
    const bands = steps.map(({ name, start, end, own, fixed, sure }) => {
      const title = [name, own ? "yours" : sure || "the model's"].filter(Boolean).join(", ");
      const band = element("div", { className: own ? "step own" : "step", title }, element("span", {}, name));
      // A step of the user's fades towards an end that the model placed.
      band.classList.toggle("starts", fixed || editor.scene.isSet(start));
      band.classList.toggle("ends", fixed || editor.scene.isSet(end));
      return this.place(band, start, end, editor.colour(name));
    });
    const gaps = pins
      .filter(({ name }) => name === IDLE || name === NOT_MARKED)
      .map(({ name, time }) => {
        const next = name === IDLE ? pins.find((pin) => pin.time > time) : undefined;
        const end = Math.min(next?.time ?? Number.POSITIVE_INFINITY, this.duration);
        return this.place(element("div", { className: "gap", title: name }), time, end);
      });
    this.parts.bands.replaceChildren(...bands, ...gaps);
    this.drawHandles();
  }

  drawHandles() {
    const { scene, chosen } = this.editor;
    /** @type {(grip: HTMLElement, handle: Pin) => void} */
    const update = (grip, handle) => {
      const { time } = handle.key === this.drag?.key && this.drag.moved ? this.drag : handle;
      this.place(grip, time);
      grip.className = `grip ${handle.name === BOUNDARY ? "cut" : isStep(handle) ? "dot" : "dot special"}`;
      grip.classList.toggle("own", scene.isSet(handle.time));
      grip.classList.toggle("selected", handle.key === chosen);
      grip.title = `${handle.name || "A mark"} at ${timestamp(time)}: drag to move`;
    };
    reconcile(this.parts.handles, scene.handles, () => element("b"), update);
  }

  /** @param {number} time */
  showTime(time) {
    this.place(this.parts.playhead, Math.min(time, this.duration));
    if (this.zoom === 1 || this.drag) return;
    const { scrollLeft, clientWidth } = this.parts.timeline;
    const x = this.pixel(time);
    if (x < scrollLeft || x > scrollLeft + clientWidth) this.parts.timeline.scrollLeft = x - 60;
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.button !== 0) return;
    const key = /** @type {HTMLElement} */ (event.target).dataset.key;
    this.drag = { key, from: event.clientX, moved: false };
    this.parts.track.setPointerCapture(event.pointerId);
    if (key) this.editor.select(key);
    else this.editor.goTo(this.timeAt(event));
  }

  /** @param {PointerEvent} event */
  follow(event) {
    const { drag } = this;
    if (!drag) return;
    drag.moved ||= Math.abs(event.clientX - drag.from) >= DRAG_PIXELS;
    if (!drag.moved) return;
    drag.time = clamp(this.timeAt(event), ...this.editor.scene.limits(drag.key));
    this.editor.seek(drag.time);
    this.drawHandles();
  }

  release() {
    const { drag } = this;
    this.drag = null;
    if (drag?.key && drag.moved) this.editor.change(this.editor.scene.moved(drag.key, drag.time));
  }

  /** @param {PointerEvent} event */
  timeAt(event) {
    const { left, width } = this.parts.track.getBoundingClientRect();
    return ((event.clientX - left) / width) * this.duration;
  }

  /** @param {number} time */
  pixel(time) {
    return (time / this.duration) * this.parts.track.clientWidth;
  }

  /**
   * @param {HTMLElement} part
   * @param {number} start
   * @param {number} [end]
   * @param {string} [colour]
   */
  place(part, start, end, colour) {
    part.style.left = `${(100 * start) / this.duration}%`;
    if (end !== undefined) part.style.width = `${(100 * (end - start)) / this.duration}%`;
    if (colour) part.style.setProperty("--colour", colour);
    return part;
  }
}

/** It stands in for the video, where there is none. It has a ring on the playhead's segment, and a click seeks. */
export class SegmentMap {
  ring = svg("g");

  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.drawing = new Drawing(editor.parts.map, () => this.segments && this.paint(), {
      words: (time) => `${timestamp(time)} ${this.segments.labels?.[segmentAt(this.segments.edges, time)] ?? ""}`,
      click: (time) => editor.goTo(time),
    });
  }

  async open() {
    const { parts, data } = this.editor;
    this.segments = null;
    parts.overview.hidden = true;
    if (data.has_file || !data.has_features) return;
    // The steps' answer says why a model does not fit.
    const segments = await this.editor.ask("overview").catch(() => {});
    if (!segments || data.video !== this.editor.data.video) return;
    /** @type {Replies["overview"] | null} */
    this.segments = segments;
    parts.overview.hidden = false;
    this.drawing.reset();
    this.drawing.measure().draw();
  }

  /** @returns {Picture} */
  paint() {
    const { colours, centres } = this.segments;
    const lookOf = (/** @type {number} */ j) => ({ look: "inside", colour: colours?.[j] ?? hue(j, centres.length) });
    const { spots, dots, nearest } = scatter(this.drawing, this.segments, lookOf);
    this.spots = spots;
    this.showTime(this.editor.now);
    return { shapes: [...dots, this.ring], timeAt: (x, y) => centres[nearest(x, y)] };
  }

  /** @param {number} time */
  showTime(time) {
    const segment = this.segments && segmentAt(this.segments.edges, time);
    if (this.spots?.[segment]) this.ring.replaceChildren(ring(this.spots[segment], segment));
  }
}
