// The margins, to scale in the embedding: a row for every cluster, and the chosen one point by
// point, with the conditions of Theorem 1 that each point breaks.

import { clamp, rounded, svg } from "../common/dom.js";
import { box, circle, merged, path, text } from "../common/drawing.js";
import { dotOf, LETTER, place } from "./shown.js";

export const [HEAD, LEAST_ROW] = [16, 13]; // Pixels.
const [NAMES, NUMBER, MARK, CONDITION] = [108, 38, 31, 27];

/** @type {Painter} */
export function rows(shown, { width, height: room }) {
  const { scene, frame, members, distance, margins, reach, theorem, chosen } = shown;
  const height = clamp(Math.floor((room - HEAD) / frame.picks.length), LEAST_ROW, 80);
  const [middle, radius] = [height / 2, height > 30 ? 2.5 : 1.5];
  const left = width < 350 ? 26 : NAMES; // On a phone the legend alone has the names.
  const right = width - (margins ? NUMBER + 3 * MARK + 4 : 0);
  const x = (/** @type {number} */ far) => left + Math.min(far / reach, 1) * (right - left - 4);
  const column = (/** @type {number} */ condition) => width - (2.5 - condition) * MARK;
  const heads = [
    text(right + NUMBER - 2, 6, "λ/|G|", "faint end"),
    ...["medoid", "inter", "intra"].map((name, c) => text(column(c), 6, name, "faint middle small")),
  ];
  const drawn = frame.picks.map((pick, i) => {
    // Down a row is along time, which keeps the points apart.
    const y = (/** @type {number} */ n) => 3 + ((n + 0.5) / members[i].length) * (height - 6);
    const [name, most] = [pick.name || place(scene, pick.segment), Math.floor((NAMES - 28) / LETTER)];
    return svg(
      "g",
      { class: "row", transform: `translate(0 ${HEAD + i * height})` },
      i === chosen && path(box(0, 0, width, height), "shade"),
      path(`M0 0.5H${width}`, "rule"),
      svg("rect", { x: 1, y: middle - 6, width: 18, height: 13, rx: 3, fill: pick.colour }),
      text(10, middle, pick.sign, "middle sign", pick.ink),
      left === NAMES && text(23, middle, name.length > most ? `${name.slice(0, most - 1)}…` : name),
      margins && path(box(left, 1, x(margins[i]) - left, height - 1), "within", pick.colour),
      ...merged(members[i].map((j, n) => ({ d: circle(x(distance[j]), y(n), radius), ...dotOf(shown, j) }))),
      margins && path(`M${x(margins[i])} 1v${height - 1}`, "limit"),
      margins && text(right + NUMBER - 2, middle, rounded(margins[i]), "end margin"),
      ...(theorem?.conditions ?? []).map(({ counts }, c) =>
        text(column(c), middle, counts[i] ? "✕" : "✓", counts[i] ? "middle fails" : "middle holds"),
      ),
    );
  });
  return {
    shapes: [
      text(left, 6, "0", "faint"),
      text((left + right) / 2 - 8, 6, "distance to pick", "faint middle"),
      text(right - 4, 6, rounded(reach, 2), "faint end"),
      ...(margins ? heads : []),
      ...drawn,
    ],
    timeAt: (_, y) => scene.centres[frame.picks[Math.floor((y - HEAD) / height)]?.segment],
  };
}

/** @type {Painter} */
export function cluster(shown, { width, height }) {
  const { scene, frame, members, distance, margins, lam, theorem, chosen, segment } = shown;
  const [pick, own, margin] = [frame.picks[chosen], members[chosen], margins?.[chosen] ?? 0];
  if (!pick) return null;
  const floor = height - (margins ? 3 * CONDITION : 0) - 5;
  const most = Math.max(margin, ...own.map((j) => distance[j])) || 1;
  const y = (/** @type {number} */ far) => floor - (far / most) * (floor - 20);
  const step = width / own.length;
  const radius = clamp(Math.round(5 * step) / 10, 1.5, 3);
  const now = segment === null ? -1 : own.indexOf(Math.floor(segment / scene.stride));
  // For each condition a strip, which is red under the points that break it.
  const strips = (theorem?.conditions ?? []).map(({ title, counts, broken }, c) => {
    const cells = own.map((j, n) => (broken[j] ? box(n * step, 18, step > 4 ? step - 1 : step, 7) : ""));
    const verdict = counts[chosen] ? `✕ fails at ${counts[chosen]} of ${pick.size}` : "✓ holds";
    return svg(
      "g",
      { class: "condition", transform: `translate(0 ${floor + 5 + c * CONDITION})` },
      text(0, 9, title),
      text(width, 9, verdict, counts[chosen] ? "end fails" : "end holds"),
      path(box(0, 18, width, 7), "shade"),
      path(cells.join(""), "solid fails"),
    );
  });
  return {
    shapes: [
      now >= 0 && path(box(now * step, 16, Math.max(step, 2), height), "shade"),
      text(0, 7, "Distance to pick", "faint"),
      margins && text(width, 7, `λ/|G| = ${rounded(lam)}/${pick.size} = ${rounded(margin)}`, "end"),
      margins && path(box(0, y(margin), width, floor - y(margin)), "within", pick.colour),
      margins && path(`M0 ${y(margin)}H${width}`, "limit"),
      path(`M0 ${floor}H${width}`, "rule"),
      ...merged(own.map((j, n) => ({ d: circle((n + 0.5) * step, y(distance[j]), radius), ...dotOf(shown, j) }))),
      ...strips,
    ],
    timeAt: (x) => scene.centres[own[clamp(Math.floor(x / step), 0, own.length - 1)] * scene.stride],
  };
}
