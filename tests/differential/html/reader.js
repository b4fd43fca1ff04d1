// What a reader does with the report. A test's script follows, and passes what it saw to `answer`.

const one = (selector) => document.querySelector(selector);
const every = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => every(selector).map((node) => node.textContent);

/** The exact sizes, which the page shows when they are pointed at. */
const sizes = (selector) =>
  every(`${selector} .number[title]`).map((node) => Number(node.title.replace(/\D/g, "")));

const click = (selector, text) => every(selector).find((node) => node.textContent === text).click();

function enter(selector, value) {
  one(selector).value = value;
  for (const type of ["input", "change"]) one(selector).dispatchEvent(new Event(type));
}

function press(selector, ...keys) {
  for (const key of keys) one(selector).dispatchEvent(new KeyboardEvent("keydown", { key }));
}

/** Leaves only the result in the page, in characters that need no escaping there. */
function answer(result) {
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  document.body.textContent = `ANSWER${JSON.stringify(result).replace(/[<>&\u00a0]/g, escape)}ANSWER`;
}
