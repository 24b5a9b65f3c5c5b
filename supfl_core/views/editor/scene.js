// What lies on the timeline, and what each gesture there means: the pins that it adds and replaces.
// Pins are as supfl_core/marking/sheet.py has them.

import { randomKey } from "./queue.js";

export const IDLE = "(idle)";
export const IDLE_ENDS = "(end of idle)";
export const NOT_MARKED = "(not marked)";
export const BOUNDARY = "(boundary)";
const SAME_MOMENT = 0.002;
const SHORTEST_STEP = 0.05;

// How a key starts says how its pin came. sheet.py explains all but one: a mark that is implied
// keeps the name of a step whose boundary was set, until the user names that step.
const DRAGGED = "dragged-";
const HELD = "held-";
const IMPLIED = "implied-";
const ACCEPTED = "accepted-";
const OVERRULED = "overruled-";

/** @type {SavedSheet} */
const EMPTY = { pins: {}, finished: false, can_undo: false, can_redo: false, digest: "" };

/** @param {{ name: string }} pin */
export const isStep = ({ name }) => ![IDLE, IDLE_ENDS, NOT_MARKED, BOUNDARY].includes(name.toLowerCase());

/**
 * Whether the user placed it themselves, and it holds.
 * @param {Pin} pin
 */
const isPlaced = ({ key }) => ![ACCEPTED, HELD, IMPLIED, OVERRULED].some((start) => key.startsWith(start));

/**
 * @param {number} one
 * @param {number} other
 */
export const near = (one, other) => Math.abs(one - other) < SAME_MOMENT;

/**
 * The saved pins, with the edits on their way laid over them.
 * @param {SavedSheet} saved
 * @param {Edit[]} waiting
 */
export function currentSheet(saved = EMPTY, waiting = []) {
  let { pins, finished } = saved;
  for (const edit of waiting) {
    if (edit.action === "add") {
      const staying = Object.entries(pins).filter(([key]) => !edit.replacing?.includes(key));
      pins = { ...edit.pins, ...Object.fromEntries(staying) };
    }
    if ("key" in edit && edit.key in pins) {
      const change = edit.action === "move" ? { time: edit.time } : { name: edit.name };
      pins = { ...pins, [edit.key]: { ...pins[edit.key], ...change } };
    }
    if (edit.action === "clear") pins = {};
    if (edit.action === "finish") finished = edit.finished;
    finished &&= Object.values(pins).some(isStep);
  }
  const busy = waiting.length > 0;
  return { pins, finished, canUndo: saved.can_undo || busy, canRedo: saved.can_redo || busy };
}

/**
 * Names typed in this video follow those that the server knows.
 * @param {string[]} known With "" in the place of a step that is gone, so that the others keep their keys.
 * @param {Pin[]} pins
 * @param {string[]} earlier
 */
export function namesInUse(known, pins, earlier) {
  const typed = pins.filter(isStep).map((pin) => pin.name);
  const all = [...known, ...typed.filter(Boolean)].filter((name, i, every) => !name || every.indexOf(name) === i);
  // A name of the model's moves up when it is first used. No key may change under the fingers.
  const sorted = (/** @type {string[]} */ names) => JSON.stringify(names.filter(Boolean).sort());
  return sorted(all) === sorted(earlier) ? earlier : all;
}

/** @type {(time: number, name: string, start?: string) => Pin} */
const pin = (time, name, start = "") => ({ key: start + randomKey(), time, name });

/**
 * A pin that the user changes is their own from then on.
 * @type {(old: Pin, changes: Partial<Pin>) => Pin}
 */
const changed = (old, changes) => ({ ...old, key: isPlaced(old) ? old.key : randomKey(), ...changes });

/**
 * Only what changes is sent of the user's own mark, so that a move keeps the name that another tab gave it.
 * @type {(mark: Pin, edit: Edit, changes: Partial<Pin>) => Change}
 */
const edited = (mark, edit, changes) =>
  isPlaced(mark) ? { edit, chosen: mark.key } : { add: [changed(mark, changes)], remove: [mark] };

/** @type {(time: number) => string} */
const cutKey = (time) => `cut-${time.toFixed(2)}`;

/** @type {(stretch: Stretch, time: number) => boolean} */
const holds = ({ start, end }, time) => start <= time && time < end;

/** @type {(pins: Pin[], stretch: Stretch) => Pin[]} */
export const marksIn = (pins, stretch) => pins.filter((each) => isStep(each) && holds(stretch, each.time));

/** @type {(pin: Pin) => boolean} */
const isIdle = ({ name }) => name === IDLE || name === IDLE_ENDS;

/** @type {(start: number, end: number) => Pin[]} */
export const idlePins = (start, end) => [pin(start, IDLE), pin(end, IDLE_ENDS)];

