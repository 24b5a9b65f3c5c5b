// What each key does. A button names its key in `data-press`, and a few keys exist only as buttons.

import { clamp, element, reconcile } from "../common/dom.js";
import { IDLE, IDLE_ENDS, isStep, marksIn, NOT_MARKED, near } from "./scene.js";

/** @type {Record<string, (editor: Editor) => unknown>} */
const COMMANDS = {
  " ": ({ review, player }) => (review.isAtMoment ? review.play() : player.toggle()),
  ArrowLeft: (editor) => editor.goTo(editor.now - 1),
  ArrowRight: (editor) => editor.goTo(editor.now + 1),
  "Shift+ArrowLeft": (editor) => editor.goTo(editor.now - 0.1),
  "Shift+ArrowRight": (editor) => editor.goTo(editor.now + 0.1),
  ArrowUp: (editor) => jump(editor, -1),
  ArrowDown: (editor) => jump(editor, 1),
  ",": (editor) => nudge(editor, -0.1),
  ".": (editor) => nudge(editor, 0.1),
  m: (editor) => mark(editor, ""),
  b: (editor) => editor.change(editor.scene.split(editor.now)),
  i: (editor) => editor.review.takes(IDLE) || note(editor, editor.scene.isIdleAt(editor.now) ? IDLE_ENDS : IDLE),
  u: (editor) => note(editor, NOT_MARKED),
  0: (editor) => editor.review.takes(IDLE) || editor.change(editor.scene.idled(editor.now)),
  Enter: (editor) => editor.review.takes(editor.review.question?.shown) || typeName(editor),
  Delete: (editor) => editor.change(editor.scene.removed(editor.chosen)),
  z: (editor) => editor.review.takeBack() || editor.send({ action: "undo" }),
  "Shift+z": (editor) => editor.send({ action: "redo" }),
  f: (editor) => finish(editor, editor.trained),
  "Shift+f": (editor) => finish(editor, !editor.trained),
  agree: ({ review }) => review.answer(review.question?.shown),
  a: ({ review }) => review.answer(review.question?.others[0]),
  s: ({ review }) => review.answer(review.question?.others[1]),
  d: ({ review }) => review.answer(review.question?.others[2]),
  n: ({ review }) => review.skip(),
  clear: (editor) => editor.send({ action: "clear" }),
  "zoom in": ({ timeline }) => timeline.zoomBy(2),
  "zoom out": ({ timeline }) => timeline.zoomBy(0.5),
};

/**
 * A number from 1 up is the key of that name.
 * @param {Editor} editor
 * @param {string} key
 */
export function press(editor, key) {
  const name = editor.names[Number(key) - 1];
  if (name) editor.review.takes(name) || mark(editor, name);
  else COMMANDS[key]?.(editor);
}

/**
 * The key to `press`, or null if the event is not meant for the editor. One that is held down acts
 * once, unless it moves something, and is "" after that: it must not scroll the page.
 * @param {KeyboardEvent} event
 */
export function keyOf(event) {
  const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key?.replace("Backspace", "Delete");
  const typing = "input:not([type=checkbox]), textarea, select, [contenteditable], [role=dialog]";
  const taken = key === " " || key === "Enter" ? `${typing}, button, a, input, summary` : typing;
  const target = /** @type {Element} */ (event.composedPath()[0]);
  if (target.closest?.(taken) || event.altKey || event.defaultPrevented) return null;
  if ((event.ctrlKey || event.metaKey) && key !== "z") return null;
  if (!(key in COMMANDS || /^\d$/.test(key))) return null;
  if (event.repeat && !(key.startsWith("Arrow") || key === "," || key === ".")) return "";
  return event.shiftKey && `Shift+${key}` in COMMANDS ? `Shift+${key}` : key;
}

/**
 * Buttons that each press a key, and show it as `cap`.
 * @param {HTMLElement} parent
 * @param {KeyButton[]} buttons
 */
export function drawButtons(parent, buttons) {
  const create = () => element("button", {}, element("kbd"), element("span"));
  reconcile(parent, buttons, create, (button, { key, cap, words, colour, title = "" }) => {
    Object.assign(button.firstChild, { textContent: cap, hidden: !cap });
    button.lastChild.textContent = words;
    button.title = title;
    button.dataset.press = key;
    button.style.setProperty("--colour", colour);
  });
}

/** @type {(editor: Editor, direction: number) => void} */
function jump(editor, direction) {
  const { scene, now } = editor;
  const ahead = scene.handles.filter(({ time }) => (time - now) * direction > 0 && !near(time, now));
  if (ahead.length) editor.select(ahead.at(direction > 0 ? 0 : -1).key);
}

/** @type {(editor: Editor, seconds: number) => void} */
function nudge(editor, seconds) {
  const { scene, chosen } = editor;
  if (!scene.handle(chosen)) return;
  const time = clamp(scene.handle(chosen).time + seconds, ...scene.limits(chosen));
  editor.change(scene.moved(chosen, time));
  editor.seek(time);
}

/** @type {(editor: Editor, name: string) => void} */
function mark(editor, name) {
  const { scene, now } = editor;
  const there = scene.markAt(now);
  if (!there) editor.change(scene.marked(now, name, editor.parts.starts.checked));
  else if (name) editor.change(scene.renamed(there, name));
  else editor.select(there.key);
}

/** @type {(editor: Editor, name: string) => void} */
function note(editor, name) {
  editor.change(editor.scene.noted(editor.now, name));
}

/**
 * Of the chosen mark, or else of the step at the playhead, which gets a mark if it has none.
 * @param {Editor} editor
 */
function typeName(editor) {
  const { scene, now } = editor;
  const [chosen, step] = [scene.mark(editor.chosen), scene.stepAt(now)];
  if (!(chosen && isStep(chosen))) {
    if (!step) return;
    const [own] = marksIn(scene.pins, step);
    editor.change(own ? { chosen: own.key } : scene.marked(now, step.name));
  }
  editor.list.startTyping(editor.chosen);
}

/**
 * The pale steps of a trained model are kept. Those of an untrained one are only cuts where the
 * picture changes, so then the marks are the steps, and a later model finds their boundaries.
 * @type {(editor: Editor, withPale: boolean) => void}
 */
function finish(editor, withPale) {
  const keep = withPale ? "shown" : editor.trained ? "marks" : undefined;
  editor.send({ action: "finish", finished: !editor.sheet.finished, keep });
  editor.review.ask();
}
