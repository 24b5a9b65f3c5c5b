// The verdicts: as two bands on the λ slider's own axis, what the theorem promises and what ADMM
// does, and in words on cards.

import { clamp, element } from "../common/dom.js";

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
  const ticks = Array.from({ length: top / 5 + 1 }, (_, i) => element("span", {}, `${5 * i}`));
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
      const where = right < 85 ? "after" : left > 15 ? "before" : "inside";
      const band = element("div", { className: `band ${name}` }, element("span", { className: where }, range.text));
      band.style.cssText = `left: ${left}%; width: ${right - left}%`;
      parts[name].replaceChildren(band);
    }
  };
}

/**
 * Sets up a card for each condition, below the outcome. Returns the function that redraws it.
 * @param {PlaygroundParts} parts
 * @param {Arrangement} arrangement
 */
export function cards(parts, arrangement) {
  const nodes = arrangement.verdict.conditions.map(({ name }) => {
    const node = element("div", { tabIndex: 0 });
    node.dataset.condition = name;
    node.onpointerenter = node.onfocus = () => arrangement.show({ explained: name });
    node.onpointerleave = node.onblur = () => arrangement.show({ explained: null });
    return node;
  });
  parts.cards.replaceChildren(parts.outcome, ...nodes);
  /** @type {Verdict | null} */
  let drawn = null;

  return () => {
    if (drawn === arrangement.verdict) return;
    drawn = arrangement.verdict;
    drawn.conditions.forEach((condition, index) => {
      const { holds, title, demand, terms, finding } = condition;
      nodes[index].className = `card ${holds ? "holds" : "broken"}`;
      nodes[index].replaceChildren(
        element(
          "header",
          {},
          element("b", {}, title),
          element("span", { className: "state" }, holds ? "✓ holds" : "✕ broken"),
        ),
        element("p", {}, demand),
        element("div", { className: "terms" }, ...terms.map(term)),
        element("p", { className: "finding" }, finding),
      );
    });
    const { kind, title, text, costs } = drawn.outcome;
    parts.outcome.className = `card outcome ${kind}`;
    parts.title.textContent = title;
    parts.text.textContent = text;
    parts.costs.replaceChildren(
      ...costs.map((row) => element("tr", {}, ...row.map((cell) => element("td", {}, cell)))),
    );
  };
}

/**
 * A number above what it measures, or a sign between two such.
 * @param {[string, string]} term
 */
function term([value, meaning]) {
  return element("span", {}, element("b", {}, value), meaning && element("small", {}, meaning));
}
