// The margins, to scale in the embedding: a row for every cluster, and the chosen one point by
// point, with the conditions of Theorem 1 that each point breaks.

import { clamp, element, rounded, svg } from "../common/dom.js";
import { box, chip, circle, described, dots, place, pointing, text } from "./drawing.js";

const [HEAD, NAMES, NUMBER, MARK, LETTER] = [16, 108, 38, 31, 6.2]; // Pixels.
const CONDITION = 27;
const FAULTS = ["a better centre than the pick", "an outsider is too near", "outside the margin"];

export class Margins {
  /**
   * @param {SVGSVGElement} drawing
   * @param {Shown} shown
   * @param {OnSegment} onPick
   */
  constructor(drawing, shown, onPick) {
    this.drawing = drawing;
    this.shown = shown;
    const pick = (/** @type {number} */ y) => shown.frame.picks[Math.floor((y - HEAD) / this.height)];
    pointing(drawing, {
      hover: (_, y) =>
        pick(y)
          ? `${described(shown.scene, pick(y).segment)}, |G| = ${pick(y).size}`
          : "Each cluster's margin, and the three conditions of Theorem 1",
      click: (_, y) => pick(y) && onPick(pick(y).segment),
    });
  }

  draw() {
    const { frame, margins, reach } = this.shown;
    const { clientWidth: width, clientHeight: room } = this.drawing.parentElement;
    /** @type {number} */
    this.height = clamp(Math.floor((room - HEAD) / frame.picks.length), 13, 80);
    this.drawing.style.height = `${HEAD + this.height * frame.picks.length}px`;
    const right = width - (margins ? NUMBER + 3 * MARK + 4 : 0);
    const left = width < 350 ? 26 : NAMES; // On a phone the legend alone has the names.
    const x = (/** @type {number} */ distance) => left + Math.min(distance / reach, 1) * (right - left - 4);
    const heads = margins
      ? ["medoid", "inter", "intra"].map((name, c) => text(width - (2.5 - c) * MARK, 6, name, "faint middle small"))
      : [];
    this.drawing.replaceChildren(
      text(left, 6, "0", "faint"),
      text(right - 4, 6, rounded(reach, 2), "faint end"),
      text((left + right) / 2 - 8, 6, "distance to pick", "faint middle"),
      margins ? text(right + NUMBER - 2, 6, "λ/|G|", "faint end") : "",
      ...heads,
      ...frame.picks.map((_, i) => this.row(i, x, width)),
    );
  }

  /**
   * @param {number} i
   * @param {(distance: number) => number} x
   * @param {number} width
   */
  row(i, x, width) {
    const { scene, frame, members, distance, margins, theorem, chosen } = this.shown;
    const [pick, height, margin] = [frame.picks[i], this.height, margins?.[i] ?? Infinity];
    const [middle, radius] = [height / 2, height > 30 ? 2.5 : 1.5];
    // Down a row is along time, which keeps the points apart.
    const points = members[i].map((j, n, all) => ({
      d: circle(x(distance[j]), 3 + ((n + 0.5) / all.length) * (height - 6), radius),
      outside: distance[j] > margin,
    }));
    const [name, most] = [pick.name || place(scene, pick.segment), Math.floor((NAMES - 28) / LETTER)];
    const marks = (theorem?.conditions ?? []).map(({ counts }, c) =>
      text(width - (2.5 - c) * MARK, middle, counts[i] ? "✕" : "✓", `middle ${counts[i] ? "fails" : "holds"}`),
    );
    return svg(
      "g",
      { class: "row", transform: `translate(0 ${HEAD + i * height})` },
      i === chosen && svg("path", { d: box(0, 0, width, height), class: "band" }),
      svg("path", { d: `M0 0.5H${width}`, class: "rule" }),
      svg("rect", { x: 1, y: middle - 6, width: 18, height: 13, rx: 3, fill: pick.colour }),
      svg("text", { x: 10, y: middle, class: "middle", style: `color: ${pick.ink}; font-weight: 700` }, pick.sign),
      x(0) === NAMES && text(23, middle, name.length > most ? `${name.slice(0, most - 1)}…` : name),
      margins && svg("path", { d: box(x(0), 1, x(margin) - x(0), height - 1), class: "within", color: pick.colour }),
      ...dots(pick.colour, points),
      margins && svg("path", { d: `M${x(margin)} 1v${height - 1}`, class: "limit" }),
      margins && text(width - 3 * MARK - 6, middle, rounded(margin), "end margin"),
      ...marks,
    );
  }
}

