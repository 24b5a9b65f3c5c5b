// The editor's words, which follow its mode and state.

/** @param {Editor} editor */
export function wording({ chapters, data, sheet, suggested, prediction, modelFailure }) {
  const n = sheet.pins.length;
  const count = (/** @type {string} */ noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
  if (chapters) {
    return {
      count: n ? count("chapter") : "Chapters",
      add: "Split here",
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
  const where = data.marks_at === "start" ? "as each step starts" : "once during each step";
  const how = data.source ? "Play the video and press M" : "Click the timeline and press M";
  const byName = data.names.length ? " A name's number key marks and names at once." : "";
  return {
    count: count("mark"),
    add: "Mark here",
    clear: "Delete all",
    finish: "Finished: every step is marked",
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
