/**
 * Makes an element. Children that are strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * The same for a part of a drawing.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children.filter(Boolean));
  return made;
}

/** @type {(fraction: number, decimals?: number) => string} */
export const percent = (fraction, decimals = 0) => `${(100 * fraction).toFixed(decimals)}%`;
/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
/**
 * @param {number} value
 * @param {number} digits
 */
export const rounded = (value, digits = 3) => String(Number(value.toPrecision(digits)));

/**
 * A view's elements, by their ids.
 * @template Parts
 * @param {ShadowRoot} root
 * @returns {Parts}
 */
export function partsOf(root) {
  return /** @type {Parts} */ (Object.fromEntries([...root.querySelectorAll("[id]")].map((part) => [part.id, part])));
}

/**
 * Shows one child per item, and reuses children by key, so that a redraw ends no typing, drag or click.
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
