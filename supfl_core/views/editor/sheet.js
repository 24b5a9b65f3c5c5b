// What to show: the saved sheet, with the edits that are still on their way laid over it.

import { isStep } from "./special.js";

/** @type {SavedSheet} */
const EMPTY = { pins: {}, finished: false, can_undo: false, can_redo: false };

/**
 * `shown` is the model's chapters, which stand in until the user corrects them.
 * @param {SavedSheet} saved
 * @param {QueuedEdit[]} waiting
 * @param {Pins} shown
 */
export function currentSheet(saved = EMPTY, waiting = [], shown = {}) {
  let { pins, finished } = structuredClone(saved);
  for (const edit of waiting) {
    if (edit.shown && isEmpty(pins)) pins = structuredClone(edit.shown);
    if (edit.action === "add") pins = { ...structuredClone(edit.pins), ...pins };
    if (edit.action === "move" && pins[edit.key]) pins[edit.key].time = edit.time;
    if (edit.action === "rename" && pins[edit.key]) pins[edit.key].name = edit.name;
    if (edit.action === "remove") delete pins[edit.key];
    if (edit.action === "clear") pins = {};
    if (edit.action === "finish") finished = edit.finished;
    finished &&= Object.values(pins).some(isStep);
  }
  const own = !isEmpty(pins);
  return {
    pins: Object.entries(own ? pins : shown)
      .map(([key, pin]) => ({ key, ...pin }))
      .sort((a, b) => a.time - b.time),
    own,
    finished,
    canUndo: saved.can_undo || waiting.length > 0,
    canRedo: saved.can_redo || waiting.length > 0,
  };
}

/** @param {Pins} pins */
function isEmpty(pins) {
  return Object.keys(pins).length === 0;
}
