// The timeline: the steps, solid where they are the user's. A mark or a cut can be dragged.

import { clamp, element } from "../common/dom.js";
import { timestamp } from "../common/time.js";
import { reconcile } from "./keyed.js";
import { BOUNDARY, IDLE, isStep, NOT_MARKED, near } from "./sheet.js";
import { sure } from "./wording.js";

const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const TICKS_IN_VIEW = 10;
const DRAG_PIXELS = 3;
const MOST_ZOOM = 64;

export class Timeline {
  /**
   * @param {HTMLElement} scroller
   * @param {Commands} commands
   */
  constructor(scroller, commands) {
    this.scroller = scroller;
    this.commands = commands;
    this.zoom = 1;
    this.duration = 1;
    this.time = 0;
    /** @type {{ key?: string, from: number, moved: boolean, time?: number } | null} */
    this.drag = null;
    /** @type {(name: string) => HTMLElement} */
    this.part = (name) => scroller.querySelector(`.${name}`);
    this.track = this.part("track");
    this.track.addEventListener("pointerdown", (event) => this.press(event));
    this.track.addEventListener("pointermove", (event) => this.follow(event));
    this.track.addEventListener("pointerup", () => this.release());
    this.track.addEventListener("pointercancel", () => this.release());
  }

  /**
   * @param {number} duration
   * @param {EditorData["labels"]} labels
   */
  open(duration, labels) {
    this.duration = duration;
    this.zoomBy(1 / this.zoom);
    const bands = labels.map(({ name, start, end, colour }) => {
      const band = element("div", { textContent: name, title: `${name}, from the task's labels` });
      return this.place(band, start, end, colour);
    });
    this.part("labels").replaceChildren(...bands);
    this.part("labels").hidden = !labels.length;
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    this.track.style.width = `${100 * this.zoom}%`;
    const inView = this.duration / this.zoom;
    const gap = TICK_SECONDS.find((seconds) => inView / seconds <= TICKS_IN_VIEW) ?? 7200;
    const ticks = Array.from({ length: Math.ceil(this.duration / gap) }, (_, i) => {
      const tick = element("span", { textContent: timestamp(i * gap).slice(0, -2) });
      return this.place(tick, i * gap);
    });
    this.part("ruler").replaceChildren(...ticks);
    this.scroller.scrollLeft = this.pixel(this.time) - this.scroller.clientWidth / 2;
  }

  /**
   * @param {(ShownStep & Look)[]} steps
   * @param {Pin[]} pins
   * @param {(Handle & Look)[]} handles
   */
  draw(steps, pins, handles) {
    const isSet = (/** @type {number} */ time) => pins.some((pin) => pin.name === BOUNDARY && near(pin.time, time));
    const bands = steps.map(({ name, start, end, own, fixed, confidence, colour }) => {
      const title = [name, own ? "yours" : sure(confidence) || "the model's"].filter(Boolean).join(", ");
      const band = element("div", { className: own ? "step own" : "step", title }, element("span", {}, name));
      // A step of the user's fades towards an end that the model placed.
      band.classList.toggle("starts", fixed || isSet(start));
      band.classList.toggle("ends", fixed || isSet(end));
      return this.place(band, start, end, colour);
    });
    const gaps = pins
      .filter(({ name }) => name === IDLE || name === NOT_MARKED)
      .map(({ name, time }) => {
        const next = name === IDLE ? pins.find((pin) => pin.time > time) : undefined;
        const end = Math.min(next?.time ?? Number.POSITIVE_INFINITY, this.duration);
        return this.place(element("div", { className: "gap", title: name }), time, end);
      });
    this.part("bands").replaceChildren(...bands, ...gaps);
    this.handles = handles;
    this.drawHandles();
  }

  drawHandles() {
    /** @type {(grip: HTMLElement, handle: Handle & Look) => void} */
    const update = (grip, handle) => {
      const { time } = handle.key === this.drag?.key && this.drag.moved ? this.drag : handle;
      this.place(grip, time, undefined, handle.colour);
      grip.className = `grip ${handle.name === BOUNDARY ? "cut" : isStep(handle) ? "dot" : "dot special"}`;
      grip.classList.toggle("own", handle.own);
      grip.classList.toggle("selected", handle.selected);
      grip.title = `${handle.name || "A mark"} at ${timestamp(time)}: drag to move`;
    };
    reconcile(this.part("handles"), this.handles, () => element("b"), update);
  }

  /** @param {number} time */
  showTime(time) {
    this.time = time;
    this.place(this.part("playhead"), Math.min(time, this.duration));
    if (this.zoom === 1 || this.drag) return;
    const { scrollLeft, clientWidth } = this.scroller;
    const x = this.pixel(time);
    if (x < scrollLeft || x > scrollLeft + clientWidth) this.scroller.scrollLeft = x - 60;
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.button !== 0) return;
    const key = /** @type {HTMLElement} */ (event.target).dataset.key;
    this.drag = { key, from: event.clientX, moved: false };
    this.track.setPointerCapture(event.pointerId);
    if (key) this.commands.select(key);
    else this.commands.goTo(this.timeAt(event));
  }

  /** @param {PointerEvent} event */
  follow(event) {
    const { drag } = this;
    if (!drag) return;
    drag.moved ||= Math.abs(event.clientX - drag.from) >= DRAG_PIXELS;
    if (!drag.moved) return;
    const [low, high] = this.commands.limits(drag.key);
    drag.time = clamp(this.timeAt(event), low, high);
    this.commands.seek(drag.time);
    this.drawHandles();
  }

  release() {
    const { drag } = this;
    this.drag = null;
    if (drag?.key && drag.moved) this.commands.move(drag.key, drag.time);
  }

  /** @param {PointerEvent} event */
  timeAt(event) {
    const { left, width } = this.track.getBoundingClientRect();
    return ((event.clientX - left) / width) * this.duration;
  }

  /** @param {number} time */
  pixel(time) {
    return (time / this.duration) * this.track.clientWidth;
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
