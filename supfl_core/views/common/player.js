// A <video> that reports its position on every frame, and keeps a position with no video too.

export class Player {
  /**
   * @param {Host} host
   * @param {HTMLVideoElement} video
   * @param {(time: number) => void} onTime
   */
  constructor(host, video, onTime) {
    this.host = host;
    this.video = video;
    this.onTime = onTime;
    /** @type {string | null} */
    this.source = null;
    this.resting = this.offset = 0;
    const tick = () => {
      this.onTime(this.time);
      if (!video.paused && video.isConnected) requestAnimationFrame(tick);
    };
    video.addEventListener("play", tick);
    video.addEventListener("seeked", () => this.onTime(this.time));
    video.addEventListener("loadedmetadata", () => {
      // A browser that lacks the codec of the pictures may still play the sound, with no error.
      if (!video.videoWidth) host.cannotPlay(this.source);
      if (this.resting) video.currentTime = this.resting - this.offset;
      if (this.wanted) this.play();
    });
    video.addEventListener("error", () => {
      if (video.error.code >= MediaError.MEDIA_ERR_DECODE) host.cannotPlay(this.source);
    });
  }

  /**
   * Setting `src` restarts playback, so it is set only when it changes. The position is kept, as a
   * change of camera needs.
   * @param {string} source
   * @param {number} offset The second of the recording at which this file starts.
   */
  async load(source, offset = 0) {
    this.video.hidden = !source;
    if (source === this.source) return;
    this.resting = this.time;
    this.offset = offset;
    this.source = source;
    this.video.removeAttribute("src");
    this.video.load();
    const url = source && (await this.host.videoUrl(source));
    if (url && source === this.source) this.video.src = url;
  }

  get time() {
    return this.video.readyState ? this.video.currentTime + this.offset : this.resting;
  }

  /** @param {number} time */
  seek(time) {
    this.resting = time;
    if (this.video.readyState) this.video.currentTime = time - this.offset;
    this.onTime(time);
  }

  toggle() {
    if (!this.source) return;
    if (this.video.paused) this.video.play().catch(() => {});
    else this.video.pause();
  }

  // A video that is still being fetched plays when it has come.
  play() {
    this.wanted = !this.video.readyState;
    if (!this.wanted) this.video.play().catch(() => {});
  }

  pause() {
    this.wanted = false;
    this.video.pause();
  }
}
