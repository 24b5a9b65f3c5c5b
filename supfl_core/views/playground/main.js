// The Theorem 1 playground. This side draws and edits, and every verdict comes from Python. An edit
// is drawn at once, and again when the verdict on it arrives.

import { clamp, element, partsOf } from "../common/dom.js";
import { plane } from "./plane.js";

const EDGE = 0.3;

export default class Playground {
  /** @type {Record<"selected" | "hovered" | "explained", string | null>} Two points and a condition, by name. */
  looking = { selected: null, hovered: null, explained: null };
  /** The calls that an edit has made necessary, and those that are being worked off. */
  due = new Set();
  busy = new Set();
  error = "";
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
  }

  /** @param {PlaygroundData} data */
  update(data) {
    // A rerun of the page must not undo the user's edits. Another scene has another service.
    if (data.service === this.data?.service && data.revision === this.data.revision) return;
    /** @type {PlaygroundData} */
    this.data = data;
    this.points = data.arrangement.points;
    this.lam = data.arrangement.lam;
    this.replies = data.replies;
    this.look({ selected: data.focus, hovered: null });
  }

  draw() {
    const { parts } = this;
    Object.assign(parts.playground, { hidden: false, ariaBusy: String(this.busy.size > 0) });
    parts.note.textContent = this.data.note ?? "";
    parts.error.textContent = this.error;
    this.redraws ??= [toolbar, plane, axis, cards].map((panel) => panel(parts, this, this.data.limits));
    for (const redraw of this.redraws) redraw();
    // Browsers limit how often a page may change its address, so a drag does not.
    clearTimeout(this.resting);
    this.resting = setTimeout(() => this.host.address({ drawn: this.replies.check.link }), 200);
  }

  destroy() {
    clearTimeout(this.resting);
  }

  /** @param {string} name */
  point(name) {
    return this.points.find((point) => point.name === name);
  }

  /** Those of the latest verdict, less the points and the stars that have gone since. */
  get clusters() {
    const all = this.replies.check.clusters.map(({ star, members, colour }) => ({
      star: this.point(star),
      members: members.map((name) => this.point(name)).filter(Boolean),
      colour,
      size: members.length,
      margin: this.lam / members.length,
    }));
    return all.filter(({ star }) => star?.star);
  }

  /** @param {Point} point */
  clusterOf(point) {
    return this.clusters.find(({ members }) => members.includes(point));
  }

  get freeName() {
    return [...this.data.limits.names].find((name) => !this.point(name));
  }

  get edited() {
    return JSON.stringify({ points: this.points, lam: this.lam }) !== JSON.stringify(this.data.start);
  }

  /** @param {Point} point There must always be a representative. */
  isLastStar(point) {
    return point.star && !this.points.some((other) => other.star && other !== point);
  }

  /** @param {Partial<Playground["looking"]>} changes */
  look(changes) {
    Object.assign(this.looking, changes);
    this.draw();
  }

  /** @type {(point: Point, to: Position) => void} */
  move(point, { x, y }) {
    point.x = +clamp(x, EDGE, this.data.limits.width - EDGE).toFixed(3);
    point.y = +clamp(y, EDGE, this.data.limits.height - EDGE).toFixed(3);
    this.changed();
  }

  /** @param {Position} at */
  add(at) {
    if (!this.freeName) return;
    this.looking.selected = this.freeName;
    this.points.push({ name: this.freeName, ...at, star: false });
    this.move(this.points.at(-1), at);
  }

  /** @param {Point} point */
  remove(point) {
    if (this.isLastStar(point)) return;
    this.points = this.points.filter((other) => other !== point);
    this.looking.selected = this.looking.hovered = null;
    this.changed();
  }

  /** @param {Point} point */
  toggleStar(point) {
    if (this.isLastStar(point)) return;
    point.star = !point.star;
    this.changed();
  }

  /** @param {Point} point It gets its cluster's star. */
  takeStar(point) {
    const cluster = this.clusterOf(point);
    if (cluster) cluster.star.star = false;
    this.toggleStar(point);
  }

  reset() {
    Object.assign(this, structuredClone(this.data.start));
    this.looking.selected = null;
    this.changed();
  }

  /** @param {("check" | "recovery")[]} calls The range of recovery takes many solves, so the verdict does not wait. */
  changed(calls = ["check", "recovery"]) {
    for (const name of calls) this.ask(name);
    this.draw();
  }

  /**
   * Keeps one call of a name in flight. Edits made meanwhile are asked about together once it is
   * answered, so a fast drag never builds a queue.
   * @param {"check" | "recovery"} name
   */
  async ask(name) {
    this.due.add(name);
    if (this.busy.has(name)) return;
    this.busy.add(name);
    while (this.due.delete(name)) {
      const { replies, points, lam } = this;
      const drawn = [lam, ...points.map(({ name, star, x, y }) => `${name}${star ? "*" : ""}${x}x${y}`)].join("_");
      try {
        Object.assign(replies, { [name]: await this.host.call(this.data.service, name, { drawn }) });
        this.error = "";
      } catch (error) {
        this.error = /** @type {Error} */ (error).message;
      }
      if (!this.due.has(name)) this.busy.delete(name);
      this.draw();
    }
  }
}

