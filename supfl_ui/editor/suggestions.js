// The model's picks, offered as marks.

import { element } from "../static/dom.js";
import { timestamp } from "../static/time.js";
import { reconcile } from "./keyed.js";

// The picks that no mark has answered yet. A mark answers the pick whose chapter it lies in, or,
// where marks are starts, the nearest start.
export function openOffers(picks, marks, atStarts) {
  if (!picks.length) return [];
  const offers = picks.map((pick) => ({ ...pick, time: atStarts ? pick.start : pick.middle }));
  const answered = new Set();
  for (const { key, time } of marks) {
    const away = (offer) => Math.abs(offer.start - time);
    const nearest = offers.reduce((best, offer) => (away(offer) < away(best) ? offer : best));
    const holding = offers.findLast((offer) => offer.start <= time);
    answered.add(key).add((atStarts ? nearest : holding)?.key);
  }
  return offers.filter((offer) => !answered.has(offer.key));
}

export class Suggestions {
  // `editor` has seek(time) and accept(offers).
  constructor(strip, editor) {
    Object.assign(this, { strip, editor });
  }

  draw(offers, thumbnails) {
    const create = () => {
      const look = element("button", { className: "look", title: "Go there" });
      look.append(element("img", { alt: "" }), element("span"));
      return element("li", {}, look, element("button", { textContent: "Accept" }));
    };
    reconcile(this.strip, offers, create, (card, offer) => {
      const [look, accept] = card.children;
      const [image, caption] = look.children;
      caption.textContent = `${timestamp(offer.time)} ${offer.name}`;
      image.hidden = !thumbnails;
      thumbnails?.fill(image, offer.middle);
      look.onclick = () => this.editor.seek(offer.time);
      accept.onclick = () => this.editor.accept([offer]);
    });
  }
}
