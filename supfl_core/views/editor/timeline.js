// The timeline: a click or a drag seeks, and a pin can be dragged.

import { element } from "../common/dom.js";
import { timestamp } from "../common/time.js";
import { reconcile } from "./keyed.js";

const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const TICKS_IN_VIEW = 10;
const DRAG_PIXELS = 3;
const MOST_ZOOM = 64;

export class Timeline {
  // `editor` has seek(time), select(key), limits(key) and move(key, time).
  constructor(scroller, editor) {
    Object.assign(this, { scroller, editor, zoom: 1, duration: 1, time: 0, drag: null });
    for (const part of ["track", "ruler", "pins", "suggested", "steps", "playhead"]) {
      this[part] = scroller.querySelector(`.${part}`);
    }
    this.track.addEventListener("pointerdown", (event) => this.press(event));
    this.track.addEventListener("pointermove", (event) => this.follow(event));
    this.track.addEventListener("pointerup", () => this.release());
    this.track.addEventListener("pointercancel", () => this.release());
  }

  open(duration, steps) {
    this.duration = duration;
    this.zoomBy(1 / this.zoom);
    const bands = steps.map(({ name, start, end, colour }) => {
      const band = element("div", { textContent: name, title: `${name}, from the task's labels` });
      return this.place(band, start, end, colour);
    });
    this.steps.replaceChildren(...bands);
    this.steps.hidden = !steps.length;
  }

  zoomBy(factor) {
    this.zoom = Math.min(Math.max(this.zoom * factor, 1), MOST_ZOOM);
    this.track.style.width = `${100 * this.zoom}%`;
    const inView = this.duration / this.zoom;
    const gap = TICK_SECONDS.find((seconds) => inView / seconds <= TICKS_IN_VIEW) ?? 7200;
    const ticks = Array.from({ length: Math.ceil(this.duration / gap) }, (_, i) => {
      const tick = element("span", { textContent: timestamp(i * gap).slice(0, -2) });
      return this.place(tick, i * gap);
    });
    this.ruler.replaceChildren(...ticks);
    this.scroller.scrollLeft = this.pixel(this.time) - this.scroller.clientWidth / 2;
  }

  draw(pins, suggested) {
    this.drawn = pins;
    this.drawPins();
    const markers = suggested.map(({ time }) => this.place(element("i", { title: "Suggested" }), time));
    this.suggested.replaceChildren(...markers);
  }

  drawPins() {
    const timeOf = (pin) => (pin.key === this.drag?.key && this.drag.moved ? this.drag : pin).time;
    const times = this.drawn.map(timeOf);
    const create = () => element("div", {}, element("span"), element("b", { className: "grip" }));
    reconcile(this.pins, this.drawn, create, (band, pin, i) => {
      const end = Math.min(...times.filter((time) => time > times[i]), this.duration);
      this.place(band, times[i], end, pin.colour);
      band.className = pin.selected ? "pin selected" : "pin";
      band.firstChild.textContent = pin.label;
      band.lastChild.title = `${pin.label} at ${timestamp(times[i])}: drag to move`;
      band.lastChild.hidden = pin.fixed;
    });
  }

  showTime(time) {
    this.time = time;
    this.place(this.playhead, Math.min(time, this.duration));
    if (this.zoom === 1 || this.drag) return;
    const { scrollLeft, clientWidth } = this.scroller;
    const x = this.pixel(time);
    if (x < scrollLeft || x > scrollLeft + clientWidth) this.scroller.scrollLeft = x - 60;
  }

  press(event) {
    if (event.button !== 0) return;
    const key = event.target.closest(".grip")?.parentElement.dataset.key;
    this.drag = { key, from: event.clientX, moved: false };
    this.track.setPointerCapture(event.pointerId);
    if (key) this.editor.select(key);
    else this.editor.seek(this.timeAt(event));
  }

  follow(event) {
    const { drag } = this;
    if (!drag) return;
    drag.moved ||= Math.abs(event.clientX - drag.from) >= DRAG_PIXELS;
    if (!drag.moved) return;
    const [low, high] = this.editor.limits(drag.key);
    drag.time = Math.min(Math.max(this.timeAt(event), low), high);
    this.editor.seek(drag.time);
    this.drawPins();
  }

  release() {
    const { drag } = this;
    this.drag = null;
    if (drag?.key && drag.moved) this.editor.move(drag.key, drag.time);
  }

  timeAt(event) {
    const { left, width } = this.track.getBoundingClientRect();
    return ((event.clientX - left) / width) * this.duration;
  }

  pixel(time) {
    return (time / this.duration) * this.track.clientWidth;
  }

  place(part, start, end, colour) {
    part.style.left = `${(100 * start) / this.duration}%`;
    if (end !== undefined) part.style.width = `${(100 * (end - start)) / this.duration}%`;
    if (colour) part.style.setProperty("--colour", colour);
    return part;
  }
}
