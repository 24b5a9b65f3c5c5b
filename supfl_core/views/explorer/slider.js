// A logarithmic slider over the λ path, with the number of picks written along it.

import { element, rounded } from "../common/dom.js";

export class Slider {
  // `onMove` gets λ and its piece during a drag; `onRest` gets λ when the hand lets go.
  constructor(root, { onMove, onRest }) {
    this.input = root.querySelector("#lam");
    this.output = root.querySelector("#lam-value");
    this.ticks = root.querySelector("#ticks");
    this.input.addEventListener("input", () => {
      const share = this.input.value / this.input.max;
      this.write(this.low * (this.high / this.low) ** share);
      onMove(this.lam, this.pieces.find((piece) => this.lam >= piece.low) ?? this.pieces.at(-1));
    });
    this.input.addEventListener("change", () => onRest(this.lam));
  }

  // `pieces` run from the highest λ to the lowest. Null disables the slider until they come.
  setPath(pieces) {
    this.pieces = pieces;
    this.input.disabled = !pieces;
    this.ticks.replaceChildren();
    if (!pieces) return;
    [this.low, this.high] = [pieces.at(-1).low, pieces[0].high];
    let last = Infinity;
    for (const piece of pieces) {
      const at = this.share(Math.sqrt(piece.low * piece.high));
      if (last - at < 0.055) continue;
      const label = element("span", {}, piece === pieces[0] ? `k = ${piece.k}` : `${piece.k}`);
      label.style.left = `${100 * at}%`;
      this.ticks.append(label);
      last = at;
    }
    this.set(this.lam);
  }

  set(lam) {
    this.write(lam);
    if (this.pieces) this.input.value = this.share(lam) * this.input.max;
  }

  share(lam) {
    return Math.log(Math.max(lam, this.low) / this.low) / Math.log(this.high / this.low);
  }

  write(lam) {
    this.lam = lam;
    this.output.textContent = rounded(lam);
    this.input.ariaValueText = rounded(lam);
    this.input.dataset.lam = lam;
  }
}
