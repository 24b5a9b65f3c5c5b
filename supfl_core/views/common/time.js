const SPACINGS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];

/** @param {number} seconds */
export function timestamp(seconds) {
  const tenths = Math.round(seconds * 10);
  const minutes = Math.floor(tenths / 600);
  const clock = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
  return `${clock}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/**
 * The segment that holds a moment, given the n + 1 edges of `Video.edges`.
 * @param {number[]} edges
 * @param {number} time
 */
export function segmentAt(edges, time) {
  let [low, high] = [0, edges.length - 2];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (edges[middle] <= time) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** @type {(start: number, end: number, least: number) => [time: number, label: string][]} So far apart, or more. */
export function ticks(start, end, least) {
  const spacing = SPACINGS.find((each) => each >= least) ?? SPACINGS.at(-1);
  const first = Math.ceil(start / spacing);
  const times = Array.from({ length: Math.ceil(end / spacing) - first }, (_, i) => (first + i) * spacing);
  return times.map((time) => [time, timestamp(time).slice(0, -2)]);
}
