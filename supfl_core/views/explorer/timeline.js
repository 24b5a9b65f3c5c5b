// The answer along time, under the true steps or the marks, with any sensor's curves below.

import { Curves } from "../common/curves.js";
import { svg } from "../common/dom.js";
import { segmentAt, timestamp } from "../common/time.js";
import { box, described, diamond, GREY, pointing, text } from "./drawing.js";

const [ROW, BETWEEN, AXIS, LETTER] = [26, 22, 22, 6.2]; // Pixels.
const SPACINGS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];
const SIGNS = { pinned: "📌", forbidden: "⛔" };

export class Timeline {
  /**
   * @param {Part} part
   * @param {Shown} shown
   * @param {Ask} ask
   * @param {(time: number, event: MouseEvent) => void} onClick
   */
  constructor(part, shown, ask, onClick) {
    this.part = part;
    this.shown = shown;
    this.drawing = part("timeline");
    this.sensor = new Curves(part("sensor"), part("channels"), (channels) => ask("curves", channels));
    part("sensor").onclick = (event) =>
      onClick(this.time(event.clientX - this.drawing.getBoundingClientRect().left), event);
    pointing(this.drawing, {
      hover: (x, y) => this.words(x, y),
      click: (x, y, event) => onClick(this.pickAt(x, y) ?? this.time(x), event),
      zoom: (corners) => {
        const [start, end] = corners?.map(([x]) => this.time(x)).sort((a, b) => a - b) ?? [0, this.duration];
        if (start < end) this.range = [Math.max(start, 0), Math.min(end, this.duration)];
        this.draw();
      },
    });
  }

  open() {
    const { edges, curves, truth, marks } = this.shown.scene;
    this.duration = edges.at(-1);
    /** @type {number[]} */
    this.range = [0, this.duration];
    this.sensor.open(curves);
    this.part("truth-title").textContent = truth.length ? "True steps" : marks.length ? "Marks" : "";
    this.top = BETWEEN + (truth.length || marks.length ? ROW : 0);
    this.drawing.style.height = `${this.top + ROW + AXIS}px`;
  }

  /** @param {number} time */
  x(time) {
    return ((time - this.range[0]) / (this.range[1] - this.range[0])) * this.width;
  }

  /**
   * @param {number} x
   * @returns {number}
   */
  time(x) {
    return this.range[0] + (x / this.width) * (this.range[1] - this.range[0]);
  }

  /**
   * The time of the pick whose diamond is there, if any.
   * @param {number} x
   * @param {number} y
   */
  pickAt(x, y) {
    const times = this.shown.frame.picks.map((pick) => this.shown.scene.centres[pick.segment]);
    return times.findLast((time) => Math.abs(this.x(time) - x) + Math.abs(this.top - 9 - y) < 12);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  words(x, y) {
    const { scene, frame } = this.shown;
    const segment = segmentAt(scene.edges, this.time(x));
    if (y < this.top - BETWEEN) return described(scene, segment);
    const pick = frame.picks[frame.runs.find(([, end]) => segment < end)[2]];
    return [timestamp(this.time(x)), pick ? pick.name : "Idle", pick?.sure].filter(Boolean).join(" · ");
  }

  draw() {
    const { scene, frame, link, chosen } = this.shown;
    const { top } = this;
    /** @type {number} */
    this.width = this.drawing.clientWidth;
    this.part("answer-title").textContent = link.lead ? "Model" : "ADMM";
    const at = (/** @type {number} */ segment) => this.x(scene.centres[segment]);
    const runs = frame.runs.map(([first, end, i]) => ({ start: scene.edges[first], end: scene.edges[end], i }));
    const stretches = (/** @type {number} */ pick) => runs.filter(({ i }) => i === pick);
    const found = runs.filter(({ i }) => i >= 0).map((run) => ({ ...frame.picks[run.i], ...run }));
    const marks = scene.marks.map(({ time, colour }) =>
      svg("path", { d: `M${this.x(time) - 6} 0h12l-6 ${scene.truth.length ? 8 : ROW}z`, fill: colour, class: "mark" }),
    );
    const flags = Object.entries(SIGNS).flatMap(([kind, sign]) =>
      (link[kind]?.split("-") ?? []).map((segment) => text(at(Number(segment)), top + ROW / 2, sign, "middle flag")),
    );
    this.drawing.replaceChildren(
      svg("g", { class: "truth" }, ...this.bars(scene.truth, 0), ...marks),
      svg("path", { d: this.boxes(stretches(-1), top + ROW / 2 - 1.5, 3), fill: GREY }),
      svg("g", { class: "answer" }, ...this.bars(found, top)),
      svg("path", { d: this.boxes(stretches(chosen), top + ROW + 1.5, 2.5), fill: "currentColor" }),
      ...frame.picks.map((pick, i) => diamond(this.shown, i, [at(pick.segment), top - 9])),
      ...flags,
      ...this.ticks(top + ROW + 14),
    );
    this.sensor.span(this.range[0], this.range[1]);
    this.placePlayhead();
  }

  /**
   * @param {{ start: number, end: number }[]} spans
   * @param {number} y
   * @param {number} height
   */
  boxes(spans, y, height) {
    const shapes = spans.map(({ start, end }) => {
      const width = this.x(end) - this.x(start);
      return box(this.x(start), y, width > 4 ? width - 1 : width, height);
    });
    return shapes.join("");
  }

  /**
   * A path for each colour, and on each bar as much of its number and name as fits.
   * @param {Span[]} spans
   * @param {number} y
   */
  bars(spans, y) {
    const paths = [...new Set(spans.map(({ colour }) => colour))].map((fill) =>
      svg("path", {
        d: this.boxes(
          spans.filter(({ colour }) => colour === fill),
          y,
          ROW,
        ),
        fill,
      }),
    );
    const labels = spans.flatMap(({ start, end, sign, name, sure, ink }) => {
      const [left, right] = [Math.max(this.x(start), 0), Math.min(this.x(end), this.width)];
      const choices = [sure && `${sign} ${name} · ${sure}`, `${sign} ${name}`, sign];
      const words = choices.find((each) => each && each.length * LETTER + 4 < right - left);
      const where = { x: (left + right) / 2, y: y + ROW / 2, class: "middle", style: `color: ${ink}` };
      return words ? [svg("text", where, words.trim())] : [];
    });
    return [...paths, ...labels];
  }

  /** @param {number} y */
  ticks(y) {
    const [start, end] = this.range;
    const spacing = SPACINGS.find((each) => this.x(start + each) > 64) ?? SPACINGS.at(-1);
    const times = Array.from(
      { length: (end - start) / spacing + 1 },
      (_, i) => (Math.ceil(start / spacing) + i) * spacing,
    );
    const fitting = times.filter((time) => this.x(time) < this.width - 40);
    return fitting.flatMap((time) => [
      svg("path", { d: `M${this.x(time) + 0.5} ${y - 9}v15`, class: "rule" }),
      text(this.x(time) + 3, y, timestamp(time).slice(0, -2), "faint tick"),
    ]);
  }

  placePlayhead() {
    const { time } = this.shown;
    this.part("playhead").hidden = time === null;
    this.part("playhead").style.transform = `translateX(${this.x(time)}px)`;
  }
}
