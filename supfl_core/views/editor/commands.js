// What the user can do. Buttons, keys, the timeline and the list all come here.

import { clamp } from "../common/dom.js";
import * as gestures from "./gestures.js";
import { BOUNDARY, IDLE, IDLE_ENDS, isPlaced, isStep, NOT_MARKED, near, SAME_MOMENT } from "./sheet.js";

const { holds, marksIn, pin, sides, SHORTEST_STEP } = gestures;

/** @param {number} time */
const cutKey = (time) => `cut-${time.toFixed(2)}`;

export class Commands {
  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
    /** @type {string | null} The key of the mark or the cut that was last touched. */
    this.chosen = null;
  }

  get pins() {
    return this.editor.sheet.pins;
  }

  /** @returns {EditorScene} */
  get scene() {
    return { pins: this.pins, steps: this.editor.steps, duration: this.editor.data.duration };
  }

  get now() {
    return Math.min(this.editor.player.time, this.editor.data.duration);
  }

  get stepHere() {
    return this.editor.steps.find((step) => holds(step, this.now));
  }

  get inIdle() {
    const said = this.pins.filter((each) => each.time <= this.now + SAME_MOMENT);
    return said.some((each) => each.name === IDLE && near(each.time, said.at(-1).time));
  }

  /**
   * What can be dragged, in order of time: the cuts, and the marks that lie on no boundary.
   * @returns {Handle[]}
   */
  get handles() {
    const { pins, steps, duration } = this.scene;
    const fixed = pins.filter((each) => each.name === BOUNDARY).map((each) => Math.min(each.time, duration));
    const isFixed = (/** @type {number} */ time) => fixed.some((other) => near(other, time));
    const free = steps.flatMap((step) => [step.start, step.end]).filter((time) => !isFixed(time));
    const cuts = new Map([...free, ...fixed].map((time) => [cutKey(time), time]));
    return [
      ...[...cuts].map(([key, time]) => ({ key, time, name: BOUNDARY, own: isFixed(time) })),
      ...pins.filter((each) => each.name !== BOUNDARY && !isFixed(each.time)).map((each) => ({ ...each, own: true })),
    ].sort((a, b) => a.time - b.time);
  }

  /**
   * A mark that lies on a boundary goes with it.
   * @param {string} key
   */
  handle(key) {
    const { handles } = this;
    const time = this.pins.find((each) => each.key === key)?.time;
    return handles.find((each) => each.key === key) ?? handles.find((each) => near(each.time, time));
  }

  /**
   * A cut stays between its neighbours, while a mark may go anywhere.
   * @param {string} key
   */
  limits(key) {
    const handle = this.handle(key);
    if (handle?.name !== BOUNDARY) return [0, this.editor.data.duration];
    const [left, right] = sides(this.scene, handle.time);
    const room = (/** @type {Stretch} */ side) => (side.name === IDLE ? 0 : SHORTEST_STEP);
    return [left.start + room(left), right.end - room(right)];
  }

  /**
   * @param {keyof Commands} name
   * @param {number} [argument]
   */
  run(name, argument) {
    /** @type {(argument?: number) => void} */ (this[name]).call(this, argument);
  }

  /**
   * @param {Change} change
   * @param {string | null} [chosen]
   */
  change({ add, remove }, chosen = add[0]?.key) {
    this.chosen = chosen;
    const pins = Object.fromEntries(add.map(({ key, time, name }) => [key, { time, name }]));
    this.editor.send({ action: "add", pins, replacing: remove.map((each) => each.key), marks_at: "middle" });
  }

  play() {
    if (!this.editor.review.replay()) this.editor.player.toggle();
  }

  // A key that is held down acts once, and must not scroll the page after that.
  hold() {}

  focus() {
    this.editor.parts.editor.focus({ preventScroll: true });
  }

  /** @param {number} time */
  seek(time) {
    this.editor.review.interrupt();
    this.editor.player.seek(clamp(time, 0, this.editor.data.duration));
  }

  /** @param {number} time */
  goTo(time) {
    this.chosen = null;
    this.seek(time);
    this.editor.draw();
  }

  /** @param {number} seconds */
  step(seconds) {
    this.goTo(this.now + seconds);
  }

  /** @param {number} direction */
  jump(direction) {
    const ahead = this.handles.filter((each) => (each.time - this.now) * direction > SAME_MOMENT);
    if (ahead.length) this.select(ahead.at(direction > 0 ? 0 : -1).key);
  }

  /** @param {number} factor */
  zoom(factor) {
    this.editor.timeline.zoomBy(factor);
  }

  /** @param {string} key */
  select(key) {
    this.chosen = key;
    this.seek(this.handle(key).time);
    this.editor.draw();
  }

  /**
   * @param {string} name
   * @param {number} time
   */
  add(name = "", time = this.now) {
    const there = this.pins.find((each) => each.name !== BOUNDARY && near(each.time, time));
    if (!there) this.change(gestures.marked(this.scene, time, name, this.editor.parts.starts.checked));
    else if (name) this.rename(there.key, name);
    else this.select(there.key);
  }

  /** @param {number} index Into the names, or -1 for idle time. */
  useName(index) {
    const name = index < 0 ? IDLE : this.editor.names.all[index];
    if (!name || this.editor.review.answer(name)) return;
    if (name !== IDLE) this.add(name);
    else if (this.stepHere) this.change(gestures.idled(this.scene, this.stepHere));
  }

  /**
   * Names one of the model's steps, or agrees with its name.
   * @param {ShownStep} step
   * @param {string} name
   */
  adopt(step, name = step.name) {
    this.change(gestures.marked(this.scene, (step.start + step.end) / 2, name, false));
  }

  /** @param {number} index Into the review's other names. */
  offered(index) {
    const name = this.editor.review.moment?.others[index];
    if (name) this.editor.review.answer(name, true);
  }

  skip() {
    this.editor.review.skip();
  }

  split() {
    const taken = this.handles.some((each) => each.name === BOUNDARY && Math.abs(each.time - this.now) < SHORTEST_STEP);
    if (taken) this.editor.say("Move the playhead into a step to split it there.");
    else this.change(gestures.split(this.scene, this.now), cutKey(this.now));
  }

  idle() {
    if (!this.editor.review.answer(IDLE)) this.addSpecial(this.inIdle ? IDLE_ENDS : IDLE);
  }

  until() {
    const earlier = this.pins.find((each) => each.name === NOT_MARKED);
    if (earlier) this.editor.send({ action: "move", key: earlier.key, time: this.now });
    else this.addSpecial(NOT_MARKED);
  }

  /** @param {string} name */
  addSpecial(name) {
    const taken = this.pins.some((each) => each.name !== BOUNDARY && near(each.time, this.now));
    if (taken) this.editor.say("Move the playhead off the mark first.");
    else this.change({ add: [pin(this.now, name)], remove: [] });
  }

  /**
   * @param {string} key
   * @param {number} time
   */
  move(key, time) {
    const handle = this.handle(key);
    if (!handle || near(handle.time, time)) return;
    if (handle.name === BOUNDARY) {
      const change = gestures.cutMoved(this.scene, handle.time, time);
      const [left, right] = sides(this.scene, handle.time);
      left.end = right.start = time; // Until the steps are solved again.
      this.change(change, this.pins.some((each) => each.key === key) ? key : cutKey(time));
    } else if (isPlaced(handle)) this.editor.send({ action: "move", key, time });
    else this.change({ add: [gestures.pinAt(handle, time)], remove: [handle] });
  }

  /** @param {number} seconds */
  nudge(seconds) {
    const handle = this.handle(this.chosen);
    if (!handle) return;
    const [low, high] = this.limits(this.chosen);
    const time = clamp(handle.time + seconds, low, high);
    this.move(this.chosen, time);
    this.seek(time);
  }

  // In a review this agrees with the model. Otherwise it starts the typing of a name.
  name() {
    const { review, list } = this.editor;
    const step = this.stepHere;
    if (review.answer(review.moment?.shown)) return;
    if (!this.pins.some((each) => each.key === this.chosen && isStep(each))) {
      if (!step) return;
      const [mark] = marksIn(this.pins, step);
      if (mark) this.chosen = mark.key;
      else this.change(gestures.marked(this.scene, this.now, step.name, false));
    }
    list.startTyping(this.chosen);
  }

  /**
   * @param {string} key
   * @param {string} name
   */
  rename(key, name) {
    const mark = this.pins.find((each) => each.key === key);
    if (mark && !isPlaced(mark)) this.change({ add: [pin(mark.time, name)], remove: [mark] });
    else this.editor.send({ action: "rename", key, name });
  }

  /**
   * A mark or a boundary goes, which leaves that place to the model. Any other cut merges its steps.
   * @param {string} key
   */
  remove(key = this.chosen) {
    const handle = this.handle(key);
    if (!handle) return;
    const mark = this.pins.find((each) => each.key === key && each.name !== BOUNDARY);
    const [left, right] = /** @type {ShownStep[]} */ (sides(this.scene, handle.time));
    const merges = (!handle.own || (left.fixed && right.fixed)) && ![left.name, right.name].includes(IDLE);
    if (mark) this.change(gestures.unmarked(this.scene, mark), null);
    else if (merges) this.change(gestures.merged(this.scene, left, right));
    else if (handle.own) this.change({ add: [], remove: this.pins.filter((each) => near(each.time, handle.time)) });
    else this.editor.say("Drag this boundary, or press 0 in a step that is idle time.");
  }

  clear() {
    this.editor.send({ action: "clear" });
  }

  /**
   * The pale steps of a trained model are kept. Those of an untrained one are only cuts where the
   * picture changes, so then the marks are the steps, and a later model finds their boundaries.
   * @param {boolean} withPale
   */
  finish(withPale = this.editor.trained) {
    const keep = withPale ? "shown" : this.editor.trained ? "marks" : undefined;
    this.editor.send({ action: "finish", finished: !this.editor.sheet.finished, keep });
    this.editor.review.ask();
  }

  finishOtherwise() {
    this.finish(!this.editor.trained);
  }

  undo() {
    if (!this.editor.review.takeBack()) this.editor.send({ action: "undo" });
  }

  redo() {
    this.editor.send({ action: "redo" });
  }
}
