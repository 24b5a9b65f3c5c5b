// What the user can do. Buttons, keys, the timeline and the list all come here.

import { clamp } from "../common/dom.js";
import { randomKey } from "./keyed.js";
import { IDLE, IDLE_ENDS, NOT_MARKED } from "./special.js";

const SHORTEST_CHAPTER = 0.1;
const SAME_MOMENT = 0.002;

export class Commands {
  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
    /** @type {string | null} */
    this.chosen = null;
    /** @type {ModelPick[]} The doubtful steps that were gone to, the latest last. */
    this.doubted = [];
  }

  get pins() {
    return this.editor.sheet.pins;
  }

  get now() {
    return Math.min(this.editor.player.time, this.editor.data.duration);
  }

  // The mark last touched, or the chapter under the playhead.
  get selected() {
    if (!this.editor.chapters) return this.pins.find((pin) => pin.key === this.chosen);
    return this.pins.findLast((pin) => pin.time <= this.now + SAME_MOMENT);
  }

  get inIdle() {
    return this.pins.findLast((pin) => pin.time <= this.now + SAME_MOMENT)?.name === IDLE;
  }

  /** @param {string} key */
  isFixed(key) {
    return this.editor.chapters && key === this.pins[0]?.key;
  }

  /**
   * A chapter's start stays between its neighbours.
   * @param {string} key
   */
  limits(key) {
    const { duration } = this.editor.data;
    const i = this.pins.findIndex((pin) => pin.key === key);
    if (!this.editor.chapters || i < 1) return [0, duration];
    const end = this.pins[i + 1]?.time ?? duration;
    return [this.pins[i - 1].time + SHORTEST_CHAPTER, end - SHORTEST_CHAPTER];
  }

  /**
   * @param {keyof Commands} name
   * @param {number} [argument]
   */
  run(name, argument) {
    /** @type {(argument?: number) => void} */ (this[name]).call(this, argument);
  }

  play() {
    this.editor.player.toggle();
  }

  // A key that is held down acts once, and must not scroll the page after that.
  hold() {}

  focus() {
    this.editor.parts.editor.focus({ preventScroll: true });
  }

  /** @param {number} time */
  seek(time) {
    this.editor.player.seek(clamp(time, 0, this.editor.data.duration));
  }

  /** @param {number} seconds */
  step(seconds) {
    this.seek(this.now + seconds);
  }

  /** @param {number} direction */
  jump(direction) {
    const ahead = this.pins.filter((pin) => (pin.time - this.now) * direction > SAME_MOMENT);
    if (ahead.length) this.select(ahead.at(direction > 0 ? 0 : -1).key);
  }

  /** @param {number} factor */
  zoom(factor) {
    this.editor.timeline.zoomBy(factor);
  }

  /** @param {string} key */
  select(key) {
    this.chosen = key;
    this.seek(this.pins.find((pin) => pin.key === key).time);
    this.editor.draw();
  }

  /** @param {string} name */
  add(name = "") {
    const { chapters, data } = this.editor;
    const time = this.now;
    const room = chapters ? SHORTEST_CHAPTER : SAME_MOMENT;
    const there = this.pins.find((pin) => Math.abs(pin.time - time) < room);
    if (chapters && (there || time > data.duration - room)) {
      this.editor.say("Move the playhead into a chapter to split it there.");
      return;
    }
    this.chosen = there?.key ?? randomKey();
    if (!there) this.editor.send({ action: "add", pins: { [this.chosen]: { time, name } } });
    else if (name) this.rename(there.key, name);
    else this.editor.draw();
  }

  // Makes a chapter idle time, or a step again. Among marks, idle time begins here, or ends.
  idle() {
    if (this.editor.chapters) this.rename(this.selected?.key, this.inIdle ? "" : IDLE);
    else this.addSpecial(this.inIdle ? IDLE_ENDS : IDLE);
  }

  until() {
    if (this.editor.chapters) return;
    const earlier = this.pins.find((pin) => pin.name === NOT_MARKED);
    if (earlier) this.move(earlier.key, this.now);
    else this.addSpecial(NOT_MARKED);
  }

  /**
   * `add` would rename a mark that is there, and so lose a step.
   * @param {string} name
   */
  addSpecial(name) {
    const taken = this.pins.some((pin) => Math.abs(pin.time - this.now) < SAME_MOMENT);
    if (taken) this.editor.say("Move the playhead off the mark first.");
    else this.add(name);
  }

  // Goes to the model's least certain step, then to the next, and round again.
  doubt() {
    const { doubtful } = this.editor;
    if (!doubtful.length) return;
    const next = doubtful.find((step) => !this.doubted.includes(step));
    this.doubted = next ? [...this.doubted, next] : [doubtful[0]];
    this.seek(this.doubted.at(-1).middle);
    this.editor.draw();
  }

  /** @param {number} index */
  useName(index) {
    const name = this.editor.names.all[index];
    if (name && this.editor.chapters) this.rename(this.selected?.key, name);
    else if (name) this.add(name);
  }

  /** @param {Suggestion[]} suggested */
  accept(suggested = this.editor.suggested) {
    const pins = suggested.map(({ key, time, name }) => [key, { time, name }]);
    // A step that is marked by its start would otherwise run on through the idle time after it.
    for (const { key, end, then_idle } of this.editor.data.marks_at === "start" ? suggested : []) {
      if (then_idle) pins.push([`${key}-idle`, { time: end, name: IDLE }]);
    }
    this.chosen = suggested.at(-1)?.key;
    this.editor.send({ action: "add", pins: Object.fromEntries(pins) });
  }

  /** @param {number} more */
  suggest(more) {
    this.editor.askForPicks(this.editor.picks.length + more);
  }

  /**
   * @param {string} key
   * @param {number} time
   */
  move(key, time) {
    this.editor.send({ action: "move", key, time });
  }

  /** @param {number} seconds */
  nudge(seconds) {
    const pin = this.selected;
    if (!pin || this.isFixed(pin.key)) return;
    const [low, high] = this.limits(pin.key);
    const time = clamp(pin.time + seconds, low, high);
    this.move(pin.key, time);
    this.seek(time);
  }

  name() {
    this.editor.list.startTyping(this.selected?.key);
  }

  /**
   * @param {string} key
   * @param {string} name
   */
  rename(key, name) {
    if (key) this.editor.send({ action: "rename", key, name });
  }

  /** @param {string} key */
  remove(key = this.selected?.key) {
    if (key && !this.isFixed(key)) this.editor.send({ action: "remove", key });
  }

  clear() {
    this.editor.send({ action: "clear" });
  }

  finish() {
    this.editor.send({ action: "finish", finished: !this.editor.sheet.finished });
  }

  undo() {
    this.editor.send({ action: "undo" });
  }

  redo() {
    this.editor.send({ action: "redo" });
  }
}