/**
 * A step keeps its name by a mark, so one that has none among `pins` gets one.
 * @type {(pins: Pin[], step: Stretch) => Pin[]}
 */
const kept = (pins, step) => (marksIn(pins, step).length ? [] : [pin((step.start + step.end) / 2, step.name, IMPLIED)]);

export class Scene {
  /**
   * @param {Pins} byKey
   * @param {ShownStep[]} steps
   * @param {number} duration
   */
  constructor(byKey, steps, duration) {
    const pins = Object.entries(byKey).map(([key, each]) => ({ key, ...each }));
    this.pins = pins.sort((a, b) => a.time - b.time);
    this.steps = steps;
    this.duration = duration;
    this.marks = pins.filter((each) => each.name !== BOUNDARY);
    this.boundaries = pins.filter((each) => each.name === BOUNDARY).map((each) => Math.min(each.time, duration));
    const free = steps.flatMap((step) => [step.start, step.end]).filter((time) => !this.isSet(time));
    const cuts = new Map([...free, ...this.boundaries].map((time) => [cutKey(time), time]));
    /** @type {Pin[]} What can be dragged, in order of time: the cuts, and the marks on no boundary. */
    this.handles = [
      ...[...cuts].map(([key, time]) => ({ key, time, name: BOUNDARY })),
      ...this.marks.filter((each) => !this.isSet(each.time)),
    ].sort((a, b) => a.time - b.time);
  }

  /** @param {number} time Whether the user has set a boundary there. */
  isSet(time) {
    return this.boundaries.some((other) => near(other, time));
  }

  /** @param {number} time */
  isIdleAt(time) {
    const said = this.pins.filter((each) => each.time < time || near(each.time, time));
    return said.some((each) => each.name === IDLE && near(each.time, said.at(-1).time));
  }

  /** @param {number} time */
  stepAt(time) {
    return this.steps.find((step) => holds(step, time));
  }

  /** @param {number} time */
  markAt(time) {
    return this.marks.find((each) => near(each.time, time));
  }

  /** @param {string} key */
  mark(key) {
    return this.marks.find((each) => each.key === key);
  }

  /** @param {string} key A mark that lies on a boundary goes with it. */
  handle(key) {
    const time = this.mark(key)?.time;
    return this.handles.find((each) => each.key === key) ?? this.handles.find((each) => near(each.time, time));
  }

  /**
   * What lies before and after a cut: a step, or idle time.
   * @param {number} time
   * @returns {Stretch[]}
   */
  sides(time) {
    const start = this.steps.findLast((step) => step.end < time)?.end ?? 0;
    const end = this.steps.find((step) => step.start > time)?.start ?? this.duration;
    return [
      this.steps.find((step) => near(step.end, time)) ?? { name: IDLE, start, end: time },
      this.steps.find((step) => near(step.start, time)) ?? { name: IDLE, start: time, end },
    ];
  }

  /**
   * A cut stays between its neighbours, while a mark may go anywhere.
   * @param {string} key
   * @returns {[number, number]}
   */
  limits(key) {
    const handle = this.handle(key);
    if (handle?.name !== BOUNDARY) return [0, this.duration];
    const [left, right] = this.sides(handle.time);
    const room = (/** @type {Stretch} */ side) => (side.name === IDLE ? 0 : SHORTEST_STEP);
    return [left.start + room(left), right.end - room(right)];
  }

  /**
   * This moment shows that step. In a step that is fixed whole, the mark takes the place of the
   * others; elsewhere the user's own stay, since the step may be two.
   * @param {number} time
   * @param {string} name
   * @param {boolean} atStart Whether the step starts here too.
   */
  marked(time, name, atStart = false) {
    const step = this.stepAt(time);
    const yielding = (step ? marksIn(this.pins, step) : []).filter((mark) => step.fixed || !isPlaced(mark));
    const mark = pin(time, name || (yielding.length && !atStart ? step.name : ""));
    if (!atStart) return { add: [mark], remove: yielding };
    const remove = yielding.filter((each) => each.time >= time);
    const before = remove.length ? kept(this.pins, { ...step, end: time }) : [];
    const boundary = this.isSet(time) ? [] : [{ key: `${mark.key}-start`, time, name: BOUNDARY }];
    return { add: [mark, ...before, ...boundary], remove };
  }

  /**
   * @param {Pin} mark
   * @param {string} name
   */
  renamed(mark, name) {
    return edited(mark, { action: "rename", key: mark.key, name }, { name });
  }

  /** @param {number} time The step there is idle time. */
  idled(time) {
    const step = this.stepAt(time);
    return step && { add: idlePins(step.start, step.end), remove: marksIn(this.pins, step) };
  }

