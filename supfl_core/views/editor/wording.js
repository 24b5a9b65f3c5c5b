// The editor's words, which follow its mode and state.

import { timestamp } from "../common/time.js";
import { isStep, NOT_MARKED } from "./special.js";

/** @param {Editor} editor */
export function wording(editor) {
  const { commands, doubtful } = editor;
  const last = commands.doubted.at(-1);
  const words = modeWording(editor);
  const visited =
    doubtful.includes(last) && `${last.name || "This step"} at ${timestamp(last.middle)}: ${sure(last.confidence)}`;
  return {
    ...words,
    advice: visited || words.advice,
    doubtful: last ? "Next doubtful step" : "Most doubtful step",
    caution: cautions(editor).filter(Boolean).join(" "),
  };
}

/** @param {number | null} confidence */
export function sure(confidence) {
  // Rounding must not make a guess look certain.
  return confidence === null ? "" : `${Math.min(Math.round(100 * confidence), 99)}% sure`;
}

/** @param {Editor} editor */
function cautions({ chapters, data, prediction, queue, sheet }) {
  const overridden = !chapters && queue.saved("chapters")?.finished;
  return [
    prediction?.warning,
    overridden &&
      "This video trains on its corrected chapters, not on these marks. Untick that under Chapters to use the marks.",
    !(chapters || overridden) &&
      sheet.finished &&
      data.tail !== null &&
      `The marks stop long before the end, so the video trains only up to ${timestamp(data.tail)}. Mark the rest, or press I where idle time begins, or U where you stopped marking.`,
  ];
}

/** @param {Editor} editor */
function modeWording({ chapters, data, sheet, suggested, prediction, modelFailure, inIdle }) {
  const n = sheet.pins.filter(isStep).length;
  const count = (/** @type {string} */ noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
  if (chapters) {
    return {
      count: n ? count("chapter") : "Chapters",
      add: "Split here",
      idle: inIdle ? "Not idle" : "Idle",
      clear: "Back to the model's",
      finish: "Train on these chapters",
      empty: "Finding chapters…",
      advice:
        modelFailure ??
        (sheet.own
          ? "Your chapters replace the model's in Summaries and exports, after retraining too."
          : "Drag a boundary, split, merge or rename. Exports then use your chapters."),
    };
  }
  const partly = sheet.pins.some((pin) => pin.name === NOT_MARKED);
  const where = data.marks_at === "start" ? "as each step starts" : "once during each step";
  const how = data.source ? "Play the video and press M" : "Click the timeline and press M";
  const byName = data.names.length ? " A name's number key marks and names at once." : "";
  return {
    count: count("mark"),
    add: "Mark here",
    idle: inIdle ? "Idle ends" : "Idle starts",
    clear: "Delete all",
    finish: `Finished: ${partly ? "train on the marked part" : "every step is marked"}`,
    empty: `${how} ${where}.${byName}`,
    advice: modelFailure ?? suggesting(data, prediction, suggested),
  };
}

/**
 * @param {EditQueue} queue
 * @param {Layer} layer
 */
export function saving(queue, layer) {
  const { failure, edits } = queue;
  if (failure && edits.length) {
    const reason = `${failure} Your edits wait in this tab until they can be saved.`;
    return { state: "failed", text: "Not saved", reason };
  }
  if (failure) return { state: "failed", text: "Cannot save", reason: failure };
  if (edits.length) return { state: "busy", text: "Saving…" };
  if (!queue.saved(layer)) return { state: "busy", text: "Opening…" };
  return { state: "saved", text: "Saved" };
}

/**
 * @param {EditorData} data
 * @param {Editor["prediction"]} prediction
 * @param {Suggestion[]} suggested
 */
function suggesting(data, prediction, suggested) {
  if (!data.has_features) return "Suggestions and the map appear once features are extracted.";
  if (!prediction) return "Looking for suggestions…";
  return suggested.length ? `Suggestions from “${data.model}”` : "No suggestions are left.";
}
