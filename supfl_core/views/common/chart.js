// Draws figures from `supfl_core.plots`, as wide as their element and in its colour of text.

const CONFIG = { displayModeBar: false, doubleClick: "reset", showTips: false };

export class Chart {
  /**
   * @param {Host} host
   * @param {HTMLElement} element
   */
  constructor(host, element) {
    this.host = host;
    this.element = element;
    const refit = () => this.figure && JSON.stringify(this.fit()) !== this.fitted && this.draw(this.figure);
    // A change of theme has no event. It ends this transition, or out of sight, is noticed on return.
    element.style.transition = "color 1ms";
    element.ontransitionend = refit;
    this.observers = [new ResizeObserver(refit), new IntersectionObserver(refit)];
    for (const observer of this.observers) observer.observe(element);
  }

  fit() {
    return { width: this.element.clientWidth, font: { color: getComputedStyle(this.element).color } };
  }

  /** @param {Figure} figure */
  async draw(figure) {
    this.figure = figure;
    this.plotly = await this.host.plotly();
    if (this.figure !== figure || !this.element.clientWidth) return;
    this.fitted = JSON.stringify(this.fit());
    await this.plotly.react(this.element, figure.data, Object.assign(figure.layout, this.fit()), CONFIG);
  }

  destroy() {
    for (const observer of this.observers) observer.disconnect();
    this.figure = null;
    this.plotly?.purge(this.element);
  }
}
