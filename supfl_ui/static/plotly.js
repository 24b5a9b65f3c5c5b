// Draws figures from `supfl_core.plots` inside a component, with the installed Plotly.

const CONFIG = { displayModeBar: false, doubleClick: "reset", showTips: false };
let loading;

export function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = "/supfl/plotly.min.js";
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => reject(new Error("Plotly could not be loaded."));
    document.head.append(script);
  });
  return loading;
}

export class Chart {
  // `onDrawn` runs after each redraw, zoom and resize, to reposition anything laid over the chart.
  constructor(element, { onClick, onDrawn } = {}) {
    Object.assign(this, { element, onClick, onDrawn });
    this.observer = new ResizeObserver(() => {
      const width = element.clientWidth;
      if (this.figure && width && width !== this.figure.layout.width) this.draw(this.figure);
    });
    this.observer.observe(element);
  }

  async draw(figure) {
    this.figure = figure;
    const Plotly = await loadPlotly();
    if (this.figure !== figure || !this.element.clientWidth) return;
    const color = getComputedStyle(this.element).color;
    Object.assign(figure.layout, { width: this.element.clientWidth, font: { color } });
    await Plotly.react(this.element, figure.data, figure.layout, CONFIG);
    if (!this.listening) {
      this.listening = true;
      this.element.on("plotly_click", (event) => this.onClick?.(event.points[0]));
      this.element.on("plotly_relayout", () => this.onDrawn?.());
    }
    this.onDrawn?.();
  }

  // Redraws with some traces changed. `changes` maps a trace's `meta` to its new attributes.
  patch(changes) {
    return this.draw({ data: this.patched(changes), layout: this.figure.layout });
  }

  patched(changes) {
    return this.figure.data.map((trace) => {
      const change = changes[trace.meta];
      if (!change) return trace;
      const marker = change.marker ? { marker: { ...trace.marker, ...change.marker } } : {};
      return { ...trace, ...change, ...marker };
    });
  }

  // The pixel of a value on the axis "x" or "y", or null when it is out of view.
  pixel(name, value) {
    const axis = this.element._fullLayout?.[`${name}axis`];
    const at = axis?.d2p(value);
    return at >= -1 && at <= axis._length + 1 ? axis._offset + at : null;
  }

  // The first pixel and the length of the axis "x" or "y".
  extent(name) {
    const axis = this.element._fullLayout[`${name}axis`];
    return [axis._offset, axis._length];
  }

  // The x value under a mouse event, or null when it is outside the plot.
  xAt(event) {
    const axis = this.element._fullLayout?.xaxis;
    const at = event.clientX - this.element.getBoundingClientRect().left - axis?._offset;
    return at >= 0 && at <= axis._length ? axis.p2d(at) : null;
  }

  destroy() {
    this.observer.disconnect();
    this.figure = null;
    window.Plotly?.purge(this.element);
  }
}
