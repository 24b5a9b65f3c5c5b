// One of the explorer's maps. It asks for its figure, then follows each frame's clusters.

import { element, percent, rounded } from "../common/dom.js";
import { SegmentMap } from "../common/map.js";
import { numbered } from "./labels.js";

const [FILLED, HOLLOW] = [0, 100];
const POLL_MS = 1500;

export class ClusterMap {
  /**
   * @param {Host} host
   * @param {HTMLElement} figure
   * @param {Ask} ask
   * @param {OnSegment} onPick
   */
  constructor(host, figure, ask, onPick) {
    this.figure = figure;
    this.ask = ask;
    this.space = figure.id;
    this.revision = 0;
    this.map = new SegmentMap(host, figure.querySelector(".map"), onPick);
  }

  /**
   * Stops following the earlier video or settings. A map with no title is hidden.
   * @param {string} title
   */
  reset(title) {
    this.title = title;
    this.frame = null;
    this.loaded = false;
    this.revision += 1;
    this.figure.hidden = !title;
  }

  /**
   * @param {string} colour
   * @param {boolean} umap
   * @returns {Promise<void>}
   */
  async load(colour, umap) {
    const revision = ++this.revision;
    if (!this.title) return;
    const reply = await this.ask("map", { space: this.space, colour, umap });
    if (revision !== this.revision) return;
    this.note = reply.waiting ? "PCA until UMAP is ready" : reply.projection;
    this.colour = colour;
    this.loaded = true;
    reply.figure.layout.uirevision = revision;
    this.map.chart.figure = reply.figure;
    this.map.first = reply.first;
    this.figure.dataset.projection = reply.projection;
    await this.redraw();
    while (reply.waiting && revision === this.revision) {
      await new Promise((wake) => setTimeout(wake, POLL_MS));
      if (revision !== this.revision) return;
      const ready = await this.ask("umap", { space: this.space });
      if (ready && revision === this.revision) return this.load(colour, umap);
    }
  }

  /**
   * @param {MapFrame} frame
   * @param {number} lam
   */
  show(frame, lam = frame.lam) {
    this.frame = frame;
    this.lam = lam;
    return this.redraw();
  }

  async redraw() {
    if (!this.loaded || !this.frame) return;
    const f1 = this.frame.scores.f1;
    const note = f1 === undefined ? this.note : `F1 ${percent(f1)} · ${this.note}`;
    const caption = this.figure.querySelector("figcaption");
    caption.title = `ADMM's clusters and their score, with margins for λ = ${rounded(this.lam)}`;
    caption.replaceChildren(element("b", {}, this.title), element("span", {}, note));
    await this.map.chart.patch(this.changes());
  }

  changes() {
    const { picks, tones, runs, distance, unit } = this.frame;
    const { x, y } = this.map.points;
    const cluster = runs.flatMap(([length, pick]) => Array(length).fill(pick));
    const sizes = picks.map(() => 0);
    for (const [length, pick] of runs) sizes[pick] += length;
    const margins = sizes.map((size) => this.lam / size);
    const customdata = cluster.map((pick, j) => [distance[j] * unit, margins[pick]]);
    /** @type {{ symbol: number[], color?: number[] }} */
    const marker = { symbol: customdata.map(([far, margin]) => (far <= margin ? FILLED : HOLLOW)) };
    if (this.colour === "cluster") marker.color = cluster.map((pick) => tones[pick]);
    const spokes = (/** @type {number[]} */ along) =>
      cluster.flatMap((pick, j) => [along[j], along[picks[pick]], null]);
    return {
      segments: { customdata, marker },
      spokes: { x: spokes(x), y: spokes(y) },
      picks: {
        x: picks.map((pick) => x[pick]),
        y: picks.map((pick) => y[pick]),
        customdata: picks,
        hovertext: margins.map((margin, i) => `Pick ${i + 1}<br>margin λ/|G| = ${rounded(margin)}`),
        ...numbered(picks.map((pick) => this.pixels(x[pick], y[pick]))),
        marker: { color: tones },
      },
    };
  }

  /**
   * About where a point lies, from the figure's ranges: it may not have been drawn yet.
   * @param {number} x
   * @param {number} y
   */
  pixels(x, y) {
    const { element, figure } = this.map.chart;
    const { xaxis, yaxis, height } = figure.layout;
    const span = (/** @type {{ range: number[] }} */ { range: [low, high] }) => high - low;
    return [(x / span(xaxis)) * element.clientWidth, (-y / span(yaxis)) * height];
  }

  destroy() {
    this.reset(null);
    this.map.destroy();
  }
}
