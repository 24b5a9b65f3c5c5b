// The editor. It shows an edit at once, asks for the steps around it, and has the queue save it.

import { Curves } from "../common/curves.js";
import { partsOf } from "../common/dom.js";
import { SegmentMap } from "../common/map.js";
import { Player } from "../common/player.js";
import { timestamp } from "../common/time.js";
import { Commands } from "./commands.js";
import { commandFor, legend } from "./keys.js";
import { PinList } from "./list.js";
import { Names } from "./names.js";
import { queueFor } from "./queue.js";
import { Review } from "./review.js";
import { BOUNDARY, currentSheet, isStep } from "./sheet.js";
import { Thumbnails } from "./thumbnails.js";
import { Timeline } from "./timeline.js";
import { saving, wording } from "./wording.js";

/** @type {Replies["steps"]} */
const UNSOLVED = { steps: [], names: [], warning: "" };

export default class Editor {
  /**
   * @param {ShadowRoot} root
   * @param {Host} host
   */
  constructor(root, host) {
    this.host = host;
    /** @type {EditorParts} */
    const parts = partsOf(root);
    const commands = new Commands(this);
    this.parts = parts;
    this.commands = commands;
    this.solved = UNSOLVED;
    this.listening = new AbortController();
    this.review = new Review(this);
    this.player = new Player(host, parts.video, (time) => this.showTime(time));
    this.timeline = new Timeline(parts.timeline, commands);
    this.curves = new Curves(parts.curves, parts.channels, (channels) =>
      host.call(this.data.service, "curves", { video: this.data.video, ...channels }),
    );
    this.list = new PinList(parts.list, commands);
    this.names = new Names(parts.chips, parts.names, (index) => commands.useName(index));
    this.map = new SegmentMap(parts.map, (time) => commands.goTo(time));
    this.listen();
  }

  listen() {
    const { parts, commands } = this;
    /** @type {<E extends Event>(target: EventTarget, type: string, listener: (event: E) => void) => void} */
    const on = (target, type, listener) =>
      target.addEventListener(type, /** @type {EventListener} */ (listener), { signal: this.listening.signal });
    on(parts.editor, "click", (/** @type {MouseEvent & { target: Element }} */ event) => {
      const { command, by } = /** @type {HTMLElement} */ (event.target.closest("[data-command]"))?.dataset ?? {};
      if (command) commands.run(/** @type {keyof Commands} */ (command), by ? Number(by) : undefined);
      // Otherwise Space and Enter would press the clicked button again.
      if (event.target.closest(event.detail ? "button, label" : "label")) commands.focus();
    });
    on(this.host.keyboard, "keydown", (/** @type {KeyboardEvent} */ event) => {
      const [command, argument] = (parts.editor.isConnected && commandFor(event)) || [];
      if (!command) return;
      event.preventDefault();
      commands.run(command, argument);
    });
    on(parts.speed, "change", () => {
      parts.video.playbackRate = parts.video.defaultPlaybackRate = Number(parts.speed.value);
      commands.focus();
    });
    on(parts.starts, "change", () => {
      this.host.storage.setItem(this.startsKey, String(parts.starts.checked));
      this.draw();
    });
    on(parts.channels, "change", () => commands.focus());
    for (const type of ["play", "pause", "emptied"]) {
      on(parts.video, type, () => (parts.play.textContent = parts.video.paused ? "Play" : "Pause"));
    }
    on(parts.video, "error", () => this.say("The video cannot be played. Try reloading the page."));
    on(window, "focus", () => this.queue.sync()); // Another tab may have been at work.
    on(window, "beforeunload", () => this.list.stopTyping());
  }

  /** @param {EditorData} data */
  update(data) {
    const earlier = this.data;
    /** @param {(keyof EditorData)[]} fields */
    const changed = (...fields) => fields.some((field) => data[field] !== earlier?.[field]);
    const anotherVideo = changed("task", "video");
    if (anotherVideo) this.list.stopTyping();
    this.data = data;
    if (anotherVideo || changed("digest")) this.pageDigest = data.digest;
    this.queue = queueFor(this.host, data.task);
    this.queue.watch(data.service, data.video, (refusals) => this.answered(refusals));
    this.player.load(data.source, data.offset);
    if (changed("task")) {
      this.parts.starts.checked = (this.host.storage.getItem(this.startsKey) ?? `${data.at_starts}`) === "true";
    }
    if (anotherVideo || changed("model_key")) this.curves.open(data.curves);
    if (anotherVideo || changed("model_key", "has_features")) this.askForMap();
    if (anotherVideo) {
      this.thumbnails = data.has_file ? new Thumbnails(this.host, data.service, data.video) : null;
      this.solved = { ...UNSOLVED, names: this.solved.names };
      this.parts.list.replaceChildren();
      this.notice = "";
    }
    // On a page that it shares, the editor must not take the keys from where the user is typing.
    const otherCamera = earlier?.source && data.source && changed("source");
    if (this.host.keyboard === document && (otherCamera || anotherVideo || changed("review"))) this.commands.focus();
    this.parts.keys.replaceChildren(...legend(data.has_file));
    this.draw();
    if (anotherVideo || changed("duration")) {
      this.timeline.open(data.duration, data.labels);
      this.curves.span(0, data.duration);
      this.player.seek(Math.min(data.at, data.duration));
    }
    this.review.follow(earlier);
  }

