/**
 * Shows one child per item and reuses children by key, so that a redraw ends no typing or drag.
 * @template {{ key: string }} Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {(key: string) => HTMLElement} create
 * @param {(child: HTMLElement, item: Item, i: number) => void} update
 */
export function reconcile(parent, items, create, update) {
  const wanted = new Set(items.map((item) => item.key));
  /** @type {Map<string, HTMLElement>} */
  const kept = new Map();
  for (const child of /** @type {HTMLElement[]} */ ([...parent.children])) {
    if (wanted.has(child.dataset.key)) kept.set(child.dataset.key, child);
    else child.remove();
  }
  items.forEach((item, i) => {
    const child = kept.get(item.key) ?? create(item.key);
    child.dataset.key = item.key;
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
    update(child, item, i);
  });
}

// `crypto.randomUUID` is missing on a page that is served to a class over plain HTTP.
export function randomKey() {
  const words = crypto.getRandomValues(new Uint32Array(2));
  return [...words].map((word) => word.toString(36)).join("");
}
