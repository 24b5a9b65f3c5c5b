// The editor's words, which follow its state.

import { timestamp } from "../common/time.js";
import { isStep, NOT_MARKED } from "./sheet.js";

/**
 * @param {number} n
 * @param {string} noun
 */
const counted = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

/** @param {Editor} editor */
export function wording({ data, sheet, steps, solved, trained, inIdle, parts }) {
  const marks = counted(sheet.pins.filter(isStep).length, "mark");
  const partly = sheet.pins.some((pin) => pin.name === NOT_MARKED);
  const loose = sheet.finished ? steps.some((step) => !step.fixed) : !trained;
  const where = parts.starts.checked ? "as each step starts" : "once during each step";
  const how = data.source ? "Play the video and press M" : "Click the timeline and press M";
  const tail =
    sheet.finished &&
    data.tail !== null &&
    `The marks stop long before the end, so the video trains only up to ${timestamp(data.tail)}. Mark the rest, or press I where idle time begins, or U where you stopped marking.`;
  return {
    count: marks,
    idle: inIdle ? "Idle ends" : "Idle starts",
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

/** @param {EditQueue} queue */
export function saving({ failure, edits, saved }) {
  if (failure && edits.length) {
    const reason = `${failure} Your edits wait in this tab until they can be saved.`;
    return { state: "failed", text: "Not saved", reason };
  }
  if (failure) return { state: "failed", text: "Cannot save", reason: failure };
  if (edits.length) return { state: "busy", text: "Saving…" };
  return saved ? { state: "saved", text: "Saved" } : { state: "busy", text: "Opening…" };
}
