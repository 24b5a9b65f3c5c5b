// The shapes in the plane. Lengths are in the plane's own units, times SCALE.

import { clamp, svg } from "../common/dom.js";

export const SCALE = 50;
export const STAR = Array.from({ length: 10 }, (_, corner) => {
  const radius = corner % 2 ? 5.6 : 12.5;
  const angle = (corner * Math.PI) / 5;
  return `${radius * Math.sin(angle)},${-radius * Math.cos(angle)}`;
}).join(" ");

/**
 * @param {Position} a
 * @param {Position} b
 */
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/**
 * @param {Position} centre
 * @param {number} radius
 * @param {Attributes} attributes
 */
function circle(centre, radius, attributes) {
  return svg("circle", { cx: centre.x * SCALE, cy: centre.y * SCALE, r: radius * SCALE, ...attributes });
}

/**
 * @param {Position} a
 * @param {Position} b
 * @param {Attributes} attributes
 */
function line(a, b, attributes) {
  const ends = { x1: a.x * SCALE, y1: a.y * SCALE, x2: b.x * SCALE, y2: b.y * SCALE };
  return svg("line", { ...ends, ...attributes });
}

/**
 * Text on a background, moved in from the plane's edges.
 * @param {Arrangement} arrangement
 * @param {number} x
 * @param {number} y
 * @param {string} text
 * @param {string} kind
 */
function caption({ limits }, x, y, text, kind) {
  const inset = 0.08 * text.length;
  const place = { x: clamp(x, inset, limits.width - inset) * SCALE, y: clamp(y, 0.3, limits.height - 0.3) * SCALE };
  return svg("text", { ...place, class: `label caption ${kind}` }, text);
}

/**
 * The cluster that the latest verdict put this point in, unless its star has gone since.
 * @param {Arrangement} arrangement
 * @param {string} name
 */
export function clusterOf(arrangement, name) {
  const star = arrangement.point(arrangement.verdict.owners[name]);
  if (!star?.star) return null;
  const { size, colour } = arrangement.verdict.clusters[star.name];
  const members = arrangement.points.filter((point) => arrangement.verdict.owners[point.name] === star.name);
  return { star, size, colour, members, margin: arrangement.lam / size };
}

/** @param {Arrangement} arrangement */
function allClusters(arrangement) {
  return arrangement.stars.map((star) => clusterOf(arrangement, star.name)).filter(Boolean);
}

/** @param {Arrangement} arrangement */
export function margins(arrangement) {
  return allClusters(arrangement).map(({ star, colour, members, margin }) =>
    svg(
      "g",
      { style: `color: ${colour}` },
      circle(star, margin, { class: "margin", "data-star": star.name }),
      ...members.map((member) => line(star, member, { class: "spoke" })),
    ),
  );
}

/** @param {Arrangement} arrangement */
export function marginLabels(arrangement) {
  return allClusters(arrangement).map(({ star, size, margin, members }) => {
    const text = `margin ${+arrangement.lam.toFixed(1)} / ${size} = ${margin.toFixed(2)}`;
    // Over the disc and the names in it, or by the star when the disc is too large to tell whose.
    const near = members.filter(({ x, y }) => Math.abs(x - star.x) < 1.6 && star.y - y < margin + 0.6);
    const top = Math.min(star.y - (margin > 4 ? 1.5 : margin), ...near.map(({ y }) => y - 0.5));
    return caption(arrangement, star.x, top - 0.25, text, "");
  });
}

/**
 * All that a point pays, as a circle around it: its spoke, then its share of λ.
 * @param {Arrangement} arrangement
 * @param {string} name
 */
export function budget(arrangement, name) {
  const point = arrangement.point(name);
  const cluster = point && clusterOf(arrangement, name);
  if (!cluster || point.star) return [];
  const { star, margin, colour } = cluster;
  const spoke = distance(point, star);
  const beyond = margin / (spoke || 1);
  const rim = { x: star.x + (star.x - point.x) * beyond, y: star.y + (star.y - point.y) * beyond };
  const shapes = [
    circle(point, spoke + margin, { class: "budget" }),
    line(point, star, { class: "own" }),
    line(star, rim, { class: "share" }),
  ];
  return [svg("g", { style: `color: ${colour}` }, ...shapes)];
}

/**
 * The points behind a condition's tightest inequality, which is written on line `row` below them.
 * @param {Arrangement} arrangement
 * @param {Condition} condition
 * @param {number} row
 */
export function witness(arrangement, condition, row) {
  if (!condition.witness) return [];
  const [star, rival, point] = ["representative", "rival", "point"].map((role) =>
    arrangement.point(condition.witness[role]),
  );
  const cluster = star && clusterOf(arrangement, star.name);
  if (!cluster || !rival) return [];
  /** @type {SVGElement[]} */
  const shapes = [circle(rival, 0.34, { class: "halo" })];
  const involved = condition.name === "medoid" ? cluster.members : [point, rival].filter(Boolean);
  shapes.push(...involved.map((other) => line(rival, other, { class: "rival" })));
  if (condition.name === "inter" && point) shapes.unshift(...budget(arrangement, point.name));
  const x = involved.reduce((sum, { x }) => sum + x, 0) / involved.length;
  const y = Math.max(...involved.map(({ y }) => y)) + 0.85 + 0.42 * row;
  shapes.push(caption(arrangement, x, y, condition.terms.map(([value]) => value).join(" "), "inequality"));
  return [svg("g", { class: `witness ${condition.holds ? "holds" : "broken"}` }, ...shapes)];
}
