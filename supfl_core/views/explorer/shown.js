// What the explorer's pictures share. Each is a function of the one `Shown`.

import { element, rounded, svg } from "../common/dom.js";
import { GREY, path, text } from "../common/drawing.js";
import { segmentAt, timestamp } from "../common/time.js";

export const LETTER = 6.2; // Pixels.
const FAULTS = ["a better centre than the pick", "an outsider is too near", "outside the margin"];

/**
 * A frame, point by point.
 * @param {Frame} frame
 * @param {number | null} lam The λ of the margins, if there are any.
 * @param {number} stride
 * @returns {Partial<Shown>}
 */
export function unpacked(frame, lam, stride) {
  /** @type {number[]} */
  const owners = Array(frame.distance.length);
  for (const [first, end, pick] of frame.runs) owners.fill(pick, Math.ceil(first / stride), Math.ceil(end / stride));
  const members = frame.picks.map(() => /** @type {number[]} */ ([]));
  for (const [j, pick] of owners.entries()) members[pick]?.push(j);
  const margins = lam === null ? null : frame.picks.map(({ size }) => lam / size);
  return { frame, lam, owners, members, distance: frame.distance, margins, theorem: null };
}

/** @type {(before: Shown, after: Shown, share: number) => Shown} So far on the way, for the eye to follow. */
export function between(before, after, share) {
  /** @type {(from: number[] | null, to: number[] | null) => number[] | null} */
  const blend = (from, to) =>
    to && from?.length === to.length ? to.map((end, j) => end + (1 - share) * (from[j] - end)) : to;
  const { points, distance, margins, reach } = after;
  return {
    ...after,
    points: { ...points, x: blend(before.points.x, points.x), y: blend(before.points.y, points.y) },
    distance: blend(before.distance, distance),
    margins: blend(before.margins, margins),
    reach: blend([before.reach], [reach])[0],
  };
}

/** @type {(frame: Frame, segment: number) => number} The place of a segment's pick, or -1 in idle time. */
export const pickOf = (frame, segment) => frame.runs.find(([, end]) => segment < end)[2];

/** @type {(shown: Shown, j: number) => Omit<Shape, "d">} A dot is filled within its margin, and hollow outside. */
export function dotOf({ frame, owners, distance, margins }, j) {
  const look = distance[j] > (margins?.[owners[j]] ?? Infinity) ? "outside" : "inside";
  return { look, colour: frame.picks[owners[j]]?.colour ?? GREY };
}

/** @type {(shown: Shown, i: number, spot: Spot, small?: boolean) => SVGElement} A small one has its number above. */
export function diamond({ frame, chosen }, i, spot, small = false) {
  const [pick, crowded] = [frame.picks[i], frame.picks.length > 45];
  const r = small || crowded ? 6.5 : 11.5;
  return svg(
    "g",
    { class: i === chosen ? "pick chosen" : "pick", transform: `translate(${spot})`, "data-segment": pick.segment },
    path(`M0 ${-r}L${r} 0L0 ${r}L${-r} 0z`, "solid", pick.colour),
    !crowded && (small ? text(0, -15, pick.sign, "halo") : text(0, 0, pick.sign, "", pick.ink)),
  );
}

/** @param {Badge} badge */
export function chip({ sign, colour, ink }) {
  const made = element("span", { className: "chip" }, sign);
  made.style.cssText = `background: ${colour}; color: ${ink}`;
  return made;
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
