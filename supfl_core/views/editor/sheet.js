// The pins, as supfl_core/marking/sheet.py has them, with the edits on their way laid over them.

export const IDLE = "(idle)";
export const IDLE_ENDS = "(end of idle)";
export const NOT_MARKED = "(not marked)";
export const BOUNDARY = "(boundary)";
const SAME_MOMENT = 0.002;

// How a key starts says how its pin came. sheet.py explains all but one: a mark that is implied
// keeps the name of a step whose boundary was set, until the user names that step.
export const DRAGGED = "dragged-";
export const HELD = "held-";
export const IMPLIED = "implied-";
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
export const isPlaced = ({ key }) => ![ACCEPTED, HELD, IMPLIED, OVERRULED].some((start) => key.startsWith(start));

/**
 * @param {number} one
 * @param {number} other
 */
export const near = (one, other) => Math.abs(one - other) < SAME_MOMENT;

/**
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
