// Draws figures from `supfl_core.plots`.
//
// Plotly has no public way to turn a value into a pixel, or to find a trace's nodes. This module
// alone reads its private fields. pyproject.toml bounds the version, and the browser tests check them.

const CONFIG = { displayModeBar: false, doubleClick: "reset", showTips: false };
const DIAMOND_REACH = 0.8; // From the centre to a corner, outline included, in a marker's size.

export class Chart {
  /**
   * `onDrawn` runs after each redraw, zoom and resize, to reposition anything laid over the chart.
   * @param {Host} host
   * @param {PlotElement} element
   * @param {{ onClick?: (point: ClickedPoint, mouse: MouseEvent) => void, onDrawn?: () => void }} listeners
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
      this.element.on("plotly_click", (event) => this.onClick?.(event.points[0], event.event));
      this.element.on("plotly_relayout", () => this.onDrawn?.());
    }
    this.onDrawn?.();
  }

  /**
   * Redraws with some traces changed. `changes` maps a trace's `meta` to its new attributes.
   * @param {TraceChanges} changes
   */
  patch(changes) {
    return this.draw({ data: this.patched(changes), layout: this.figure.layout });
  }

  /** @param {TraceChanges} changes */
  patched(changes) {
    return this.figure.data.map((trace) => {
      const change = changes[trace.meta];
      if (!change) return trace;
      const marker = change.marker ? { marker: { ...trace.marker, ...change.marker } } : {};
      return { ...trace, ...change, ...marker };
    });
  }

  /**
   * Where the axis "x" or "y" lies, in pixels. Null before the first drawing.
   * @param {AxisName} name
   */
  axis(name) {
    const axis = this.element._fullLayout?.[`${name}axis`];
    if (!axis) return null;
    const [start, length] = [axis._offset, axis._length];
    return {
      start,
      length,
      toPixel: (/** @type {number} */ value) => start + axis.d2p(value),
      toValue: (/** @type {number} */ at) => axis.p2d(at - start),
    };
  }

  /**
   * The pixel of a value on an axis, or null when it is out of view.
   * @param {AxisName} name
   * @param {number} value
   */
  pixel(name, value) {
    const axis = this.axis(name);
    const at = axis?.toPixel(value);
    return axis && at >= axis.start - 1 && at <= axis.start + axis.length + 1 ? at : null;
  }

  /**
   * The x value under a mouse event, or null when it is outside the plot.
   * @param {MouseEvent} event
   */
  xAt(event) {
    const [axis, at] = [this.axis("x"), event.clientX - this.element.getBoundingClientRect().left];
    return axis && at >= axis.start && at <= axis.start + axis.length ? axis.toValue(at) : null;
  }

  /**
   * The pick whose diamond is under a mouse event, or null. Plotly would name a small point near it.
   * @param {MouseEvent} event
   */
  pickAt(event) {
    const { left, top } = this.element.getBoundingClientRect();
    const [x, y] = [this.axis("x"), this.axis("y")];
    const hits = (x ? this.figure.data : [])
      .filter((trace) => trace.meta?.endsWith("picks"))
      .flatMap((trace) =>
        trace.x.map((value, index) => {
          const across = Math.abs(left + x.toPixel(value) - event.clientX);
          const down = Math.abs(top + y.toPixel(trace.y?.[index] ?? trace.y0) - event.clientY);
          return { trace, index, away: (across + down) / trace.marker.size };
        }),
      );
    return hits.filter(({ away }) => away <= DIAMOND_REACH).sort((a, b) => a.away - b.away)[0] ?? null;
  }

  // The size and the font that the figure was drawn with.
  get style() {
    const { width, height, font } = this.element._fullLayout;
    return { width, height, font: font.family };
  }

  /**
   * Hides the traces with these `meta`s, and shows the others, without a redraw.
   * @param {string[]} metas
   */
  hide(metas) {
    for (const node of /** @type {NodeListOf<TraceNode>} */ (this.element.querySelectorAll(".trace, .hm"))) {
      node.style.visibility = metas.includes(node.__data__?.[0].trace.meta) ? "hidden" : "";
    }
  }

  destroy() {
    for (const observer of this.observers) observer.disconnect();
    this.figure = null;
    this.plotly?.purge(this.element);
  }
}
