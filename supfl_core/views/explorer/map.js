// The segments in the plane. A map does not keep distances, so it shows a margin not as a circle
// but by filling the points that lie within it.

import { path } from "../common/drawing.js";
import { hue, ring, scatter } from "../common/map.js";
import { diamond, dotOf } from "./shown.js";

/** @type {Painter} */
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
