// Keeps one question to Python in flight. Edits made meanwhile are asked about together once it is
// answered, so a fast drag never builds a queue.

export class Refresher {
  /**
   * @param {() => Promise<unknown>} ask
   * @param {() => void} onSettled
   */
  constructor(ask, onSettled) {
    this.ask = ask;
    this.onSettled = onSettled;
    this.busy = false;
    this.due = false;
    this.error = "";
  }

  async refresh() {
    this.due = true;
    if (this.busy) return;
    this.busy = true;
    while (this.due) {
      this.due = false;
      this.error = await this.ask().then(
        () => "",
        (error) => error.message,
      );
      this.busy = this.due;
      this.onSettled();
    }
  }
}
