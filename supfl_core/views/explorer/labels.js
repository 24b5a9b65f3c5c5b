// Places the numbers of the picks on a map, so that none covers another number or a diamond.

const [DIAMOND, DIGIT, LINE] = [14, 8, 13]; // Pixels.
/** Plotly's positions of text, the best first, with their directions. */
const POSITIONS = Object.entries({
  "top center": [0, -1],
  "bottom center": [0, 1],
  "middle right": [1, 0],
  "middle left": [-1, 0],
  "top right": [1, -1],
  "top left": [-1, -1],
  "bottom right": [1, 1],
  "bottom left": [-1, 1],
});

/**
 * Plotly's `text` and `textposition` for diamonds at these pixels. A number with no room is left out.
 * @param {number[][]} places
 */
export function numbered(places) {
  const taken = places.map(([x, y]) => ({ x, y, width: DIAMOND, height: DIAMOND }));
  const chosen = places.map(([x, y], i) => {
    const width = DIGIT * String(i + 1).length;
    for (const [position, [dx, dy]] of POSITIONS) {
      const box = { x: x + dx * (11 + width / 2), y: y + dy * (9 + LINE / 2), width, height: LINE };
      const covers = (/** @type {typeof box} */ other) =>
        2 * Math.abs(box.x - other.x) < width + other.width && 2 * Math.abs(box.y - other.y) < LINE + other.height;
      if (taken.some(covers)) continue;
      taken.push(box);
      return position;
    }
    return null;
  });
  return {
    text: chosen.map((position, i) => (position ? String(i + 1) : "")),
    textposition: chosen.map((position) => position ?? POSITIONS[0][0]),
  };
}
