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