/** @type {Panel} */
function toolbar({ hint, take, toggle, remove, add, reset }, playground, { width, height }) {
  const selected = () => playground.point(playground.looking.selected);
  take.onclick = () => playground.takeStar(selected());
  toggle.onclick = () => playground.toggleStar(selected());
  remove.onclick = () => playground.remove(selected());
  reset.onclick = () => playground.reset();
  // At the grid crossing in the middle of the plane that is farthest from every point.
  add.onclick = () => {
    let best = { room: -1, at: { x: 0, y: 0 } };
    for (let x = 3; x <= width - 3; x++) {
      for (let y = 2; y <= height - 2; y++) {
        const room = Math.min(...playground.points.map((point) => Math.hypot(point.x - x, point.y - y)));
        if (room > best.room) best = { room, at: { x, y } };
      }
    }
    playground.add(best.at);
  };
  return () => {
    const point = selected();
    hint.textContent = point ? `Point ${point.name}` : "Drag a point, or click one to change it.";
    toggle.textContent = point?.star ? "Take its star away" : "Add a star here";
    toggle.hidden = remove.hidden = !point;
    take.hidden = !point || point.star;
    toggle.disabled = remove.disabled = Boolean(point) && playground.isLastStar(point);
    add.disabled = !playground.freeName;
    reset.disabled = !playground.edited;
  };
}

/** @type {Panel} The slider, and two bands on its axis: what the theorem promises, and what ADMM does. */
function axis(parts, playground, { lam: top }) {
  const percent = (/** @type {number} */ lam) => clamp((100 * lam) / top, 0, 100);
  const { slider, cursor } = parts;
  slider.max = String(top);
  slider.oninput = () => {
    playground.lam = slider.valueAsNumber;
    playground.changed(["check"]);
  };
  parts.ticks.append(...Array.from({ length: top / 5 + 1 }, (_, i) => element("span", {}, `${5 * i}`)));
  return () => {
    const { check, recovery } = playground.replies;
    slider.valueAsNumber = playground.lam;
    parts.lam.textContent = `λ = ${playground.lam.toFixed(1)}`;
    cursor.style.left = `${percent(playground.lam)}%`;
    for (const [name, { ends, text }] of Object.entries({ window: check.window, recovery })) {
      const [left, right] = ends?.map((end) => percent(end ?? top)) ?? [0, 0];
      const where = right < 85 ? "after" : left > 15 ? "before" : "inside";
      parts[name].replaceChildren(element("span", { className: where }, text));
      parts[name].style.cssText = `left: ${left}%; width: ${right - left}%`;
    }
  };
}

/** @type {Panel} The outcome, and below it a card for each condition. */
function cards(parts, playground) {
  const nodes = playground.replies.check.conditions.map(({ name }) => {
    const node = parts.cards.appendChild(element("div", { tabIndex: 0 }));
    node.dataset.condition = name;
    node.onpointerenter = node.onfocus = () => playground.look({ explained: name });
    node.onpointerleave = node.onblur = () => playground.look({ explained: null });
    return node;
  });
  /** @type {(term: [string, string]) => HTMLElement} A number above what it measures, or a sign between two. */
  const term = ([value, meaning]) => element("span", {}, element("b", {}, value), element("small", {}, meaning));
  /** @type {Verdict | null} */
  let drawn = null;
  return () => {
    if (drawn === playground.replies.check) return;
    drawn = playground.replies.check;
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
