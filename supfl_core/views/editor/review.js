// The review: it plays the moment most worth a look, offers names, and turns the answer into a mark.

import { percent } from "../common/dom.js";
import { timestamp } from "../common/time.js";
import { drawButtons } from "./commands.js";
import { IDLE, idlePins } from "./scene.js";

export class Review {
  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
    /** @type {Record<string, number[]>} */
    this.skipped = {};
    /** @type {string[]} The video of each answer, so that undo can go back to it. */
    this.answered = [];
    /** @type {Question | null | undefined} Null if none is left, and undefined while it is sought. */
    this.next = undefined;
    this.failure = this.progress = "";
  }

  // The open question. There is none while its video is still being fetched.
  get question() {
    const { review, video } = this.editor.data;
    return review && this.next?.video === video ? this.next : null;
  }

  // The playhead is at the question until the user takes it elsewhere. Keys then edit as usual.
  get isAtMoment() {
    return Boolean(this.question) && (this.playing || Math.abs(this.editor.player.time - this.question.time) < 0.05);
  }

  /**
   * A video that the user goes to is reviewed first, or Back could never leave the one ahead.
   * @param {EditorData | undefined} earlier
   */
  follow(earlier) {
    const { review, video, task } = this.editor.data;
    if (!review) this.interrupt();
    else if (!earlier?.review || task !== earlier.task) this.ask();
    else if (video !== earlier.video && this.question) this.play();
    else if (video !== earlier.video) this.ask(video);
    else if (this.failure) this.ask();
  }

  /** @param {string | null} only */
  async ask(only = null) {
    const { editor, skipped } = this;
    if (!editor.data.review) return;
    const asking = Symbol();
    this.asking = asking;
    this.next = undefined;
    this.failure = "";
    this.interrupt();
    editor.draw();
    try {
      await editor.queue.done;
      const { question, checked, wrong } = await editor.ask("review", { skipped, only });
      if (asking !== this.asking) return;
      this.next = question;
      this.progress = `${percent(checked)} of all the time is checked. About ${percent(wrong)} of the unfinished recordings is probably still wrong.`;
      if (this.question) this.play();
      else if (question) editor.host.changed(`${question.video} at ${Date.now()}`);
    } catch (error) {
      this.failure = /** @type {Error} */ (error).message;
    }
    editor.draw();
  }

  // The clip plays once, and then rests on the moment that is asked about.
  play() {
    const { player, data } = this.editor;
    this.playing = Boolean(data.source);
    player.seek(this.playing ? this.question.clip[0] : this.question.time);
    if (this.playing) player.play();
  }

  /** @param {number} time */
  showTime(time) {
    const { player } = this.editor;
    if (!this.playing || !this.question || (time < this.question.clip[1] && !player.video.ended)) return;
    this.interrupt();
    player.seek(this.question.time);
  }

  interrupt() {
    if (this.playing) this.editor.player.pause();
    this.playing = false;
  }

  /**
   * Whether a key that also edits is the review's. Between two questions it is, and does nothing.
   * @param {string} name The answer that it gives.
   */
  takes(name) {
    if (!this.question) return this.editor.data.review && !this.failure && this.next !== null;
    if (!this.isAtMoment) return false;
    this.answer(name);
    return true;
  }

  /** @param {string | undefined} name */
  answer(name) {
    const { question, editor } = this;
    if (!name) return;
    const change = editor.scene.marked(question.time, name);
    editor.change(name === IDLE ? { ...change, add: idlePins(...question.idle) } : change);
    this.answered.push(question.video);
    this.ask();
  }

  skip() {
    const { question } = this;
    if (question) this.skipped[question.video] = [...(this.skipped[question.video] ?? []), question.time];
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
    const { editor, question, next } = this;
    const { parts } = editor;
    const waiting = next === null ? "Nothing is left to ask here." : "Looking for the next moment…";
    parts.review.hidden = !editor.data.review;
    parts.question.textContent = question ? `Which step is at ${timestamp(question.time)}?` : this.failure || waiting;
    parts.reason.textContent = question?.reason ?? "";
    parts.progress.textContent = this.progress;
    const answers = (question ? [question.shown, ...question.others] : []).map((name, i) => ({
      key: ["agree", "a", "s", "d"][i],
      cap: ["Enter", "A", "S", "D"][i],
      words: name === IDLE ? "No step: idle" : name,
      colour: editor.colour(name),
    }));
    const skip = {
      key: "n",
      cap: "N",
      words: question ? "Cannot tell" : "Look in all recordings",
      colour: "var(--line)",
    };
    drawButtons(parts.answers, question || next === null ? [...answers, skip] : []);
  }
}
