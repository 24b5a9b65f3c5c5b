import { Chart } from "../static/plotly.js";

export default class LiveChart {
  constructor(root) {
    this.chart = new Chart(root.appendChild(document.createElement("div")));
  }

  update(json) {
    const figure = JSON.parse(json);
    this.chart.element.style.height = `${figure.layout.height}px`;
    this.chart.draw(figure);
  }

  destroy() {
    this.chart.destroy();
  }
}
