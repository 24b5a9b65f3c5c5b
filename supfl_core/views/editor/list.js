// The marks or chapters as rows: a picture, the time, a name to type, and a button to remove.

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
   * @param {PinRow[]} pins
   * @param {boolean} chapters
   * @param {Thumbnails | null} thumbnails
   */
  draw(pins, chapters, thumbnails) {
    /** @type {(row: HTMLElement, pin: PinRow) => void} */
    const update = (row, pin) => {
      const [name, image, time] = [row.querySelector("input"), row.querySelector("img"), row.querySelector("time")];
      const [, remove] = row.querySelectorAll("button");
      const newlySelected = pin.selected && !row.classList.contains("selected");
      row.className = pin.selected ? "selected" : "";
      row.style.setProperty("--colour", pin.colour);
      time.textContent = timestamp(pin.time);
      image.hidden = !thumbnails;
      thumbnails?.fill(image, pin.pictured);
      if (!this.isTyping(name)) name.value = pin.name;
      name.defaultValue = pin.name;
      name.placeholder = chapters ? `Chapter ${pin.label}` : "Name (optional)";
      row.querySelector("small").textContent = sure(pin.confidence);
      remove.textContent = chapters ? "Merge ↑" : "✕";
      remove.title = remove.ariaLabel = chapters ? "Merge with the chapter before" : "Delete";
      remove.disabled = pin.fixed;
      if (newlySelected) this.reveal(row);
    };
    this.drawing = true;
    reconcile(this.list, pins, (key) => this.row(key), update);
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
    const name = element("input", { type: "text", ariaLabel: "Name", maxLength: 200 });
    const remove = element("button", { className: "remove" });
    name.setAttribute("list", "names");
    when.onclick = () => this.commands.select(key);
    remove.onclick = () => this.commands.remove(key);
    name.onchange = () => {
      const typed = name.value.trim();
      const save = () => this.commands.rename(key, typed);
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
    return element("li", {}, when, name, element("small", { className: "faint" }), remove);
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
