// Makes an element. Children that are strings become text, never markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;
export const rounded = (value, digits = 3) => String(Number(value.toPrecision(digits)));
