// Draws figures from `supfl_core.plots`.
//
// Plotly has no public way to turn a value into a pixel. This module alone reads its private
// fields. pyproject.toml bounds the version, and the browser tests check them.

const CONFIG = { displayModeBar: false, doubleClick: "reset", showTips: false };

export class Chart {
  /**
   * `onDrawn` runs after each redraw, zoom and resize, to reposition anything laid over the chart.
   * @param {Host} host
   * @param {PlotElement} element
   * @param {{ onClick?: (point: ClickedPoint) => void, onDrawn?: () => void }} listeners
   */
  constructor(host, element, { onClick, onDrawn } = {}) {
    this.host = host;
    this.element = element;
    this.onClick = onClick;
    this.onDrawn = onDrawn;
    const refit = () => {
      const [width, { color }] = [element.clientWidth, getComputedStyle(element)];
      if (this.figure && width && (width !== this.figure.layout.width || color !== this.color)) this.draw(this.figure);
    };
    // A change of theme has no event. It ends this transition, or out of sight, is noticed on return.
    element.style.transition = "color 1ms";
    element.ontransitionend = refit;
    this.observers = [new ResizeObserver(refit), new IntersectionObserver(refit)];
    for (const observer of this.observers) observer.observe(element);
  }

  /** @param {Figure} figure */
  async draw(figure) {
    this.figure = figure;
    this.plotly = await this.host.plotly();
    if (this.figure !== figure || !this.element.clientWidth) return;
    const color = getComputedStyle(this.element).color;
    /** @type {string} */
    this.color = color;
    Object.assign(figure.layout, { width: this.element.clientWidth, font: { color } });
    await this.plotly.react(this.element, figure.data, figure.layout, CONFIG);
    if (!this.listening) {
      this.listening = true;
      this.element.on("plotly_click", (event) => this.onClick?.(event.points[0]));
      this.element.on("plotly_relayout", () => this.onDrawn?.());
    }
    this.onDrawn?.();
  }

  /**
   * The pixel of a value on an axis, or null when it is out of view or not drawn yet.
   * @param {AxisName} name
   * @param {number} value
   */
  pixel(name, value) {
    const axis = this.element._fullLayout?.[`${name}axis`];
    const at = axis?.d2p(value);
    return axis && at >= -1 && at <= axis._length + 1 ? axis._offset + at : null;
  }

  destroy() {
    for (const observer of this.observers) observer.disconnect();
    this.figure = null;
    this.plotly?.purge(this.element);
  }
}
