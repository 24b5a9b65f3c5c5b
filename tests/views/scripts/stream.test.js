import assert from "node:assert/strict";
import { test } from "node:test";
import { wanted } from "../../../supfl_core/views/notebook/stream.js";

const HOUR = { duration: 3600, count: 900 };

test("a player asks only for the pieces near its playhead", () => {
  assert.deepEqual(wanted(HOUR, 1001, false), [250]);
  assert.deepEqual(wanted(HOUR, 1003.5, false), [250, 251]);
  assert.deepEqual(wanted(HOUR, 1001, true), [250, 251, 252]);
});

test("there is no piece after the last", () => {
  assert.deepEqual(wanted(HOUR, 3595, true), [898, 899]);
  assert.deepEqual(wanted(HOUR, 3600, true), [899]);
});
