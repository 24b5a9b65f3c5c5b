// The verdicts: as two bands on the λ slider's own axis, what the theorem promises and what ADMM
// does, and in words on cards.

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

/**
 * Sets up a card for each condition, above the outcome. Returns the function that redraws it.
 * @param {PlaygroundParts} parts
 * @param {Arrangement} arrangement
 */
export function cards(parts, arrangement) {
  const nodes = arrangement.verdict.conditions.map(({ name }) => {
    const node = html("div", { tabindex: 0, "data-condition": name });
    node.onpointerenter = node.onfocus = () => arrangement.show({ explained: name });
    node.onpointerleave = node.onblur = () => arrangement.show({ explained: null });
    return node;
  });
  parts.cards.replaceChildren(...nodes, parts.outcome);
  /** @type {Verdict | null} */
  let drawn = null;

  return () => {
    if (drawn === arrangement.verdict) return;
    drawn = arrangement.verdict;
    drawn.conditions.forEach((condition, index) => {
      const { holds, title, demand, terms, finding } = condition;
      nodes[index].className = `card ${holds ? "holds" : "broken"}`;
      nodes[index].replaceChildren(
        html("header", {}, html("b", {}, title), html("span", { class: "state" }, holds ? "✓ holds" : "✕ broken")),
        html("p", {}, demand),
        html("div", { class: "terms" }, ...terms.map(term)),
        html("p", { class: "finding" }, finding),
      );
    });
    const { kind, title, text, costs } = drawn.outcome;
    parts.outcome.className = `card outcome ${kind}`;
    parts.title.textContent = title;
    parts.text.textContent = text;
    parts.costs.replaceChildren(...costs.map((row) => html("tr", {}, ...row.map((cell) => html("td", {}, cell)))));
  };
}

/**
 * A number above what it measures, or a sign between two such.
 * @param {[string, string]} term
 */
function term([value, meaning]) {
  return html("span", {}, html("b", {}, value), meaning && html("small", {}, meaning));
}
