// The pins, as supfl_core/marking/sheet.py has them, with the edits on their way laid over them.

export const IDLE = "(idle)";
export const IDLE_ENDS = "(end of idle)";
export const NOT_MARKED = "(not marked)";
export const BOUNDARY = "(boundary)";
export const SAME_MOMENT = 0.002;

// How a key starts says how its pin came. sheet.py explains all but one: a mark that is implied
// keeps the name of a step whose boundary was set, until the user names that step.
export const DRAGGED = "dragged-";
export const HELD = "held-";
export const IMPLIED = "implied-";
const ACCEPTED = "accepted-";

/** @type {SavedSheet} */
const EMPTY = { pins: {}, finished: false, can_undo: false, can_redo: false, digest: "" };

/** @param {{ name: string }} pin */
export const isStep = ({ name }) => ![IDLE, IDLE_ENDS, NOT_MARKED, BOUNDARY].includes(name.toLowerCase());

/**
 * Whether the user placed it themselves.
 * @param {Pin} pin
 */
export const isPlaced = ({ key }) => ![ACCEPTED, HELD, IMPLIED].some((start) => key.startsWith(start));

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
  let { pins, finished } = structuredClone(saved);
  for (const edit of waiting) {
    if (edit.action === "add") {
      for (const key of edit.replacing ?? []) delete pins[key];
      pins = { ...structuredClone(edit.pins), ...pins };
    }
    if (edit.action === "move" && pins[edit.key]) pins[edit.key].time = edit.time;
    if (edit.action === "rename" && pins[edit.key]) pins[edit.key].name = edit.name;
    if (edit.action === "clear") pins = {};
    if (edit.action === "finish") finished = edit.finished;
    finished &&= Object.values(pins).some(isStep);
  }
  return {
    pins: Object.entries(pins)
      .map(([key, pin]) => ({ key, ...pin }))
      .sort((a, b) => a.time - b.time),
    byKey: pins,
    finished,
    canUndo: saved.can_undo || waiting.length > 0,
    canRedo: saved.can_redo || waiting.length > 0,
  };
}
