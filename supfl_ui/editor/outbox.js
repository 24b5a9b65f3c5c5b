// Holds each edit until the server says that it is on disk, through reloads and restarts.

import { call } from "../static/call.js";
import { randomKey } from "./keyed.js";

const RETRY_MS = 1500;
const BATCH = 100; // Fewer than the receipts that the server keeps, so a repeat changes nothing.
const outboxes = new Map();

// Undo reverses only this tab's edits. A duplicated tab inherits the storage of its original.
const duplicated = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
const author = (!duplicated && sessionStorage.getItem("supfl-author")) || randomKey();
sessionStorage.setItem("supfl-author", author);

addEventListener("beforeunload", (event) => {
  if ([...outboxes.values()].some((outbox) => outbox.failure && outbox.edits.length)) {
    event.preventDefault();
  }
});

// An outbox outlives the editor, so that leaving the page does not strand the last edits.
export function outboxFor(task) {
  if (!outboxes.has(task)) outboxes.set(task, new Outbox(`supfl-outbox-${task}`));
  return outboxes.get(task);
}

class Outbox {
  constructor(storageKey) {
    this.storageKey = storageKey;
    this.edits = JSON.parse(sessionStorage.getItem(storageKey) ?? "[]");
    this.sheets = new Map();
    this.failure = null;
  }

  // `onAnswer` gets the messages of any edits that the server refused for good.
  watch(service, video, onAnswer) {
    Object.assign(this, { service, video, onAnswer });
    this.sync();
  }

  send(layer, edit) {
    this.keep([...this.edits, { ...edit, layer, video: this.video, receipt: randomKey() }]);
    this.sync();
  }

  saved(layer) {
    return this.sheets.get(this.video)?.[layer];
  }

  waiting(layer) {
    return this.edits.filter((edit) => edit.video === this.video && edit.layer === layer);
  }

  keep(edits) {
    this.edits = edits;
    sessionStorage.setItem(this.storageKey, JSON.stringify(edits));
  }

  // One request at a time keeps edits in order. Those made meanwhile travel together in the next.
  async sync() {
    this.due = true;
    if (this.busy) return;
    this.busy = true;
    clearTimeout(this.retry);
    while (this.due) {
      this.due = false;
      const refusals = await this.exchange();
      this.onAnswer(refusals);
    }
    this.busy = false;
    if (this.failure && this.edits.length) this.retry = setTimeout(() => this.sync(), RETRY_MS);
  }

  async exchange() {
    const [video, edits] = [this.video, this.edits.slice(0, BATCH)];
    try {
      const answer = await call(this.service, "sync", { author, video, edits });
      this.keep(this.edits.filter((edit) => !answer.settled.includes(edit.receipt)));
      if (answer.sheets) this.sheets.set(video, answer.sheets);
      this.failure = answer.failure;
      this.due ||= !this.failure && this.edits.length > 0;
      return answer.refusals;
    } catch (error) {
      this.failure = error.message;
      return [];
    }
  }
}
