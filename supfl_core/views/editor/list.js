// The marks, and the model's steps between them, as rows: a picture, the time, a name and a button.

import { clamp, element } from "../common/dom.js";
import { timestamp } from "../common/time.js";
import { reconcile } from "./keyed.js";
import { sure } from "./wording.js";

export class PinList {
  /**
   * @param {HTMLElement} list
   * @param {Commands} commands
   */
  constructor(list, commands) {
    this.list = list;
    this.commands = commands;
  }

  /**
   * @param {Row[]} rows
   * @param {Thumbnails | null} thumbnails
   */
  draw(rows, thumbnails) {
    this.rows = new Map(rows.map((row) => [row.key, row]));
    /** @type {(row: HTMLElement, pin: Row) => void} */
    const update = (row, pin) => {
      const [name, image, time] = [row.querySelector("input"), row.querySelector("img"), row.querySelector("time")];
      const [, act] = row.querySelectorAll("button");
      const newlySelected = pin.selected && !row.classList.contains("selected");
      row.className = pin.step ? "pale" : pin.selected ? "own selected" : "own";
      row.style.setProperty("--colour", pin.colour);
      time.textContent = timestamp(pin.time);
      image.hidden = !thumbnails;
      thumbnails?.fill(image, pin.time);
      if (!this.isTyping(name)) name.value = pin.name;
      name.defaultValue = name.title = pin.name;
      act.textContent = pin.step ? `${sure(pin.step.confidence).split(" ")[0]} ✓` : "✕";
      act.title = act.ariaLabel = pin.step ? `That is right. ${sure(pin.step.confidence)}` : "Delete";
      if (newlySelected) this.reveal(row);
    };
    this.drawing = true;
    reconcile(this.list, rows, (key) => this.row(key), update);
    this.drawing = false;
  }

  /** @param {string} key */
  startTyping(key) {
    const row = [...this.list.querySelectorAll("li")].find((child) => child.dataset.key === key);
    row?.querySelector("input").select();
  }

  // A name is saved when its field loses the focus.
  stopTyping() {
    [...this.list.querySelectorAll("input")].find((name) => this.isTyping(name))?.blur();
  }

  /** @param {HTMLInputElement} name */
  isTyping(name) {
    return /** @type {ShadowRoot} */ (this.list.getRootNode()).activeElement === name;
  }

  /** @param {string} key */
  row(key) {
    const parts = [element("img", { alt: "" }), element("time")];
    const when = element("button", { className: "when", title: "Go there" }, ...parts);
    const name = element("input", { type: "text", ariaLabel: "Name", placeholder: "Name (optional)", maxLength: 200 });
    const act = element("button", { className: "act" });
    const { commands } = this;
    const began = this.rows.get(key).step; // A pale row may be solved away while it is typed in.
    const pale = () => this.rows.get(key)?.step ?? began;
    name.setAttribute("list", "names");
    when.onclick = () => (pale() ? commands.goTo(pale().pictured) : commands.select(key));
    act.onclick = () => (pale() ? commands.adopt(pale()) : commands.remove(key));
    name.onchange = () => {
      const [typed, step] = [name.value.trim(), pale()];
      const save = () => (step ? commands.adopt(step, typed) : commands.rename(key, typed));
      // A row that a redraw moves loses the focus, and saving starts another redraw.
      if (this.drawing) queueMicrotask(save);
      else save();
    };
    name.onkeydown = (event) => {
      // The host cannot see into a shadow root, and would take the letters for its own shortcuts.
      event.stopPropagation();
      if (event.isComposing) return;
      if (event.key === "Escape") name.value = name.defaultValue;
      if (event.key === "Escape" || event.key === "Enter") this.commands.focus();
    };
    return element("li", {}, when, name, act);
  }

  /**
   * `scrollIntoView` would scroll the whole page as well.
   * @param {HTMLElement} row
   */
  reveal(row) {
    const { list } = this;
    const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
    list.scrollTop = clamp(list.scrollTop, lowest, row.offsetTop);
  }
}
