// The editor's words, which follow its state.

import { timestamp } from "../common/time.js";
import { isStep, NOT_MARKED } from "./sheet.js";

/** @param {Editor} editor */
export const idleWords = ({ scene, now }) => (scene.isIdleAt(now) ? "Idle ends" : "Idle starts");

/** @param {Editor} editor */
export function wording(editor) {
  const { data, sheet, scene, solved, trained, parts, notice } = editor;
  const { failure, edits, saved } = editor.queue;
  const count = scene.pins.filter(isStep).length;
  const marks = `${count} mark${count === 1 ? "" : "s"}`;
  const partly = scene.pins.some((pin) => pin.name === NOT_MARKED);
  const loose = sheet.finished ? scene.steps.some((step) => !step.fixed) : !trained;
  const where = parts.starts.checked ? "as each step starts" : "once during each step";
  const how = data.source ? "Play the video and press M" : "Click the timeline and press M";
  const saving = edits.length ? "Saving…" : saved ? "Saved" : "Opening…";
  const tail =
    sheet.finished &&
    data.tail !== null &&
    `The marks stop long before the end, so the video trains only up to ${timestamp(data.tail)}. Mark the rest, or press I where idle time begins, or U where you stopped marking.`;
  return {
    count: marks,
    saved: failure ? (edits.length ? "Not saved" : "Cannot save") : saving,
    failure: failure ? failure + (edits.length ? " Your edits wait in this tab until they can be saved." : "") : notice,
    idle: idleWords(editor),
    finish: `Finished: ${partly ? "as far as it is marked" : loose ? "every step is marked" : "every step is right"}`,
    other: trained ? `Finish with only my ${marks}` : "Finish with the pale steps too",
    empty: `${how} ${where}.${data.names.length ? " A name's number key marks and names at once." : ""}`,
    advice: data.has_features
      ? `Solid is yours. Pale is from “${data.model}”: press a name's key in a wrong step, or drag a boundary.`
      : "The model's steps appear once features are extracted.",
    caution: [solved.warning, tail].filter(Boolean).join(" "),
  };
}

/** @param {number | null} confidence */
export function sure(confidence) {
  // Rounding must not make a guess look certain.
  return confidence === null ? "" : `${Math.min(Math.round(100 * confidence), 99)}% sure`;
}
