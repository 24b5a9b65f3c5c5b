// During a drag, the timeline's changing rows are painted on a canvas in place of Plotly's:
// even its smallest redraw takes longer than a frame of the screen.

/** @typedef {(value: number) => number} Scale */

const DIAMOND = [1, 0, -1, 0].map((dx, i, cosines) => ({ dx, dy: cosines.at(i - 1) }));

/** @param {string} html */
const unescaped = (html) => new DOMParser().parseFromString(html, "text/html").body.textContent;

export class Preview {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Chart} chart
   */
  constructor(canvas, chart) {
    this.canvas = canvas;
    this.chart = chart;
    /** @type {TraceChanges | null} */
    this.changes = null;
  }

  /**
   * `changes` is as for `Chart.patch`. Null gives the rows back to Plotly.
   * @param {TraceChanges} changes
   */
  show(changes = this.changes) {
    const { canvas, chart } = this;
    this.changes = changes;
    canvas.hidden = !changes;
    chart.hide(Object.keys(changes ?? {}));
    const [x, y] = [chart.axis("x")?.toPixel, chart.axis("y")?.toPixel];
    if (!changes || !x) return;
    const context = this.blank();
    const traces = chart.patched(changes).filter((trace) => changes[trace.meta]);
    for (const type of Object.keys(PAINTERS)) {
      for (const trace of traces) if (trace.type === type) PAINTERS[type](context, /** @type {never} */ (trace), x, y);
    }
  }

  blank() {
    const [{ width, height, font }, { start, length }] = [this.chart.style, this.chart.axis("x")];
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.canvas.style.width = `${width}px`;
    const context = this.canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.rect(start, 0, length, height);
    context.clip();
    return Object.assign(context, { font: `12px ${font}`, textAlign: "center", textBaseline: "middle" });
  }
}

/**
 * By the type of trace, which decides its attributes.
 * @type {Record<string, (context: CanvasRenderingContext2D, trace: never, x: Scale, y: Scale) => void>}
 */
const PAINTERS = {
  heatmap(context, /** @type {HeatmapTrace} */ { x: edges, y: [top, bottom], z: [tones], colorscale }, x, y) {
    let first = 0;
    tones.forEach((tone, i) => {
      if (tone === tones[i + 1]) return;
      const [left, right] = [edges[first], edges[i + 1]].map((edge) => Math.round(x(edge)));
      context.fillStyle = colorscale[2 * tone][1];
      context.fillRect(left, y(top), right - left, y(bottom) - y(top));
      first = i + 1;
    });
  },

  bar(context, /** @type {BarTrace} */ { base, x: lengths, y0, width, marker, text, insidetextfont }, x, y) {
    const [top, bottom] = [y(y0 - width / 2), y(y0 + width / 2)];
    base.forEach((start, i) => {
      const [left, right] = [x(start), x(start + lengths[i])];
      context.beginPath();
      context.rect(left, top, right - left, bottom - top);
      fillAndOutline(context, marker.color[i], marker.line);
      const label = /&/.test(text[i]) ? unescaped(text[i]) : text[i];
      context.fillStyle = insidetextfont.color[i];
      if (context.measureText(label).width < right - left - 6) context.fillText(label, (left + right) / 2, y(y0));
    });
  },

  scatter(context, /** @type {ScatterTrace} */ { x: times, y0, marker }, x, y) {
    const reach = 0.65 * marker.size;
    for (const time of times) {
      context.beginPath();
      for (const { dx, dy } of DIAMOND) context.lineTo(x(time) + dx * reach, y(y0) + dy * reach);
      context.closePath();
      fillAndOutline(context, marker.color, marker.line);
    }
  },
};

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} colour
 * @param {Outline} line
 */
function fillAndOutline(context, colour, line) {
  Object.assign(context, { fillStyle: colour, strokeStyle: line.color, lineWidth: line.width });
  context.fill();
  context.stroke();
}