export class ChosenCluster {
  /**
   * @param {Part} part
   * @param {Shown} shown
   * @param {OnSegment} onPick
   */
  constructor(part, shown, onPick) {
    this.part = part;
    this.shown = shown;
    this.drawing = part("cluster");
    const point = (/** @type {number} */ x) => {
      const members = shown.members[shown.chosen] ?? [];
      return members[clamp(Math.floor((x / this.drawing.clientWidth) * members.length), 0, members.length - 1)];
    };
    pointing(this.drawing, {
      hover: (x) => (point(x) === undefined ? "" : this.words(point(x))),
      click: (x) => point(x) !== undefined && onPick(point(x) * shown.scene.stride),
    });
  }

  /** @param {number} j */
  words(j) {
    const { scene, distance, theorem } = this.shown;
    const faults = (theorem?.conditions ?? []).map(({ title, broken }, c) =>
      broken[j] ? `\n${title}: ${FAULTS[c]}` : "",
    );
    return `${described(scene, j * scene.stride)}\n${rounded(distance[j])} from its pick${faults.join("")}`;
  }

  draw() {
    const { scene, frame, members, distance, margins, lam, chosen, segment } = this.shown;
    const pick = frame.picks[chosen];
    if (!pick) {
      this.part("chosen").replaceChildren("Idle time belongs to no step.");
      return this.drawing.replaceChildren();
    }
    const name = element("b", {}, `${pick.name} ${place(scene, pick.segment)}`);
    this.part("chosen").replaceChildren(chip(pick), name, pick.sure ?? `|G| = ${pick.size}`);
    const { clientWidth: width, clientHeight: height } = this.drawing;
    const [own, margin] = [members[chosen], margins?.[chosen] ?? Infinity];
    const floor = height - (margins ? 3 * CONDITION : 0) - 5;
    const most = Math.max(margins ? margin : 0, ...own.map((j) => distance[j])) || 1;
    const y = (/** @type {number} */ far) => floor - (far / most) * (floor - 20);
    const step = width / own.length;
    const radius = clamp(Math.round(5 * step) / 10, 1.5, 3);
    const points = own.map((j, n) => ({
      d: circle((n + 0.5) * step, y(distance[j]), radius),
      outside: distance[j] > margin,
    }));
    const now = segment === null ? -1 : own.indexOf(Math.floor(segment / scene.stride));
    const formula = margins && `λ/|G| = ${rounded(lam)}/${pick.size} = ${rounded(margin)}`;
    this.drawing.replaceChildren(
      svg(
        "g",
        {},
        now >= 0 && svg("path", { d: box(now * step, 16, Math.max(step, 2), height), class: "band" }),
        text(0, 7, "Distance to pick", "faint"),
        margins && text(width, 7, formula, "end formula"),
        margins && svg("path", { d: box(0, y(margin), width, floor - y(margin)), class: "within", color: pick.colour }),
        margins && svg("path", { d: `M0 ${y(margin)}H${width}`, class: "limit" }),
        svg("path", { d: `M0 ${floor}H${width}`, class: "rule" }),
      ),
      ...dots(pick.colour, points),
      ...this.conditions(floor + 5, step),
    );
  }

  /**
   * For each condition a strip, which is red under the points that break it.
   * @param {number} top
   * @param {number} step The width of a point.
   */
  conditions(top, step) {
    const { frame, members, theorem, chosen } = this.shown;
    const [own, width] = [members[chosen], this.drawing.clientWidth];
    return (theorem?.conditions ?? []).map(({ title, counts, broken }, c) => {
      const cells = own.map((j, n) => (broken[j] ? box(n * step, 18, step > 4 ? step - 1 : step, 7) : ""));
      const verdict = counts[chosen] ? `✕ fails at ${counts[chosen]} of ${frame.picks[chosen].size}` : "✓ holds";
      return svg(
        "g",
        { class: "condition", transform: `translate(0 ${top + c * CONDITION})` },
        text(0, 9, title),
        text(width, 9, verdict, counts[chosen] ? "end fails" : "end holds"),
        svg("path", { d: box(0, 18, width, 7), class: "band" }),
        svg("path", { d: cells.join(""), class: "fails", fill: "currentColor" }),
      );
    });
  }
}
