// The keyboard: one table drives both the shortcuts and their legend.

import { element } from "../common/dom.js";

export const OFFERED_KEYS = ["A", "S", "D"];

// `keys` maps `event.key` to a command of the editor and its argument.
/** @type {Shortcut[]} */
const SHORTCUTS = [
  { caps: ["Space"], does: "play", keys: { " ": ["play"] }, needsVideo: true },
  {
    caps: ["←", "→"],
    does: "seek (Shift: finely)",
    keys: { ArrowLeft: ["step", -1], ArrowRight: ["step", 1] },
    shifted: { ArrowLeft: ["step", -0.1], ArrowRight: ["step", 0.1] },
    repeats: true,
  },
  { caps: ["↑", "↓"], does: "previous, next", keys: { ArrowUp: ["jump", -1], ArrowDown: ["jump", 1] }, repeats: true },
  { caps: [",", "."], does: "nudge", keys: { ",": ["nudge", -0.1], ".": ["nudge", 0.1] }, repeats: true },
  { caps: ["Enter"], does: "name", keys: { Enter: ["name"] } },
  { caps: ["Del"], does: "delete, merge", keys: { Delete: ["remove"], Backspace: ["remove"] } },
  { caps: ["Z"], does: "undo (Shift: redo)", keys: { z: ["undo"] }, shifted: { z: ["redo"] } },
  { caps: ["F"], does: "finished", keys: { f: ["finish"] }, shifted: { f: ["finishOtherwise"] } },
  {
    caps: [],
    does: "shown on their buttons",
    keys: { m: ["add"], b: ["split"], i: ["idle"], u: ["until"], n: ["skip"] },
  },
  {
    caps: [],
    does: "the review's other names",
    keys: Object.fromEntries(OFFERED_KEYS.map((cap, i) => [cap.toLowerCase(), ["offered", i]])),
  },
];

/**
 * The command that a key press asks for, as [name, argument], if it is meant for the editor.
 * @param {KeyboardEvent} event
 * @returns {Command | null}
 */
export function commandFor(event) {
  const target = /** @type {Element} */ (event.composedPath()[0]);
  const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
  if (isTaken(target, key) || event.altKey || event.defaultPrevented) return null;
  if ((event.ctrlKey || event.metaKey) && key !== "z") return null;
  if (/^[0-9]$/.test(key)) return event.repeat ? null : ["useName", Number(key) - 1];
  const shortcut = SHORTCUTS.find(({ keys }) => Object.hasOwn(keys, key));
  if (!shortcut) return null;
  if (event.repeat && !shortcut.repeats) return ["hold"];
  return (event.shiftKey && shortcut.shifted?.[key]) || shortcut.keys[key];
}

/** @param {boolean} hasVideo */
export function legend(hasVideo) {
  return SHORTCUTS.filter(({ caps, needsVideo }) => caps.length && (hasVideo || !needsVideo)).map((shortcut) => {
    const caps = shortcut.caps.map((cap) => element("kbd", { textContent: cap }));
    return element("span", {}, ...caps, shortcut.does);
  });
}

/**
 * @param {Element} target
 * @param {string} key
 */
function isTaken(target, key) {
  const typing = "input:not([type=checkbox]), textarea, select, [contenteditable], [role=dialog]";
  const pressable = "button, a, input, summary";
  return target.closest?.(key === " " || key === "Enter" ? `${typing}, ${pressable}` : typing);
}
