// Fills <img> elements with frames of one video. One request at a time leaves room for saving.

const BATCH = 8;

export class Thumbnails {
  /**
   * @param {Host} host
   * @param {string} service
   * @param {string} video
   */
  constructor(host, service, video) {
    this.ask = (/** @type {number[]} */ times) => host.call(service, "thumbnails", { video, times });
    /** @type {Map<number, string | null>} */
    this.pictures = new Map();
    /** @type {Map<HTMLImageElement, number>} */
    this.wanted = new Map();
  }

  /**
   * @param {HTMLImageElement} image
   * @param {number} time
   */
  fill(image, time) {
    const known = this.pictures.get(time);
    this.wanted.delete(image);
    if (known && image.src !== known) image.src = known;
    if (known !== undefined) return;
    this.wanted.set(image, time);
    this.fetching ??= Promise.resolve().then(() => this.fetch());
  }

  async fetch() {
    while (this.wanted.size) {
      const times = [...new Set(this.wanted.values())].slice(0, BATCH);
      // A picture that cannot be had leaves its place blank, and marking goes on.
      /** @type {Replies["thumbnails"]} */
      const pictures = await this.ask(times).catch(() => ({}));
      for (const [i, time] of times.entries()) this.pictures.set(time, pictures[i] ?? null);
      for (const [image, time] of [...this.wanted]) {
        if (image.isConnected) this.fill(image, time);
        else this.wanted.delete(image);
      }
    }
    this.fetching = null;
  }
}
