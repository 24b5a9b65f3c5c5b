// The λ slider, with two bands on its own axis: what the theorem promises, and what ADMM does.

import { clamp } from "../common/dom.js";
import { html } from "./dom.js";

/**
 * Sets up the slider and its bands. Returns the function that redraws it.
 * @param {PlaygroundParts} parts
 * @param {Arrangement} arrangement
 */
export function axis(parts, arrangement) {
  const top = arrangement.limits.lam;
  const percent = (/** @type {number} */ lam) => clamp((100 * lam) / top, 0, 100);
  const { slider, cursor } = parts;
  slider.max = String(top);
  slider.oninput = () => arrangement.setLam(slider.valueAsNumber);
  const ticks = Array.from({ length: top / 5 + 1 }, (_, i) =>
    html("span", { style: `left: ${percent(5 * i)}%` }, `${5 * i}`),
  );
  parts.ticks.replaceChildren(...ticks, cursor);

  return () => {
    slider.valueAsNumber = arrangement.lam;
    parts.lam.textContent = `λ = ${arrangement.lam.toFixed(1)}`;
    cursor.style.left = `${percent(arrangement.lam)}%`;
    for (const [name, range] of Object.entries({
      window: arrangement.verdict.window,
      recovery: arrangement.recovery,
    })) {
      const [left, right] = range.ends?.map((end) => percent(end ?? top)) ?? [0, 0];
      const style = `left: ${left}%; width: ${right - left}%`;
      const where = right < 85 ? "after" : left > 15 ? "before" : "inside";
      const text = html("span", { class: where }, range.text);
      parts[name].replaceChildren(html("div", { class: `band ${name}`, style }, text));
    }
  };
}
