// Drawing lists of elements in place, so that a redraw ends no typing, drag or click.

import { element } from "../common/dom.js";

/**
 * Shows one child per item, and reuses children by key.
 * @template {{ key: string }} Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} create
 * @param {(child: HTMLElement, item: Item) => void} update
 */
export function reconcile(parent, items, create, update) {
  const children = /** @type {HTMLElement[]} */ ([...parent.children]);
  const [old, wanted] = [new Map(children.map((x) => [x.dataset.key, x])), new Set(items.map((item) => item.key))];
  for (const child of children) if (!wanted.has(child.dataset.key)) child.remove();
  for (const [i, item] of items.entries()) {
    const child = old.get(item.key) ?? create(item);
    child.dataset.key = item.key;
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
    update(child, item);
  }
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
