// The explorer's four pictures and their tooltip. Each is a function of the one `Shown`.

import { clamp, rounded, svg } from "../common/dom.js";
import { box, circle, hue, merged, path, ring, scatter, text } from "../common/drawing.js";
import { segmentAt, ticks, timestamp } from "../common/time.js";

// In pixels.
export const [HEAD, LEAST_ROW] = [16, 13];
const [ROW, AXIS, LETTER] = [26, 22, 6.2];
const [NAMES, NUMBER, MARK, CONDITION] = [108, 38, 31, 27];

const GREY = "#A3A9B3";
const SIGNS = { pinned: "📌", forbidden: "⛔" };
const FAULTS = ["a better centre than the pick", "an outsider is too near", "outside the margin"];

/** @type {Painter} The answer along time, under the true steps or the marks. */
export function timeline(shown, drawing) {
  const { scene, frame, link, chosen } = shown;
  const top = drawing.height - ROW - AXIS;
  const x = (/** @type {number} */ time) => drawing.pixel(time);
  /** @type {(spans: Pick<Span, "start" | "end" | "colour">[], y: number, height: number) => SVGElement[]} */
  const boxes = (spans, y, height) =>
    merged(
      spans.map(({ start, end, colour }) => {
        const width = x(end) - x(start);
        return { d: box(x(start), y, width > 4 ? width - 1 : width, height), look: "solid", colour };
      }),
    );
  /** @type {(spans: Span[], y: number) => SVGElement[]} On each bar, as much of its number and name as fits. */
  const bars = (spans, y) => [
    ...boxes(spans, y, ROW),
    ...spans.map(({ start, end, sign, name, sure, ink }) => {
      const [left, right] = [Math.max(x(start), 0), Math.min(x(end), drawing.width)];
      const choices = [sure && `${sign} ${name} · ${sure}`, `${sign} ${name}`, sign];
      const words = choices.find((each) => each && each.length * LETTER + 4 < right - left);
      return words && text((left + right) / 2, y + ROW / 2, words.trim(), "middle", ink);
    }),
  ];
  const runs = frame.runs.map(([from, to, i]) => ({
    ...frame.picks[i],
    start: scene.edges[from],
    end: scene.edges[to],
    i,
  }));
  /** @type {(pick: number, colour: string) => Span[]} */
  const runsOf = (pick, colour) => runs.filter(({ i }) => i === pick).map((run) => ({ ...run, colour }));
  const found = runs.filter(({ i }) => i >= 0);
  const picks = frame.picks.map((pick) => scene.centres[pick.segment]);
  const tip = scene.truth.length ? 8 : ROW;
  const marks = scene.marks.map(({ time, colour }) => path(`M${x(time) - 6} 0h12l-6 ${tip}z`, "solid mark", colour));
  const flags = Object.entries(SIGNS).flatMap(([kind, sign]) =>
    (link[kind]?.split("-") ?? []).map((j) => text(x(scene.centres[Number(j)]), top + ROW / 2, sign, "middle flag")),
  );
  const clock = ticks(drawing.value(0), drawing.value(drawing.width - 40), drawing.value(64) - drawing.value(0));
  return {
    shapes: [
      svg("g", { class: "truth" }, ...bars(scene.truth, 0), ...marks),
      ...boxes(runsOf(-1, GREY), top + ROW / 2 - 1.5, 3),
      ...bars(found, top),
      ...boxes(runsOf(chosen, "inherit"), top + ROW + 1.5, 2.5),
      ...picks.map((time, i) => diamond(shown, i, [x(time), top - 9])),
      ...flags,
      ...clock.map(([time]) => path(`M${x(time) + 0.5} ${top + ROW + 5}v15`, "rule")),
      ...clock.map(([time, label]) => text(x(time) + 3, top + ROW + 14, label, "faint tick")),
    ],
    timeAt: (left, y) =>
      picks.findLast((time) => Math.abs(x(time) - left) + Math.abs(top - 9 - y) < 12) ?? drawing.value(left),
  };
}

