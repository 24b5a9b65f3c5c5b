// The timeline: a click or a drag seeks, and a pin can be dragged.

import { clamp, element } from "../common/dom.js";
import { timestamp } from "../common/time.js";
import { reconcile } from "./keyed.js";
import { IDLE, NOT_MARKED } from "./special.js";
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
   * @param {EditorData["steps"]} steps
   */
  open(duration, steps) {
    this.duration = duration;
    this.zoomBy(1 / this.zoom);
    const bands = steps.map(({ name, start, end, colour }) => {
      const band = element("div", { textContent: name, title: `${name}, from the task's labels` });
      return this.place(band, start, end, colour);
    });
    this.part("steps").replaceChildren(...bands);
    this.part("steps").hidden = !steps.length;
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
   * @param {PinRow[]} pins
   * @param {Suggestion[]} suggested
   */
  draw(pins, suggested) {
    this.drawn = pins;
    this.drawPins();
    const markers = suggested.map(({ time }) => this.place(element("i", { title: "Suggested" }), time));
    this.part("suggested").replaceChildren(...markers);
  }

  /**
   * The model's steps on a row that shows idle time wherever there is none.
   * @param {(ModelPick & { colour: string })[]} steps
   */
  drawFound(steps) {
    const bands = steps.map(({ name, start, end, confidence, colour }) => {
      const words = [name, sure(confidence)].filter(Boolean).join(", ");
      const short = `${sure(confidence).split(" ")[0]} ${name}`;
      return this.place(element("div", { textContent: short, title: `The model: ${words}` }), start, end, colour);
    });
    this.part("found").replaceChildren(...bands);
    this.part("found").hidden = !steps.some((step) => step.confidence !== null || step.then_idle);
  }

  drawPins() {
    const timeOf = (/** @type {Pin} */ pin) => (pin.key === this.drag?.key && this.drag.moved ? this.drag : pin).time;
    const times = this.drawn.map(timeOf);
    const create = () => element("div", {}, element("span"), element("b", { className: "grip" }));
    reconcile(this.part("pins"), this.drawn, create, (band, pin, i) => {
      const later = pin.name === NOT_MARKED ? [] : times.filter((time) => time > times[i]);
      const end = Math.min(...later, this.duration);
      this.place(band, times[i], end, pin.colour);
      band.className = pin.selected ? "pin selected" : "pin";
      band.classList.toggle("gap", pin.name === IDLE || pin.name === NOT_MARKED);
      band.firstChild.textContent = pin.label;
      band.querySelector("b").title = `${pin.label} at ${timestamp(times[i])}: drag to move`;
      band.querySelector("b").hidden = pin.fixed;
    });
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
    const key = /** @type {Element} */ (event.target).closest(".grip")?.parentElement.dataset.key;
    this.drag = { key, from: event.clientX, moved: false };
    this.track.setPointerCapture(event.pointerId);
    if (key) this.commands.select(key);
    else this.commands.seek(this.timeAt(event));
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
    this.drawPins();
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
