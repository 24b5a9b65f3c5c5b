import assert from "node:assert/strict";
import test from "node:test";
import { numbered } from "../../../supfl_core/views/explorer/labels.js";

test("picks in one place get different sides, until there is no room", () => {
  const { text, textposition } = numbered(Array(9).fill([50, 50]));
  assert.deepEqual(text, ["1", "2", "3", "4", "5", "6", "7", "8", ""]);
  assert.equal(new Set(textposition.slice(0, 8)).size, 8);
});

test("a number keeps off the diamond above it", () => {
  const places = [50, 35].map((y) => [50, y]);
  assert.deepEqual(numbered(places).textposition, ["bottom center", "top center"]);
});