/** @type {Painter} A map keeps no distances, so it shows a margin not as a circle but by filling the points in it. */
export function map(shown, drawing) {
  const { scene, frame, points, members, colourBy, chosen, segment } = shown;
  if (!points) return null;
  const { spots, dots, nearest } = scatter(drawing, points, (j) => {
    const dot = dotOf(shown, j);
    if (colourBy === "time") dot.colour = hue(j, points.x.length);
    if (colourBy === "step") dot.colour = scene.colours[j * scene.stride];
    return dot;
  });
  // In a long recording, a segment lies where the last one shown does.
  const spotOf = (/** @type {number} */ segment) => spots[Math.floor(segment / scene.stride)];
  const hubs = frame.picks.map((pick) => spotOf(pick.segment));
  const chosenLast = [...hubs.keys()].sort((a, b) => Number(a === chosen) - Number(b === chosen));
  return {
    shapes: [
      path((members[chosen] ?? []).map((j) => `M${spots[j]}L${hubs[chosen]}`).join(""), "rule"),
      ...dots,
      ...chosenLast.map((i) => diamond(shown, i, hubs[i], true)),
      segment !== null && ring(spotOf(segment), segment),
    ],
    timeAt(x, y) {
      const pick = frame.picks.findLast((_, i) => Math.abs(hubs[i][0] - x) + Math.abs(hubs[i][1] - y) < 8);
      return scene.centres[pick?.segment ?? nearest(x, y) * scene.stride];
    },
  };
}

/** @type {Painter} The margins, to scale in the embedding: a row for every cluster. */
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
        text(column(c), middle, counts[i] ? "✕" : "✓", counts[i] ? "middle broken" : "middle holds"),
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

/** @type {Painter} The chosen cluster point by point, with the conditions of Theorem 1 that each breaks. */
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
      text(width, 9, verdict, counts[chosen] ? "end broken" : "end holds"),
      path(box(0, 18, width, 7), "shade"),
      path(cells.join(""), "solid broken"),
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

/** @type {(frame: Frame, segment: number) => number} The place of a segment's pick, or -1 in idle time. */
export const pickOf = (frame, segment) => frame.runs.find(([, end]) => segment < end)[2];

/** @type {(shown: Shown, j: number) => Omit<Shape, "d">} A dot is filled within its margin, and hollow outside. */
function dotOf({ frame, owners, distance, margins }, j) {
  const look = distance[j] > (margins?.[owners[j]] ?? Infinity) ? "outside" : "inside";
  return { look, colour: frame.picks[owners[j]]?.colour ?? GREY };
}

/** @type {(shown: Shown, i: number, spot: Spot, small?: boolean) => SVGElement} A small one has its number above. */
function diamond({ frame, chosen }, i, spot, small = false) {
  const [pick, crowded] = [frame.picks[i], frame.picks.length > 45];
  const r = small || crowded ? 6.5 : 11.5;
  return svg(
    "g",
    { class: i === chosen ? "pick chosen" : "pick", transform: `translate(${spot})`, "data-segment": pick.segment },
    path(`M0 ${-r}L${r} 0L0 ${r}L${-r} 0z`, "solid", pick.colour),
    !crowded && (small ? text(0, -15, pick.sign, "halo") : text(0, 0, pick.sign, "", pick.ink)),
  );
}

/** @param {(string | false | undefined)[]} parts */
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

/** @type {(scene: Scene, segment: number) => string} A segment's time, or a point's row. */
export const place = (scene, segment) => (scene.inTime ? timestamp(scene.centres[segment]) : `row ${segment}`);

/** @type {(shown: Shown, time: number) => string} All that is known of a moment, in whichever picture. */
export function tooltip({ scene, frame, distance, margins, theorem }, time) {
  const segment = segmentAt(scene.edges, time);
  const [i, j] = [pickOf(frame, segment), Math.floor(segment / scene.stride)];
  const [pick, where] = [frame.picks[i], joined(place(scene, segment), scene.labels?.[segment])];
  if (!pick) return `${where}\nIdle`;
  const margin = margins ? `, margin λ/|G| = ${rounded(margins[i])}` : "";
  return [
    where,
    joined(`Pick ${pick.sign} ${pick.name}`, pick.sure ?? `|G| = ${pick.size}`),
    `${rounded(distance[j])} from its pick${margin}`,
    ...(theorem?.conditions ?? []).flatMap(({ title, broken }, c) => (broken[j] ? [`${title}: ${FAULTS[c]}`] : [])),
  ].join("\n");
}
