import assert from "node:assert/strict";
import test from "node:test";
import { Commands } from "../../../supfl_core/views/editor/commands.js";
import { commandFor } from "../../../supfl_core/views/editor/keys.js";
import { currentSheet } from "../../../supfl_core/views/editor/sheet.js";
import { openSuggestions } from "../../../supfl_core/views/editor/suggestions.js";
import "./fakes.js";

// An editor of a ten-second video, with pins at these times.
function editing(layer, times) {
  const edits = [{ action: "add", pins: Object.fromEntries(times.map((time) => [`at${time}`, { time, name: "" }])) }];
  const said = [];
  const player = { time: 0, seek: (time) => Object.assign(player, { time }) };
  const commands = new Commands({
    player,
    chapters: layer === "chapters",
    data: { duration: 10 },
    get sheet() {
      return currentSheet(undefined, edits);
    },
    send: (edit) => edits.push(edit),
    say: (message) => said.push(message),
    draw() {},
  });
  return { commands, said, times: () => commands.pins.map((pin) => pin.time) };
}

test("marking where there is a mark names it, and adds none", () => {
  const { commands, times } = editing("marks", [2]);
  commands.seek(2.001);
  commands.add("Cut");
  commands.seek(99);
  commands.add();
  assert.deepEqual([times(), commands.pins[0].name], [[2, 10], "Cut"]);
});

test("the first chapter can be neither moved nor merged", () => {
  const { commands, times } = editing("chapters", [0, 4]);
  commands.nudge(1);
  commands.remove();
  assert.deepEqual(times(), [0, 4]);
  commands.seek(5);
  commands.remove();
  assert.deepEqual(times(), [0]);
});

test("a chapter's start stays between its neighbours, while a mark may pass one", () => {
  for (const [layer, expected] of [
    ["chapters", [0, 5.9, 6]],
    ["marks", [0, 6, 9]],
  ]) {
    const { commands, times } = editing(layer, [0, 4, 6]);
    commands.jump(1);
    commands.nudge(5);
    assert.deepEqual(times(), expected);
  }
});

test("a split at a boundary or at the end is refused in words", () => {
  const { commands, said, times } = editing("chapters", [0, 4]);
  for (const time of [4.05, 9.95, 7]) {
    commands.seek(time);
    commands.add();
  }
  assert.deepEqual([times(), said.length], [[0, 4, 7], 2]);
});

test("keys ask for commands, unless they are typed or meant for the browser", () => {
  const press = (key, more, inField = false) =>
    commandFor({ key, composedPath: () => [{ closest: () => inField }], ...more });
  assert.deepEqual(press("M"), ["add"]);
  assert.deepEqual(press("3"), ["useName", 2]);
  assert.deepEqual(press("Z", { ctrlKey: true, shiftKey: true }), ["redo"]);
  assert.deepEqual(press("ArrowLeft", { repeat: true }), ["step", -1]);
  assert.deepEqual(press("m", { repeat: true }), ["hold"]);
  assert.deepEqual([press("f", { ctrlKey: true }), press("m", {}, true), press("q")], [null, null, null]);
});

test("a mark answers the pick whose chapter holds it, or the nearest start", () => {
  const picks = [0, 4, 8].map((start) => ({ key: `p${start}`, start, middle: start + 2 }));
  const open = (atStarts) => openSuggestions(picks, [{ key: "m", time: 3.5 }], atStarts).map(({ time }) => time);
  assert.deepEqual(open(false), [6, 10]);
  assert.deepEqual(open(true), [0, 8]);
});

test("idle time begins and ends by one key, which never replaces a mark", () => {
  const { commands, said } = editing("marks", [2]);
  for (const time of [2, 3, 5]) {
    commands.seek(time);
    commands.idle();
  }
  assert.deepEqual([commands.pins.map((pin) => pin.name), said.length], [["", "(idle)", "(end of idle)"], 1]);
});
