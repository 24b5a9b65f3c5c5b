// What the user has arranged, and the library's latest verdict on it.
// An edit is drawn at once, and again when the verdict on it arrives.

import { clamp } from "../common/dom.js";

const EDGE = 0.3;

// Keeps one question to Python in flight. Edits made meanwhile are asked about together once it is
// answered, so a fast drag never builds a queue.
class Refresher {
  /**
   * @param {() => Promise<unknown>} ask
   * @param {() => void} onSettled
   */
  constructor(ask, onSettled) {
    this.ask = ask;
    this.onSettled = onSettled;
    this.busy = false;
    this.due = false;
    this.error = "";
  }

  async refresh() {
    this.due = true;
    if (this.busy) return;
    this.busy = true;
    while (this.due) {
      this.due = false;
      this.error = await this.ask().then(
        () => "",
        (error) => error.message,
      );
      this.busy = this.due;
      this.onSettled();
    }
  }
}

export class Arrangement {
  /**
   * @param {Host} host
   * @param {PlaygroundData} data
   * @param {() => void} redraw
   */
  constructor(host, data, redraw) {
    this.redraw = redraw;
    this.service = data.service;
    this.limits = data.limits;
    this.start = data.start;
    this.points = data.arrangement.points;
    this.lam = data.arrangement.lam;
    this.verdict = data.verdict;
    this.recovery = data.recovery;
    this.aboutConditions = data.aboutConditions;
    this.selected = data.focus;
    /** @type {string | null} A point's name. */
    this.hovered = null;
    /** @type {string | null} A condition's name. */
    this.explained = null;
    /** @type {Ask} */
    const ask = (name) => host.call(this.service, name, { points: this.points, lam: this.lam });
    // The range of recovery takes many solves, and must not hold the verdict up.
    this.checking = new Refresher(async () => (this.verdict = await ask("check")), redraw);
    this.ranging = new Refresher(async () => (this.recovery = await ask("recovery")), redraw);
  }

  /** @param {string} name */
  point(name) {
    return this.points.find((point) => point.name === name);
  }

  get stars() {
    return this.points.filter((point) => point.star);
  }

  get freeName() {
    return [...this.limits.names].find((name) => !this.point(name));
  }

  get edited() {
    return JSON.stringify([this.points, this.lam]) !== JSON.stringify([this.start.points, this.start.lam]);
  }

  /**
   * There must always be a representative.
   * @param {Point} point
   */
  isLastStar(point) {
    return point.star && this.stars.length === 1;
  }

  /** @param {{ selected?: string | null, hovered?: string | null, explained?: string | null }} changes */
  show(changes) {
    Object.assign(this, changes);
    this.redraw();
  }

  /**
   * @param {Point} point
   * @param {number} x
   * @param {number} y
   */
  move(point, x, y) {
    point.x = +clamp(x, EDGE, this.limits.width - EDGE).toFixed(3);
    point.y = +clamp(y, EDGE, this.limits.height - EDGE).toFixed(3);
    this.changed();
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  add(x, y) {
    if (!this.freeName) return;
    const point = { name: this.freeName, x, y, star: false };
    this.points.push(point);
    this.selected = point.name;
    this.move(point, x, y);
  }

  /** @param {Point} point */
  remove(point) {
    if (this.isLastStar(point)) return;
    this.points = this.points.filter((other) => other !== point);
    this.selected = this.hovered = null;
    this.changed();
  }

  /** @param {Point} point */
  toggleStar(point) {
    if (this.isLastStar(point)) return;
    point.star = !point.star;
    this.changed();
  }

  /**
   * Hand the cluster's star over to this point.
   * @param {Point} point
   */
  takeStar(point) {
    const owner = this.point(this.verdict.owners[point.name]);
    if (owner) owner.star = false;
    point.star = true;
    this.changed();
  }

  reset() {
    this.selected = null;
    this.points = structuredClone(this.start.points);
    this.lam = this.start.lam;
    this.changed();
  }

  /** @param {number} lam */
  setLam(lam) {
    this.lam = lam;
    this.checking.refresh();
    this.redraw();
  }

  changed() {
    this.checking.refresh();
    this.ranging.refresh();
    this.redraw();
  }
}
