// The Theorem 1 playground. This side draws and edits; every verdict comes from Python.

import { axis } from "./axis.js";
import { Arrangement } from "./arrangement.js";
import { cards, key } from "./cards.js";
import { html } from "./dom.js";
import { plane, toolbar } from "./plane.js";

export default class Playground {
  constructor(root, host) {
    this.host = host;
    this.element = root.appendChild(html("div", { class: "playground" }));
  }

  update(data) {
    // A rerun of the page must not undo the user's edits. Another scene has another service.
    if (this.arrangement?.service === data.service) return;
    const arrangement = (this.arrangement = new Arrangement(this.host, data, () => this.draw()));
    this.views = [toolbar, plane, axis, cards].map((make) => make(arrangement));
    const [tools, drawing, slider, verdicts] = this.views.map((view) => view.element);
    this.trouble = html("p", { class: "error", role: "alert" });
    this.element.replaceChildren(this.trouble, html("div", { class: "stage" }, tools, drawing, key(), slider), verdicts);
    this.draw();
  }

  draw() {
    const { checking, ranging } = this.arrangement;
    this.element.setAttribute("aria-busy", checking.busy || ranging.busy);
    this.trouble.textContent = checking.error || ranging.error;
    for (const view of this.views) view.draw();
  }
}
