// A logarithmic slider over the λ path, with the number of picks written along it. The path's
// pieces run from the highest λ to the lowest.

import { element, rounded } from "../common/dom.js";

/** @type {(pieces: Piece[], lam: number) => number} How far along the slider a λ lies. */
const shareOf = (pieces, lam) => Math.log(lam / pieces.at(-1).low) / Math.log(pieces[0].high / pieces.at(-1).low);
const middle = (/** @type {Piece} */ { low, high }) => Math.sqrt(low * high);

/** @type {(input: HTMLInputElement, pieces: Piece[]) => [lam: number, piece: Piece]} Where the handle is. */
export function readSlider(input, pieces) {
  const { low } = pieces.at(-1);
  const lam = low * (pieces[0].high / low) ** (Number(input.value) / Number(input.max));
  return [lam, pieces.find((piece) => lam >= piece.low)];
}

/** @type {(parts: ExplorerParts, lam: number | null) => void} */
export function writeLam(parts, lam) {
  parts.lamValue.textContent = parts.lam.ariaValueText = lam === null ? "none" : rounded(lam);
  parts.lam.dataset.lam = String(lam ?? "");
  parts.lam.className = lam === null ? "unused" : "";
}

/**
 * With no pieces, the slider is disabled. With no λ, the handle rests at the piece nearest in k.
 * @type {(parts: ExplorerParts, pieces: Piece[] | null, answer: { lam: number | null, k: number }) => void}
 */
export function drawSlider(parts, pieces, { lam, k }) {
  writeLam(parts, lam);
  parts.lam.disabled = !pieces;
  parts.ticks.replaceChildren();
  if (!pieces) return;
  const near = pieces.reduce((best, piece) => (Math.abs(piece.k - k) < Math.abs(best.k - k) ? piece : best));
  parts.lam.value = String(Math.max(shareOf(pieces, lam ?? middle(near)), 0) * Number(parts.lam.max));
  let last = Infinity;
  for (const piece of pieces) {
    const at = shareOf(pieces, middle(piece));
    if (last - at < 0.055) continue;
    const label = element("span", {}, piece === pieces[0] ? `k = ${piece.k}` : `${piece.k}`);
    label.style.left = `${100 * at}%`;
    parts.ticks.append(label);
    last = at;
  }
}
