// A sensor's channels, under a timeline and on its axis. `__init__.py` makes the paths.

import { element, svg } from "./dom.js";

export class Curves {
  /**
   * @param {HTMLElement} box An empty element of class "curves", as wide as the time axis.
   * @param {HTMLSelectElement} chooser It is in a label, which is hidden if there is no sensor.
   * @param {(choice: number) => Promise<CurveLane[]>} ask
   */
  constructor(box, chooser, ask) {
    this.box = box;
    this.chooser = chooser;
    this.ask = ask;
    this.viewBox = "0 0 1 100";
    chooser.addEventListener("change", () => this.draw());
  }

  /**
   * Shows another recording, by the same channels if it has them.
   * @param {string[]} choices
   */
  open(choices) {
    const { chooser } = this;
    const earlier = chooser.value;
    chooser.replaceChildren(...choices.map((title) => element("option", { value: title }, title)));
    if (choices.includes(earlier)) chooser.value = earlier;
    this.box.hidden = chooser.parentElement.hidden = !choices.length;
    this.box.replaceChildren();
    if (choices.length) this.draw();
  }

  async draw() {
    const mine = this.ask(this.chooser.selectedIndex).catch((error) => [{ title: error.message, paths: [""] }]);
    this.request = mine;
    const lanes = await mine;
    if (mine === this.request) this.box.replaceChildren(...lanes.map((lane) => this.lane(lane)));
  }

  /** @param {CurveLane} lane */
  lane({ title, paths }) {
    const picture = svg("svg", { viewBox: this.viewBox, preserveAspectRatio: "none" });
    picture.append(...paths.map((d) => svg("path", { d })));
    return element("div", {}, picture, element("span", {}, title));
  }

  /**
   * Sets the seconds at the box's left and right edge.
   * @param {number} start
   * @param {number} end
   */
  span(start, end) {
    this.viewBox = `${start} -8 ${end - start} 116`;
    for (const picture of this.box.querySelectorAll("svg")) picture.setAttribute("viewBox", this.viewBox);
  }
}
