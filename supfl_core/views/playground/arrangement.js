// What the user has arranged, and the library's latest verdict on it.
// An edit is drawn at once, and again when the verdict on it arrives.

import { clamp } from "../common/dom.js";

const EDGE = 0.3;

export class Arrangement {
  /** @type {Record<"selected" | "hovered" | "explained", string | null>} Two points and a condition, by name. */
  looking = { selected: null, hovered: null, explained: null };
  /** The calls that an edit has made necessary, and those that are being worked off. */
  due = new Set();
  busy = new Set();
  error = "";

  /**
   * @param {Host} host
   * @param {() => void} redraw
   */
  constructor(host, redraw) {
    this.host = host;
    this.redraw = redraw;
  }

  /** @param {PlaygroundData} data */
  open(data) {
    this.data = data;
    this.points = data.arrangement.points;
    this.lam = data.arrangement.lam;
    this.replies = data.replies;
    this.look({ selected: data.focus, hovered: null });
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

  /** @param {Partial<Arrangement["looking"]>} changes */
  look(changes) {
    Object.assign(this.looking, changes);
    this.redraw();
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
    this.redraw();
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
      this.redraw();
    }
  }
}
