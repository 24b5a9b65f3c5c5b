// A logarithmic slider over the λ path, with the number of picks written along it.

import { element, rounded } from "../common/dom.js";

export class Slider {
  /**
   * `onMove` gets λ and its piece during a drag; `onRest` gets λ when the hand lets go.
   * @param {Part} part
   * @param {{ onMove: (lam: number, piece: Piece) => void, onRest: (lam: number) => void }} listeners
   */
  constructor(part, { onMove, onRest }) {
    this.input = part("lam");
    this.output = part("lam-value");
    this.ticks = part("ticks");
    this.input.addEventListener("input", () => {
      const share = Number(this.input.value) / Number(this.input.max);
      this.write(this.low * (this.high / this.low) ** share);
      onMove(this.lam, this.pieces.find((piece) => this.lam >= piece.low) ?? this.pieces.at(-1));
    });
    this.input.addEventListener("change", () => onRest(this.lam));
  }

  /**
   * `pieces` run from the highest λ to the lowest. Null disables the slider until they come.
   * @param {Piece[] | null} pieces
   */
  setPath(pieces) {
    this.pieces = pieces;
    this.input.disabled = !pieces;
    this.ticks.replaceChildren();
    if (!pieces) return;
    this.low = pieces.at(-1).low;
    this.high = pieces[0].high;
    let last = Infinity;
    for (const piece of pieces) {
      const at = this.share(Math.sqrt(piece.low * piece.high));
      if (last - at < 0.055) continue;
      const label = element("span", {}, piece === pieces[0] ? `k = ${piece.k}` : `${piece.k}`);
      label.style.left = `${100 * at}%`;
      this.ticks.append(label);
      last = at;
    }
    this.set(this.lam, this.k);
  }

  /**
   * With no λ, the handle rests at the piece whose number of picks is nearest to `k`.
   * @param {number | null} lam
   * @param {number} [k]
   */
  set(lam, k) {
    this.write(lam);
    /** @type {number} */
    this.k = k;
    if (!this.pieces) return;
    const near = this.pieces.reduce((best, piece) => (Math.abs(piece.k - k) < Math.abs(best.k - k) ? piece : best));
    this.input.value = String(this.share(lam ?? Math.sqrt(near.low * near.high)) * Number(this.input.max));
  }

  /** @param {number} lam */
  share(lam) {
    return Math.log(Math.max(lam, this.low) / this.low) / Math.log(this.high / this.low);
  }

  /** @param {number | null} lam */
  write(lam) {
    this.lam = lam;
    this.output.textContent = this.input.ariaValueText = lam === null ? "none" : rounded(lam);
    this.input.dataset.lam = String(lam ?? "");
    this.input.className = lam === null ? "unused" : "";
  }
}
