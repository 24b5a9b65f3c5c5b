// The Theorem 1 playground. This side draws and edits; every verdict comes from Python.

import { partsOf } from "../common/dom.js";
import { Arrangement } from "./arrangement.js";
import { plane, toolbar } from "./plane.js";
import { axis, cards } from "./verdicts.js";

export default class Playground {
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
    if (this.arrangement?.service === data.service) return;
    this.arrangement = new Arrangement(this.host, data, () => this.draw());
    this.redraws = [toolbar, plane, axis, cards].map((setUp) => setUp(this.parts, this.arrangement));
    this.parts.playground.hidden = false;
    Object.assign(this.parts.note, { textContent: data.note ?? "", hidden: !data.note });
    this.draw();
  }

  draw() {
    const { checking, ranging } = this.arrangement;
    this.parts.playground.ariaBusy = String(checking.busy || ranging.busy);
    this.parts.error.textContent = checking.error || ranging.error;
    for (const redraw of this.redraws) redraw();
    // Browsers limit how often a page may change its address, so a drag does not.
    const { link } = this.arrangement.verdict;
    clearTimeout(this.resting);
    if (link !== undefined) this.resting = setTimeout(() => this.host.address({ drawn: link }), 200);
  }

  destroy() {
    clearTimeout(this.resting);
  }
}
