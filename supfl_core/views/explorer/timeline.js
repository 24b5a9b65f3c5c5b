// The answer along time, under the true steps or the marks.

import { svg } from "../common/dom.js";
import { box, GREY, merged, path, text } from "../common/drawing.js";
import { timestamp } from "../common/time.js";
import { diamond, LETTER } from "./shown.js";

const [ROW, AXIS] = [26, 22]; // Pixels.
const SPACINGS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];
const SIGNS = { pinned: "📌", forbidden: "⛔" };

/** @type {Painter} */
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
  return {
    shapes: [
      svg("g", { class: "truth" }, ...bars(scene.truth, 0), ...marks),
      ...boxes(runsOf(-1, GREY), top + ROW / 2 - 1.5, 3),
      ...bars(found, top),
      ...boxes(runsOf(chosen, "inherit"), top + ROW + 1.5, 2.5),
      ...picks.map((time, i) => diamond(shown, i, [x(time), top - 9])),
      ...flags,
      ...ticks(drawing, top + ROW + 14),
    ],
    timeAt: (left, y) =>
      picks.findLast((time) => Math.abs(x(time) - left) + Math.abs(top - 9 - y) < 12) ?? drawing.value(left),
  };
}

/** @type {(drawing: Drawing, y: number) => SVGElement[]} */
function ticks(drawing, y) {
  const start = drawing.value(0);
  const shapes = [];
  const spacing = SPACINGS.find((each) => drawing.pixel(start + each) > 64) ?? SPACINGS.at(-1);
  for (let time = Math.ceil(start / spacing) * spacing; time < drawing.value(drawing.width - 40); time += spacing) {
    const x = drawing.pixel(time);
    shapes.push(path(`M${x + 0.5} ${y - 9}v15`, "rule"), text(x + 3, y, timestamp(time).slice(0, -2), "faint tick"));
  }
  return shapes;
}
