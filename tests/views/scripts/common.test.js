import assert from "node:assert/strict";
import test from "node:test";
import { Player } from "../../../supfl_core/views/common/player.js";
import { segmentAt, ticks, timestamp } from "../../../supfl_core/views/common/time.js";
import { fakeElement, settled } from "./fakes.js";

test("times carry into minutes and hours after they are rounded", () => {
  const seconds = [0, 5.24, 59.96, 61.5, 3599.96, 3725.3];
  assert.deepEqual(seconds.map(timestamp), ["0:00.0", "0:05.2", "1:00.0", "1:01.5", "1:00:00.0", "1:02:05.3"]);
});

test("ticks are round times within the range, and no closer than asked", () => {
  assert.deepEqual(ticks(61, 120, 16), [[90, "1:30"]]);
  assert.deepEqual([ticks(0, 5, 2).map(([time]) => time), ticks(3.2, 3.8, 0.1)], [[0, 2, 4], []]);
});

test("a moment lies in the last segment that has begun", () => {
  const edges = [0, 0.5, 1, 2.25, 4, 4.5];
  for (let time = -1; time < 6; time += 0.25) {
    const begun = edges.slice(0, -1).filter((edge) => edge <= time).length;
    assert.equal(segmentAt(edges, time), Math.max(begun - 1, 0), `at ${time}`);
  }
});

test("a video that the host delivers late does not replace a newer one", async () => {
  const deliver = {};
  const host = { videoUrl: (source) => new Promise((resolve) => Object.assign(deliver, { [source]: resolve })) };
  const video = { ...fakeElement(), load() {}, removeAttribute() {} };
  const player = new Player(host, video, () => {});
  player.load("old");
  player.load("new");
  deliver.new("blob:new");
  deliver.old("blob:old");
  await settled();
  assert.equal(video.src, "blob:new");
});
