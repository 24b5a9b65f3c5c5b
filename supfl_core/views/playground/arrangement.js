// What the user has arranged, and the library's latest verdict on it.
// An edit is drawn at once, and again when the verdict on it arrives.

import { clamp } from "./dom.js";
import { Refresher } from "../common/refresher.js";

const EDGE = 0.3;

export class Arrangement {
  constructor(host, data, redraw) {
    this.host = host;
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
    this.hovered = null; // A point's name.
    this.explained = null; // A condition's name.
    // The range of recovery takes many solves, and must not hold the verdict up.
    this.checking = new Refresher(async () => (this.verdict = await this.ask("check")), redraw);
    this.ranging = new Refresher(async () => (this.recovery = await this.ask("recovery")), redraw);
  }

  ask(question) {
    return this.host.call(this.service, question, { points: this.points, lam: this.lam });
  }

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

  // There must always be a representative.
  isLastStar(point) {
    return point.star && this.stars.length === 1;
  }

  show(changes) {
    Object.assign(this, changes);
    this.redraw();
  }

  move(point, x, y) {
    point.x = +clamp(x, EDGE, this.limits.width - EDGE).toFixed(3);
    point.y = +clamp(y, EDGE, this.limits.height - EDGE).toFixed(3);
    this.changed();
  }

  add(x, y) {
    if (!this.freeName) return;
    const point = { name: this.freeName, x, y, star: false };
    this.points.push(point);
    this.selected = point.name;
    this.move(point, x, y);
  }

  remove(point) {
    if (this.isLastStar(point)) return;
    this.points = this.points.filter((other) => other !== point);
    this.selected = this.hovered = null;
    this.changed();
  }

  toggleStar(point) {
    if (this.isLastStar(point)) return;
    point.star = !point.star;
    this.changed();
  }

  // Hand the cluster's star over to this point.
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
