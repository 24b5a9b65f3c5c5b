// A figure that is redrawn in place as its data grows, without blinking. Its layout must have a height.

import { Chart } from "../common/chart.js";

export default class LiveChart {
  /**
   * @param {ShadowRoot} root
   * @param {Host} host
   */
  constructor(root, host) {
    this.chart = new Chart(host, root.appendChild(document.createElement("div")));
  }

  /** @param {string} json */
  update(json) {
    const figure = JSON.parse(json);
    this.chart.element.style.height = `${figure.layout.height}px`;
    this.chart.draw(figure);
  }

  destroy() {
    this.chart.destroy();
  }
}
