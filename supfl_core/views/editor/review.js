// The review: it plays the moment most worth a look, offers names, and turns the answer into a mark.

import { element } from "../common/dom.js";
import { timestamp } from "../common/time.js";
import { idlePins, marked } from "./gestures.js";
import { OFFERED_KEYS } from "./keys.js";
import { IDLE } from "./sheet.js";

export class Review {
  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
    /** @type {Replies["review"] | null} */
    this.reply = null;
    /** @type {Record<string, number[]>} */
    this.skipped = {};
    /** @type {string[]} The video of each answer, so that undo can go back to it. */
    this.answered = [];
    this.failure = "";
  }

  // The open question. There is none while its video is still being fetched.
  get moment() {
    const { review, video } = this.editor.data;
    return review && this.reply?.question?.video === video ? this.reply.question : null;
  }

  /**
   * A video that the user goes to is reviewed first, or Back could never leave the one ahead.
   * @param {EditorData | undefined} earlier
   */
  follow(earlier) {
    const { review, video, task } = this.editor.data;
    if (!review) this.interrupt();
    else if (!earlier?.review || task !== earlier.task) this.ask();
    else if (video !== earlier.video && this.moment) this.play();
    else if (video !== earlier.video) this.ask(video);
    else if (this.failure) this.ask();
  }

  /** @param {string | null} only */
  async ask(only = null) {
    const { host, data, queue } = this.editor;
    if (!data.review) return;
    const asking = Symbol();
    this.asking = asking;
    this.reply &&= { ...this.reply, question: undefined };
    this.failure = "";
    this.interrupt();
    this.editor.draw();
    try {
      await queue.done;
      const reply = await host.call(data.service, "review", {
        video: this.editor.data.video,
        skipped: this.skipped,
        only,
      });
      if (asking !== this.asking) return;
      this.reply = reply;
      if (this.moment) this.play();
      else if (reply.question) host.changed(`${reply.question.video} at ${Date.now()}`);
    } catch (error) {
      this.failure = /** @type {Error} */ (error).message;
    }
    this.editor.draw();
  }

  // The clip plays once, and then rests on the moment that is asked about.
  play() {
    const { player, data } = this.editor;
    this.playing = Boolean(data.source);
    player.seek(this.playing ? this.moment.clip[0] : this.moment.time);
    if (this.playing) player.play();
  }

  /** @param {number} time */
  showTime(time) {
    const { player } = this.editor;
    if (!this.playing || !this.moment || (time < this.moment.clip[1] && !player.video.ended)) return;
    this.interrupt();
    player.seek(this.moment.time);
  }

  interrupt() {
    if (this.playing) this.editor.player.pause();
    this.playing = false;
  }

  // The playhead is at the question until the user takes it elsewhere. Keys then edit as usual.
  get isAtMoment() {
    return Boolean(this.moment) && (this.playing || Math.abs(this.editor.player.time - this.moment.time) < 0.05);
  }

  replay() {
    if (this.isAtMoment) this.play();
    return this.isAtMoment;
  }

  /**
   * Returns whether the key was the review's. Between two questions it is, and does nothing.
   * @param {string} name
   * @param {boolean} anywhere Whether it is the answer wherever the playhead is.
   */
  answer(name, anywhere = false) {
    const { moment, editor } = this;
    if (!moment) return editor.data.review && !this.failure && this.reply?.question !== null;
    if (!(anywhere || this.isAtMoment)) return false;
    const [start, end] = moment.idle;
    const { commands } = editor;
    const change = marked(commands.scene, moment.time, name, false);
    commands.change(name === IDLE ? { ...change, add: idlePins({ name, start, end }) } : change);
    this.answered.push(moment.video);
    this.ask();
    return true;
  }

  skip() {
    const { moment } = this;
    if (moment) this.skipped[moment.video] = [...(this.skipped[moment.video] ?? []), moment.time];
    this.ask();
  }

  // Undoes the last answer, whose question then comes up again.
  takeBack() {
    if (!this.editor.data.review || !this.answered.length) return false;
    const video = this.answered.pop();
    this.editor.queue.send({ action: "undo" }, video);
    this.ask(video);
    return true;
  }

  draw() {
    const { parts, data, names } = this.editor;
    const { moment, reply } = this;
    parts.review.hidden = !data.review;
    const idle = reply?.question === null ? "Nothing is left to ask here." : "Looking for the next moment…";
    parts.question.textContent = moment ? `Which step is at ${timestamp(moment.time)}?` : this.failure || idle;
    parts.reason.textContent = moment?.reason ?? "";
    const percent = (/** @type {number} */ share) => `${Math.round(100 * share)}%`;
    parts.standing.textContent = reply
      ? `${percent(reply.checked)} of all the time is checked. About ${percent(reply.wrong)} of the unfinished recordings is probably still wrong.`
      : "";
    const shown = JSON.stringify([moment, reply?.question === null, names.all]);
    if (shown === this.shown) return;
    /** @type {string} */
    this.shown = shown;
    /** @type {(cap: string, words: string, colour: string, act: () => void) => HTMLElement} */
    const button = (cap, words, colour, onclick) => {
      const made = element("button", { onclick }, element("kbd", { textContent: cap }), element("span", {}, words));
      made.style.setProperty("--colour", colour);
      return made;
    };
    const answers = (moment ? [moment.shown, ...moment.others] : []).map((name, i) => {
      const words = name === IDLE ? "No step: idle" : name;
      return button(i ? OFFERED_KEYS[i - 1] : "Enter", words, names.colour(name), () => this.answer(name, true));
    });
    const next = button("N", moment ? "Cannot tell" : "Look in all recordings", "var(--line)", () => this.skip());
    parts.answers.replaceChildren(...answers, ...(moment || reply?.question === null ? [next] : []));
  }
}
