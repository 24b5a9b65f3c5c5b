// Stretches of videos side by side, which start together. Each stops at its own end. It calls no service.

import { element, partsOf } from "../common/dom.js";
import { Player } from "../common/player.js";
import { timestamp } from "../common/time.js";

export default class Clips {
  /**
   * @param {ShadowRoot} root
   * @param {Host} host
   */
  constructor(root, host) {
    this.host = host;
    /** @type {ClipsParts} */
    this.parts = partsOf(root);
    /** @type {{ clip: Clip, player: Player }[]} */
    this.shown = [];
    this.data = "";
    this.parts.play.onclick = () => (this.playing ? this.pause() : this.play());
    this.parts.slider.oninput = () => {
      this.pause();
      this.seek(this.parts.slider.valueAsNumber);
    };
  }

  /** @param {{ clips: Clip[], autoplay: boolean }} data */
  async update(data) {
    if (JSON.stringify(data) === this.data) return;
    this.data = JSON.stringify(data);
    this.pause();
    this.shown = data.clips.map((clip) => {
      const video = element("video", { muted: true, playsInline: true, preload: "auto", poster: clip.poster });
      video.onpause = () => this.draw();
      // A hidden tab draws no frames, and the clip must stop there too.
      video.ontimeupdate = () => this.draw();
      return { clip, player: new Player(this.host, video, () => this.draw()) };
    });
    const figures = this.shown.map(({ clip, player }) => {
      const times = ` ${timestamp(clip.start)} to ${timestamp(clip.end)}`;
      const caption = element("figcaption", {}, clip.title, element("span", { className: "faint" }, times));
      return element("figure", {}, player.video, caption);
    });
    this.parts.clips.replaceChildren(...figures);
    this.parts.slider.max = String(Math.max(...data.clips.map((clip) => clip.end - clip.start)));
    this.parts.play.disabled = !data.clips.some((clip) => clip.source);
    await Promise.all(this.shown.map(({ clip, player }) => player.load(clip.source)));
    for (const { clip, player } of this.shown) player.video.hidden = !(clip.source || clip.poster);
    this.seek(0);
    if (data.autoplay) this.play();
  }

  get playing() {
    return this.shown.some(({ player }) => !player.video.paused);
  }

  /** The clips that have something left to play. */
  get unfinished() {
    return this.shown.filter(({ clip, player }) => clip.source && player.time < clip.end - 0.02 && !player.video.ended);
  }

  play() {
    if (!this.unfinished.length) this.seek(0);
    for (const { player } of this.unfinished) player.play();
  }

  pause() {
    for (const { player } of this.shown) player.pause();
  }

  /** @param {number} offset Seconds from each clip's start. */
  seek(offset) {
    for (const { clip, player } of this.shown) player.seek(Math.min(clip.start + offset, clip.end));
  }

  draw() {
    for (const { clip, player } of this.shown) {
      if (player.time >= clip.end && !player.video.paused) {
        player.video.pause();
        player.seek(clip.end); // A busy browser has played on by the time that it gets here.
      }
      player.video.parentElement?.classList.toggle("over", this.playing && player.video.paused);
    }
    const offsets = this.shown.map(({ clip, player }) => Math.min(player.time, clip.end) - clip.start);
    const offset = Math.max(0, ...offsets);
    this.parts.slider.valueAsNumber = offset;
    this.parts.clock.textContent = `${timestamp(offset)} of ${timestamp(Number(this.parts.slider.max))}`;
    this.parts.play.textContent = this.playing ? "Pause" : "Play";
  }

  destroy() {
    this.pause();
  }
}
