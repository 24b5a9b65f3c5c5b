// The explorer's words and numbers: scores, the strip of picks, the table of clusters.

import { element, percent, rounded } from "../common/dom.js";
import { timestamp } from "../common/time.js";

/**
 * @param {Scene} scene
 * @param {number} row
 */
export const rowName = (scene, row) => `Row ${row}${scene.labels ? ` · ${scene.labels[row]}` : ""}`;

export class Readout {
  /**
   * @param {Part} part
   * @param {Ask} ask
   * @param {OnSegment} onPick
   */
  constructor(part, ask, onPick) {
    this.ask = ask;
    this.onPick = onPick;
    this.part = part;
  }

  /** @param {Scene} scene */
  open(scene) {
    this.scene = scene;
    /** @type {Record<number, string>} */
    this.images = {};
    this.part("warnings").replaceChildren(...scene.warnings.map((text) => element("p", { role: "alert" }, text)));
    this.part("picks").replaceChildren();
  }

  /**
   * @param {string} message
   * @param {boolean} failed
   */
  say(message, failed = false) {
    Object.assign(this.part("status"), { textContent: message, className: failed ? "error" : "" });
  }

  /** @param {Frame} frame */
  scores(frame) {
    const tiles = Object.entries(frame.scores)
      .filter(([name]) => name in this.scene.scoreTitles)
      .map(([name, value]) => element("div", {}, this.scene.scoreTitles[name], element("b", {}, percent(value))));
    this.part("scores").replaceChildren(...tiles);
    const ownLam =
      !frame.map || (this.scene.lead === "admm" && this.part("lam").dataset.lam)
        ? ""
        : `, with margins for λ = ${rounded(frame.map.lam)}`;
    this.part("admm-lam").textContent = ownLam;
    let words = frame.missed.length
      ? `Missed: ${frame.missed.join(", ")}`
      : `Every ${this.scene.inTime ? "step" : "label"} has a pick.`;
    if (!this.scene.labels)
      words = tiles.length ? "" : `${this.scene.inTime ? "This video has" : "There are"} no labels to score against.`;
    Object.assign(this.part("missed"), { textContent: words, title: words });
  }

  /** @param {Frame} frame */
  async picks(frame) {
    const { scene, images } = this;
    this.latest = frame;
    if (!scene.hasVideo) return;
    // The service sends only so many pictures at a time.
    const missing = () => frame.picks.filter((pick) => !images[pick]);
    while (missing().length) {
      Object.assign(images, await this.ask("thumbnails", { segments: missing() }));
      if (frame !== this.latest) return;
    }
    const cards = frame.picks.map((pick, i) => {
      const image = element("img", { alt: "", src: images[pick] });
      image.style.borderColor = frame.colours[i];
      const [name, sure] = frame.cards[i];
      const words = scene.inTime ? `${timestamp(scene.centres[pick])} ${name}` : rowName(scene, pick);
      const caption = [
        element("div", { title: words }, words),
        element("div", { className: "faint", hidden: !sure }, sure),
      ];
      return element("button", { onclick: () => this.onPick(pick) }, image, ...caption);
    });
    this.part("picks").replaceChildren(...cards);
  }

  /** @param {Details} details */
  details({ verdict, clusters }) {
    this.part("verdict").textContent = verdict;
    const rows = clusters.map((cluster, i) => {
      const swatch = element("span", { className: "swatch" });
      swatch.style.background = cluster.colour;
      const { size, margin, radius, inside } = cluster;
      const numbers = [`${size}`, rounded(margin), rounded(radius), percent(inside)];
      return element(
        "tr",
        { onclick: () => this.onPick(cluster.segment) },
        element("td", {}, swatch, element("b", {}, `${i + 1}`), ` · ${cluster.title}`),
        ...numbers.map((text) => element("td", {}, text)),
      );
    });
    this.part("clusters").replaceChildren(...rows);
  }
}
