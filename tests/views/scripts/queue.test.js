import assert from "node:assert/strict";
import test from "node:test";
import { EditQueue } from "../../../supfl_core/views/editor/queue.js";
import { currentSheet } from "../../../supfl_core/views/editor/scene.js";
import { fakeHost, settled } from "./fakes.js";

const remove = (key) => ({ action: "add", pins: {}, replacing: [key] });
const sent = (call) => call.args.edits.map((edit) => edit.replacing[0]);

function answer(call, changes = {}) {
  const receipts = call.args.edits.map((edit) => edit.receipt);
  call.resolve({ settled: receipts, refusals: [], failure: null, sheet: null, ...changes });
  return settled();
}

function opened(stored, onAnswer = () => {}) {
  const host = fakeHost(stored);
  const queue = new EditQueue(host, "task");
  queue.watch("service", "video", onAnswer);
  return [queue, host.calls];
}

test("edits made during a request travel together, in order, in the next", async () => {
  const [queue, calls] = opened();
  for (const key of "abc") queue.send(remove(key));
  assert.equal(calls.length, 1);
  await answer(calls[0]);
  assert.deepEqual(sent(calls[1]), ["a", "b", "c"]);
  await answer(calls[1]);
  assert.deepEqual([queue.edits, calls.length], [[], 2]);
});

test("an edit whose answer was lost is sent again with the same receipt, after a reload too", async () => {
  const stored = {};
  const [queue, calls] = opened(stored);
  await answer(calls[0]);
  queue.send(remove("a"));
  calls[1].reject(new Error("No answer."));
  await settled();
  assert.equal(queue.failure, "No answer.");
  assert.deepEqual(opened(stored)[1][0].args.edits, calls[1].args.edits);

  queue.sync();
  assert.deepEqual(calls[2].args.edits, calls[1].args.edits);
  await answer(calls[2]);
  assert.deepEqual([queue.failure, opened(stored)[0].edits], [null, []]);
});

test("edits that version 1 left in the browser are sent, a hundred at a time", async () => {
  const edits = Array.from({ length: 130 }, (_, i) => ({
    ...remove(i),
    layer: "marks",
    video: "video",
    receipt: `r${i}`,
  }));
  const [, calls] = opened({ "supfl-outbox-task": JSON.stringify(edits) });
  await answer(calls[0]);
  assert.deepEqual([calls[0].args.edits, calls[1].args.edits], [edits.slice(0, 100), edits.slice(100)]);
});

test("a refusal is reported once", async () => {
  const heard = [];
  const [queue, calls] = opened({}, (refusals) => heard.push(...refusals));
  queue.send(remove("a"));
  await answer(calls[0]);
  await answer(calls[1], { refusals: ["Too late."] });
  queue.sync();
  await answer(calls[2]);
  assert.deepEqual([heard, queue.edits], [["Too late."], []]);
});

test("waiting edits are shown over the saved sheet, which stays as it was", () => {
  const saved = { pins: { a: { time: 1, name: "" }, b: { time: 2, name: "" } }, finished: true };
  const waiting = [
    { action: "add", pins: { a: { time: 3, name: "Cut" }, b: { time: 4, name: "" } }, replacing: ["a"] },
  ];
  assert.deepEqual(currentSheet(saved, waiting).pins, { a: { time: 3, name: "Cut" }, b: { time: 2, name: "" } });
  assert.equal(saved.pins.a.time, 1);
  assert.equal(currentSheet(saved, [remove("a")]).finished, true);
  assert.equal(currentSheet(saved, [remove("a"), remove("b")]).finished, false);
});