  get startsKey() {
    return `supfl-starts-${this.data.task}`;
  }

  get steps() {
    return this.solved.steps;
  }

  // Whether the model knows steps by name, and does not just cut where the picture changes.
  get trained() {
    return this.solved.names.length > 0;
  }

  // What the steps depend on.
  get question() {
    const { video, model_key, has_features } = this.data;
    const pins = this.sheet.pins.map(({ time, name }) => `${time.toFixed(3)} ${name}`).sort();
    return JSON.stringify([video, model_key, has_features, this.sheet.finished, pins]);
  }

  // The steps are asked for beside the saving, not after it. One request at a time: the latest.
  async solve() {
    const { data, sheet, question } = this;
    const finishing = this.queue.waiting.some((edit) => edit.action === "finish"); // It adds pins.
    if (this.solving || finishing || question === this.asked || !this.queue.saved) return;
    this.solving = true;
    /** @type {string | null} */
    this.asked = question;
    const pins = { video: data.video, pins: sheet.byKey, finished: sheet.finished };
    try {
      const solved = await this.host.call(data.service, "steps", pins);
      // An answer that an edit overtook would take back what that edit shows.
      if (question === this.question) this.solved = solved;
      else this.asked = null;
    } catch (error) {
      this.solved = { ...this.solved, warning: /** @type {Error} */ (error).message, failed: true };
    }
    this.solving = false;
    if (!this.listening.signal.aborted) this.draw();
  }

  // The map stands in for the video, where there is none.
  async askForMap() {
    const { service, video, has_file, has_features } = this.data;
    this.map.show(null);
    if (has_file || !has_features) return;
    // The steps' answer says why a model does not fit.
    const overview = await this.host.call(service, "overview", { video }).catch(() => {});
    if (!overview || video !== this.data.video) return;
    this.map.show(overview);
    this.draw();
  }

  /** @param {Edit} edit */
  send(edit) {
    this.notice = "";
    this.queue.send(edit);
    this.draw();
  }

  /** @param {string[]} refusals */
  answered(refusals) {
    if (this.listening.signal.aborted) return;
    if (refusals.length) this.notice = refusals.join(" ");
    if (this.solved.failed && !this.queue.failure) this.asked = null; // The server is back.
    this.draw();
    // The host hears of every change, even one back to what it shows: it may be redrawing.
    const { digest } = this.queue.saved ?? this.data;
    if (digest !== this.pageDigest) this.host.changed(digest);
    /** @type {string} */
    this.pageDigest = digest;
  }

  /** @param {string} message */
  say(message) {
    this.notice = message;
    this.drawControls();
  }

  draw() {
    const { data, queue, commands, names } = this;
    this.sheet = currentSheet(queue.saved, queue.waiting);
    this.solve();
    names.update([...data.names, ...this.solved.names], this.sheet.pins, data.palette);
    this.inIdle = commands.inIdle;
    /** @type {<Item extends { key?: string, name: string }>(item: Item) => Item & Look} */
    const look = (item) => ({ ...item, colour: names.colour(item.name), selected: item.key === commands.chosen });
    this.timeline.draw(this.steps.map(look), this.sheet.pins, commands.handles.map(look));
    const pale = this.steps.filter((step) => this.trained && !step.own);
    const rows = [
      ...this.sheet.pins.filter((pin) => pin.name !== BOUNDARY),
      ...pale.map((step) => ({ key: `pale-${step.start}`, time: step.pictured, name: step.name, step })),
    ].sort((a, b) => a.time - b.time);
    this.list.draw(data.review ? [] : rows.map(look), this.thumbnails);
    this.parts.empty.hidden = data.review || rows.length > 0;
    this.review.draw();
    this.drawControls();
  }

  drawControls() {
    const { parts, data, sheet, queue } = this;
    for (const [name, text] of Object.entries(wording(this))) parts[name].textContent = text;
    parts.editor.ariaBusy = String(Boolean(this.solving) || !queue.saved);
    parts.screen.hidden = parts.play.hidden = parts.speed.hidden = !data.has_file;
    parts.overview.hidden = !this.map.overview;
    const [marked, pale] = [sheet.pins.some(isStep), this.steps.some((step) => !step.own)];
    parts.tick.checked = sheet.finished;
    parts.tick.disabled = !marked && !(this.trained && pale);
    parts.other.hidden = sheet.finished || !marked || !pale || data.review;
    parts.clear.hidden = !sheet.pins.length || data.review;
    parts.undo.disabled = !sheet.canUndo && !this.review.answered.length;
    parts.redo.disabled = !sheet.canRedo;
    const { state, text, reason } = saving(queue);
    parts.saved.dataset.state = state;
    parts.saved.textContent = text;
    parts.failure.textContent = reason ?? this.notice;
  }

  /** @param {number} time */
  showTime(time) {
    this.parts.clock.textContent = `${timestamp(time)} / ${timestamp(this.data.duration)}`;
    this.timeline.showTime(time);
    this.map.light(time);
    if (this.commands.inIdle !== this.inIdle) this.draw();
    this.review.showTime(time);
  }

  destroy() {
    this.listening.abort();
    this.map.destroy();
  }
}
