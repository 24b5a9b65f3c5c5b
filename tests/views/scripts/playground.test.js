import assert from "node:assert/strict";
import test from "node:test";
import Playground from "../../../supfl_core/views/playground/main.js";
import { fakeHost, settled } from "./fakes.js";

function opened() {
  const start = { points: [{ name: "A", x: 1, y: 1, star: true }], lam: 2 };
  const data = { start, arrangement: structuredClone(start), limits: { width: 10, height: 6, names: "AB" } };
  const host = fakeHost();
  const playground = Object.assign(new Playground({ querySelectorAll: () => [] }, host), { draw() {} });
  playground.update({ ...data, service: "service", replies: {} });
  return [playground, host.calls];
}

test("a fast drag asks about its first and its last position only", async () => {
  const [playground, calls] = opened();
  for (const x of [2, 3, 4, 99]) playground.move(playground.point("A"), { x, y: 1 });
  calls[0].resolve({});
  await settled();
  assert.deepEqual(
    calls.filter(({ name }) => name === "check").map(({ args }) => args.drawn),
    ["2_A*2x1", "2_A*9.7x1"],
  );
});

test("one star always stays, and names run out", () => {
  const [playground] = opened();
  playground.toggleStar(playground.point("A"));
  playground.remove(playground.point("A"));
  assert.equal(playground.edited, false);
  for (const x of [3, 4]) playground.add({ x, y: 2 });
  assert.deepEqual(
    playground.points.map(({ name }) => name),
    ["A", "B"],
  );
});
