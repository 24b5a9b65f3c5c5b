// The Theorem 1 playground. This side draws and edits; every verdict comes from Python.

import { clamp, element, partsOf } from "../common/dom.js";
import { Arrangement } from "./arrangement.js";
import { plane } from "./plane.js";

export default class Playground {
  /** @type {(() => void)[]} */
  redraws;

  /**
   * @param {ShadowRoot} root
   * @param {Host} host
   */
  constructor(root, host) {
    this.host = host;
    /** @type {PlaygroundParts} */
    this.parts = partsOf(root);
    this.arrangement = new Arrangement(host, () => this.draw());
  }

  /** @param {PlaygroundData} data */
  update(data) {
    // A rerun of the page must not undo the user's edits. Another scene has another service.
    const { service, revision } = this.arrangement.data ?? {};
    if (service === data.service && revision === data.revision) return;
    this.parts.playground.hidden = false;
    Object.assign(this.parts.note, { textContent: data.note ?? "", hidden: !data.note });
    this.arrangement.open(data);
  }

  draw() {
    const { parts, arrangement } = this;
    parts.playground.ariaBusy = String(arrangement.busy.size > 0);
    parts.error.textContent = arrangement.error;
    this.redraws ??= [toolbar, plane, axis, cards].map((panel) => panel(parts, arrangement, arrangement.data.limits));
    for (const redraw of this.redraws) redraw();
    // Browsers limit how often a page may change its address, so a drag does not.
    clearTimeout(this.resting);
    this.resting = setTimeout(() => this.host.address({ drawn: arrangement.replies.check.link }), 200);
  }

  destroy() {
    clearTimeout(this.resting);
  }
}

/** @type {Panel} */
function toolbar({ hint, take, toggle, remove, add, reset }, arrangement, { width, height }) {
  const selected = () => arrangement.point(arrangement.looking.selected);
  take.onclick = () => arrangement.takeStar(selected());
  toggle.onclick = () => arrangement.toggleStar(selected());
  remove.onclick = () => arrangement.remove(selected());
  reset.onclick = () => arrangement.reset();
  // At the grid crossing in the middle of the plane that is farthest from every point.
  add.onclick = () => {
    let best = { room: -1, at: { x: 0, y: 0 } };
    for (let x = 3; x <= width - 3; x++) {
      for (let y = 2; y <= height - 2; y++) {
        const room = Math.min(...arrangement.points.map((point) => Math.hypot(point.x - x, point.y - y)));
        if (room > best.room) best = { room, at: { x, y } };
      }
    }
    arrangement.add(best.at);
  };
  return () => {
    const point = selected();
    hint.textContent = point ? `Point ${point.name}` : "Drag a point, or click one to change it.";
    toggle.textContent = point?.star ? "Take its star away" : "Add a star here";
    toggle.hidden = remove.hidden = !point;
    take.hidden = !point || point.star;
    toggle.disabled = remove.disabled = Boolean(point) && arrangement.isLastStar(point);
    add.disabled = !arrangement.freeName;
    reset.disabled = !arrangement.edited;
  };
}

/** @type {Panel} The slider, and two bands on its axis: what the theorem promises, and what ADMM does. */
function axis(parts, arrangement, { lam: top }) {
  const percent = (/** @type {number} */ lam) => clamp((100 * lam) / top, 0, 100);
  const { slider, cursor } = parts;
  slider.max = String(top);
  slider.oninput = () => {
    arrangement.lam = slider.valueAsNumber;
    arrangement.changed(["check"]);
  };
  parts.ticks.append(...Array.from({ length: top / 5 + 1 }, (_, i) => element("span", {}, `${5 * i}`)));
  return () => {
    const { check, recovery } = arrangement.replies;
    slider.valueAsNumber = arrangement.lam;
    parts.lam.textContent = `λ = ${arrangement.lam.toFixed(1)}`;
    cursor.style.left = `${percent(arrangement.lam)}%`;
    for (const [name, { ends, text }] of Object.entries({ window: check.window, recovery })) {
      const [left, right] = ends?.map((end) => percent(end ?? top)) ?? [0, 0];
      const where = right < 85 ? "after" : left > 15 ? "before" : "inside";
      parts[name].replaceChildren(element("span", { className: where }, text));
      parts[name].style.cssText = `left: ${left}%; width: ${right - left}%`;
    }
  };
}

/** @type {Panel} The outcome, and below it a card for each condition. */
function cards(parts, arrangement) {
  const nodes = arrangement.replies.check.conditions.map(({ name }) => {
    const node = parts.cards.appendChild(element("div", { tabIndex: 0 }));
    node.dataset.condition = name;
    node.onpointerenter = node.onfocus = () => arrangement.look({ explained: name });
    node.onpointerleave = node.onblur = () => arrangement.look({ explained: null });
    return node;
  });
  /** @type {(term: [string, string]) => HTMLElement} A number above what it measures, or a sign between two. */
  const term = ([value, meaning]) => element("span", {}, element("b", {}, value), element("small", {}, meaning));
  /** @type {Verdict | null} */
  let drawn = null;
  return () => {
    if (drawn === arrangement.replies.check) return;
    drawn = arrangement.replies.check;
    drawn.conditions.forEach(({ holds, title, demand, terms, finding }, i) => {
      const state = element("span", { className: "state" }, holds ? "✓ holds" : "✕ broken");
      nodes[i].className = `card ${holds ? "holds" : "broken"}`;
      nodes[i].replaceChildren(
        element("header", {}, element("b", {}, title), state),
        element("p", {}, demand),
        element("div", { className: "terms" }, ...terms.map(term)),
        element("p", { className: "finding" }, finding),
      );
    });
    const { kind, title, text, costs } = drawn.outcome;
    parts.outcome.className = `card outcome ${kind}`;
    parts.title.textContent = title;
    parts.text.textContent = text;
    parts.costs.replaceChildren(...costs.map((row) => element("tr", {}, ...row.map((x) => element("td", {}, x)))));
  };
}
