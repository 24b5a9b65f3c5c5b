// The marks that name no step, as in supfl_core/base/special_marks.py.

export const IDLE = "(idle)";
export const IDLE_ENDS = "(end of idle)";
export const NOT_MARKED = "(not marked)";

/** @param {{ name: string }} pin */
export function isStep({ name }) {
  return ![IDLE, IDLE_ENDS, NOT_MARKED].includes(name.toLowerCase());
}