  /**
   * Idle time starts or ends here, or the marking does, which it can do only once.
   * @param {number} time
   * @param {string} name
   */
  noted(time, name) {
    const remove = this.marks.filter((each) => each.name === NOT_MARKED && name === NOT_MARKED);
    if (this.markAt(time) && !remove.length) return { refusal: "Move the playhead off the mark first." };
    return { add: [pin(time, name)], remove };
  }

  /** @param {number} time One step ends there, and another of its name starts. */
  split(time) {
    if (this.handles.some((each) => each.name === BOUNDARY && Math.abs(each.time - time) < SHORTEST_STEP)) {
      return { refusal: "Move the playhead into a step to split it there." };
    }
    const step = this.stepAt(time);
    const halves = step ? [kept(this.pins, { ...step, end: time }), kept(this.pins, { ...step, start: time })] : [];
    return { add: [pin(time, BOUNDARY, step ? DRAGGED : ""), ...halves.flat()], chosen: cutKey(time) };
  }

  /**
   * A moved cut's two sides stay what they are, and the rest stays free.
   * @param {string} key
   * @param {number} to
   */
  moved(key, to) {
    const handle = this.handle(key);
    if (!handle || near(handle.time, to)) return;
    if (handle.name !== BOUNDARY) return edited(handle, { action: "move", key: handle.key, time: to }, { time: to });
    const from = handle.time;
    const pins = this.pins.filter((each) => each.name !== NOT_MARKED);
    const there = pins.filter((each) => near(each.time, from));
    const remove = [...there, ...pins.filter((each) => (each.time - from) * (to - each.time) > 0)];
    const add = there.filter(isStep).map((each) => changed(each, { time: to }));
    if (!this.isSet(to)) add.push(pin(to, BOUNDARY, DRAGGED));
    const staying = [...pins.filter((each) => !remove.includes(each)), ...add];
    const [left, right] = this.sides(from);
    left.end = right.start = to; // The timeline shows them so until the steps are solved again.
    for (const side of [left, right]) {
      if (side.name !== IDLE) add.push(...kept(staying, side));
      else if (side.end - side.start >= SHORTEST_STEP) {
        const said = pins.filter((each) => isIdle(each) && side.start <= each.time && each.time <= side.end);
        // Idle time that was the model's is the user's only as far as the drag speaks for it.
        const part = [to, (side.start + side.end) / 2, ...(holds(side, from) ? [from] : [])];
        const reach = said.length || there.some(isIdle) ? [side.start, side.end] : part;
        remove.push(...said);
        add.push(...idlePins(Math.min(...reach), Math.max(...reach)));
      }
    }
    return { add, remove, chosen: this.mark(key) ? key : cutKey(to) };
  }

  /**
   * A mark or a boundary goes, which leaves that place to the model. Any other cut merges its steps.
   * @param {string} key
   */
  removed(key) {
    if (this.mark(key)) return this.unmarked(this.mark(key));
    const time = this.handle(key)?.time;
    if (time === undefined) return;
    const [left, right] = /** @type {ShownStep[]} */ (this.sides(time));
    const merges = (!this.isSet(time) || (left.fixed && right.fixed)) && ![left.name, right.name].includes(IDLE);
    if (merges) return this.merged({ name: left.name || right.name, start: left.start, end: right.end });
    if (this.isSet(time)) return { remove: this.pins.filter((each) => near(each.time, time)) };
    return { refusal: "Drag this boundary, or press 0 in a step that is idle time." };
  }

  /**
   * A mark goes, with the boundary that it lies on. Those beside it stay, but as mere cuts, or the
   * step of the next mark would reach up to them.
   * @param {Pin} mark
   */
  unmarked(mark) {
    const { pins } = this;
    const under = pins.filter((each) => each.name === BOUNDARY && isStep(mark) && near(each.time, mark.time));
    const isBeside = (/** @type {Pin} */ cut) => !pins.some(({ time }) => (time - cut.time) * (mark.time - time) > 0);
    const edges = pins.filter((each) => each.key.startsWith(DRAGGED) && isBeside(each) && !under.includes(each));
    return { add: edges.map((cut) => pin(cut.time, BOUNDARY)), remove: [mark, ...under, ...edges], chosen: "" };
  }

  /** @param {Stretch} whole Two steps as one. Its outer boundaries are held, or the model would part them again. */
  merged(whole) {
    const inside = this.pins.filter((each) => holds(whole, each.time) && each.name !== NOT_MARKED);
    const remove = inside.filter((each) => isStep(each) || !near(each.time, whole.start));
    const outer = [whole.start, whole.end].filter((time) => !this.isSet(time));
    return { add: [...kept([], whole), ...outer.map((time) => pin(time, BOUNDARY, HELD))], remove };
  }
}
