// During a drag, the timeline's changing rows are painted on a canvas in place of Plotly's:
// even its smallest redraw takes longer than a frame of the screen.

const unescaped = (html) => new DOMParser().parseFromString(html, "text/html").body.textContent;

export class Sketch {
  constructor(canvas, chart) {
    Object.assign(this, { canvas, chart, changes: null });
  }

  // `changes` is as for `Chart.patch`. Null gives the rows back to Plotly.
  show(changes = this.changes) {
    const { canvas, chart } = this;
    this.changes = changes;
    canvas.hidden = !changes;
    for (const node of chart.element.querySelectorAll(".trace, .hm")) {
      node.style.visibility = changes?.[node.__data__?.[0].trace.meta] ? "hidden" : "";
    }
    const layout = chart.element._fullLayout;
    if (!changes || !layout) return;
    const [x, y] = [layout.xaxis, layout.yaxis].map((axis) => (at) => axis._offset + axis.d2p(at));
    const pen = this.blank(layout);
    const traces = chart.patched(changes).filter((trace) => changes[trace.meta]);
    for (const type of Object.keys(PAINTERS)) {
      for (const trace of traces) if (trace.type === type) PAINTERS[type](pen, trace, x, y);
    }
  }

  blank({ width, height, font, xaxis }) {
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.canvas.style.width = `${width}px`;
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.rect(xaxis._offset, 0, xaxis._length, height);
    pen.clip();
    return Object.assign(pen, { font: `12px ${font.family}`, textAlign: "center", textBaseline: "middle" });
  }
}

const PAINTERS = {
  heatmap(pen, { x: edges, y: [top, bottom], z: [tones], colorscale }, x, y) {
    let first = 0;
    tones.forEach((tone, i) => {
      if (tone === tones[i + 1]) return;
      const [left, right] = [edges[first], edges[i + 1]].map((edge) => Math.round(x(edge)));
      pen.fillStyle = colorscale[2 * tone][1];
      pen.fillRect(left, y(top), right - left, y(bottom) - y(top));
      first = i + 1;
    });
  },

  bar(pen, { base, x: lengths, y0, width, marker, text, insidetextfont }, x, y) {
    const [top, bottom] = [y(y0 - width / 2), y(y0 + width / 2)];
    base.forEach((start, i) => {
      const [left, right] = [x(start), x(start + lengths[i])];
      pen.beginPath();
      pen.rect(left, top, right - left, bottom - top);
      fillAndOutline(pen, marker.color[i], marker.line);
      const label = /&/.test(text[i]) ? unescaped(text[i]) : text[i];
      pen.fillStyle = insidetextfont.color[i];
      if (pen.measureText(label).width < right - left - 6) pen.fillText(label, (left + right) / 2, y(y0));
    });
  },

  scatter(pen, { x: times, y0, marker }, x, y) {
    const reach = 0.65 * marker.size;
    for (const time of times) {
      pen.beginPath();
      for (const [dx, dy] of [[1, 0], [0, 1], [-1, 0], [0, -1]]) pen.lineTo(x(time) + dx * reach, y(y0) + dy * reach);
      pen.closePath();
      fillAndOutline(pen, marker.color, marker.line);
    }
  },
};

function fillAndOutline(pen, colour, line) {
  Object.assign(pen, { fillStyle: colour, strokeStyle: line.color, lineWidth: line.width });
  pen.fill();
  pen.stroke();
}
