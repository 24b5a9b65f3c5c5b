// The λ slider, with two bands on its own axis: what the theorem promises, and what ADMM does.

import { clamp, html } from "./dom.js";

export function axis(arrangement) {
  const top = arrangement.limits.lam;
  const percent = (lam) => clamp((100 * lam) / top, 0, 100);
  const slider = html("input", { type: "range", min: 0, max: top, step: 0.1, "aria-label": "λ" });
  slider.addEventListener("input", () => arrangement.setLam(slider.valueAsNumber));
  const value = html("b");
  const cursor = html("div", { class: "cursor" });
  const bands = { window: html("div", { class: "track" }), recovery: html("div", { class: "track" }) };
  const ticks = Array.from({ length: top / 5 + 1 }, (_, i) =>
    html("span", { style: `left: ${percent(5 * i)}%` }, `${5 * i}`),
  );
  const element = html(
    "div",
    { class: "axis" },
    html("span", {}, "Price of a star, ", value),
    slider,
    html("span", {}, "Conditions 2 and 3 hold"),
    bands.window,
    html("span", {}, "ADMM picks your stars"),
    bands.recovery,
    html("span"),
    html("div", { class: "ticks" }, ...ticks, cursor),
  );

  function draw() {
    slider.value = arrangement.lam;
    value.textContent = `λ = ${arrangement.lam.toFixed(1)}`;
    cursor.style.left = `${percent(arrangement.lam)}%`;
    for (const [name, track] of Object.entries(bands)) {
      const range = name === "window" ? arrangement.verdict.window : arrangement.recovery;
      const [left, right] = range.ends?.map((end) => percent(end ?? top)) ?? [0, 0];
      const style = `left: ${left}%; width: ${right - left}%`;
      const where = right < 85 ? "after" : left > 15 ? "before" : "inside";
      const text = html("span", { class: where }, range.text);
      track.replaceChildren(html("div", { class: `band ${name}`, style }, text));
    }
  }
  return { element, draw };
}
