// Holds each edit until the server says that it is on disk, through reloads and restarts.

const RETRY_MS = 1500;
const BATCH = 100; // Fewer than the receipts that the server keeps, so a repeat changes nothing.

// `crypto.randomUUID` is missing on a page that is served to a class over plain HTTP.
export const randomKey = () => [...crypto.getRandomValues(new Uint32Array(2))].map((x) => x.toString(36)).join("");

/**
 * A queue outlives the editor, so that leaving the page does not strand the last edits.
 * @param {Host} host
 * @param {string} task
 */
export function queueFor(host, task) {
  if (!host.queues.has(task)) {
    const queue = new EditQueue(host, task);
    host.queues.set(task, queue);
    addEventListener("beforeunload", (event) => queue.failure && queue.edits.length && event.preventDefault());
  }
  return host.queues.get(task);
}

export class EditQueue {
  /**
   * @param {Host} host
   * @param {string} task
   */
  constructor(host, task) {
    this.host = host;
    this.storageKey = `supfl-outbox-${task}`; // Browsers hold unsaved edits under this key: keep it.
    /** @type {QueuedEdit[]} */
    this.edits = JSON.parse(host.storage.getItem(this.storageKey) ?? "[]");
    /** @type {Map<string, SavedSheet>} */
    this.sheets = new Map();
    /** @type {string | null} */
    this.failure = null;
  }

  /**
   * `onAnswer` gets the messages of any edits that the server refused for good.
   * @param {string} service
   * @param {string} video
   * @param {(refusals: string[]) => void} onAnswer
   */
  watch(service, video, onAnswer) {
    this.service = service;
    this.video = video;
    this.onAnswer = onAnswer;
    this.sync();
  }

  /**
   * @param {Edit} edit
   * @param {string} video
   */
  send(edit, video = this.video) {
    this.keep([...this.edits, { ...edit, video, receipt: randomKey() }]);
    this.sync();
  }

  get saved() {
    return this.sheets.get(this.video);
  }

  get waiting() {
    return this.edits.filter((edit) => edit.video === this.video);
  }

  /** @param {QueuedEdit[]} edits */
  keep(edits) {
    this.edits = edits;
    this.host.storage.setItem(this.storageKey, JSON.stringify(edits));
  }

  // One request at a time keeps edits in order. Those made meanwhile travel together in the next.
  // `done` resolves when the last of them has been answered.
  sync() {
    this.due = true;
    if (!this.busy) this.done = this.drain();
  }

  async drain() {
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
      const answer = await this.host.call(this.service, "sync", { author: this.host.author, video, edits });
      this.keep(this.edits.filter((edit) => !answer.settled.includes(edit.receipt)));
      if (answer.sheet) this.sheets.set(video, answer.sheet);
      this.failure = answer.failure;
      this.due ||= !this.failure && this.edits.length > 0;
      return answer.refusals;
    } catch (error) {
      this.failure = /** @type {Error} */ (error).message;
      return [];
    }
  }
}
