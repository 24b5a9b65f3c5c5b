import assert from "node:assert/strict";
import test from "node:test";
import { Arrangement } from "../../../supfl_core/views/playground/arrangement.js";
import { fakeHost, settled } from "./fakes.js";

function opened() {
  const start = { points: [{ name: "A", x: 1, y: 1, star: true }], lam: 2 };
  const data = { start, arrangement: structuredClone(start), limits: { width: 10, height: 6, names: "AB" } };
  const host = fakeHost();
  const arrangement = new Arrangement(host, () => {});
  arrangement.open({ ...data, replies: {} });
  return [arrangement, host.calls];
}

test("a fast drag asks about its first and its last position only", async () => {
  const [arrangement, calls] = opened();
  for (const x of [2, 3, 4, 99]) arrangement.move(arrangement.point("A"), { x, y: 1 });
  calls[0].resolve({});
  await settled();
  assert.deepEqual(
    calls.filter(({ name }) => name === "check").map(({ args }) => args.drawn),
    ["2_A*2x1", "2_A*9.7x1"],
  );
});

test("one star always stays, and names run out", () => {
  const [arrangement] = opened();
  arrangement.toggleStar(arrangement.point("A"));
  arrangement.remove(arrangement.point("A"));
  assert.equal(arrangement.edited, false);
  for (const x of [3, 4]) arrangement.add({ x, y: 2 });
  assert.deepEqual(
    arrangement.points.map(({ name }) => name),
    ["A", "B"],
  );
});
