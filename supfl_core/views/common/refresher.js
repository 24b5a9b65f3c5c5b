// Keeps one question to Python in flight. Edits made meanwhile are asked about together once it is
// answered, so a fast drag never builds a queue.

export class Refresher {
  constructor(ask, onSettled) {
    Object.assign(this, { ask, onSettled, busy: false, due: false, error: "" });
  }

  async refresh() {
    this.due = true;
    if (this.busy) return;
    this.busy = true;
    while (this.due) {
      this.due = false;
      this.error = await this.ask().then(() => "", (error) => error.message);
      this.busy = this.due;
      this.onSettled();
    }
  }
}
