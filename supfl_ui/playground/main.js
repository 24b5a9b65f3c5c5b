// The Theorem 1 playground. This side draws and edits; every verdict comes from Python.

import { axis } from "./axis.js";
import { Board } from "./board.js";
import { cards, key } from "./cards.js";
import { html } from "./dom.js";
import { plane, toolbar } from "./plane.js";

export default class Playground {
  constructor(root) {
    this.element = root.appendChild(html("div", { class: "playground" }));
  }

  update(data) {
    // A rerun of the page must not undo the visitor's edits. Another scene has another service.
    if (this.board?.service === data.service) return;
    const board = (this.board = new Board(data, () => this.draw()));
    this.views = [toolbar, plane, axis, cards].map((make) => make(board));
    const [tools, drawing, slider, verdicts] = this.views.map((view) => view.element);
    this.trouble = html("p", { class: "error", role: "alert" });
    this.element.replaceChildren(this.trouble, html("div", { class: "stage" }, tools, drawing, key(), slider), verdicts);
    this.draw();
  }

  draw() {
    const { checking, ranging } = this.board;
    this.element.setAttribute("aria-busy", checking.busy || ranging.busy);
    this.trouble.textContent = checking.error || ranging.error;
    for (const view of this.views) view.draw();
  }
}
