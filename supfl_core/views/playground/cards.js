// The verdicts in words.

import { html } from "./dom.js";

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
