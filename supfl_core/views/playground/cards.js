// The verdicts in words, and the key to the drawing.

import { html, svg } from "./dom.js";
import { STAR } from "./drawing.js";

export function cards(arrangement) {
  const nodes = arrangement.verdict.conditions.map(({ name }) => {
    const node = html("div", { tabindex: 0, "data-condition": name });
    for (const type of ["pointerenter", "focus"]) node.addEventListener(type, () => arrangement.show({ explained: name }));
    for (const type of ["pointerleave", "blur"]) node.addEventListener(type, () => arrangement.show({ explained: null }));
    return node;
  });
  const outcome = html("div", { role: "status" });
  let drawn = null;

  function draw() {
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
    outcome.className = `card outcome ${drawn.outcome.kind}`;
    const { title, text, costs } = drawn.outcome;
    const row = (tag) => (cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
    const table = html("table", { class: "costs" }, row("th")(["", "stars", "spokes", "cost"]), ...costs.map(row("td")));
    outcome.replaceChildren(html("b", {}, title), html("p", {}, text), table);
  }
  return { element: html("div", { class: "cards" }, ...nodes, outcome), draw };
}

// A number above what it measures, or a sign between two such.
function term([value, meaning]) {
  return html("span", {}, html("b", {}, value), meaning && html("small", {}, meaning));
}

export function key() {
  const entry = (shape, text) => html("span", {}, svg("svg", { viewBox: "-15 -15 30 30" }, shape), text);
  return html(
    "div",
    { class: "key" },
    entry(svg("polygon", { class: "star", points: STAR }), "your representative"),
    entry(svg("circle", { class: "picked", r: 12 }), "ADMM's pick"),
    entry(svg("circle", { class: "margin", r: 13 }), "margin, λ/|G|"),
    entry(svg("circle", { class: "budget", r: 13 }), "a point's budget: spoke + margin"),
  );
}
