// What the parts of the page share. Text from the profile enters the page only as text nodes.

const report = JSON.parse(document.getElementById("data").textContent);

const find = (selector, within = document) => within.querySelector(selector);

/** Children are nodes or strings, and a string is never parsed as markup. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const formatCount = (number) => number.toLocaleString("en-US");

const counted = (number, noun) => `${formatCount(number)} ${noun}${number === 1 ? "" : "s"}`;

function formatSize(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB", "PB", "EB"];
  let power = 0;
  while (power < units.length - 1 && bytes >= 999.95 * 1000 ** power) power++;
  return power ? `${(bytes / 1000 ** power).toFixed(1)} ${units[power]}` : `${Math.round(bytes)} B`;
}

/** Only nothing is 0%, and only everything is 100%. */
function formatShare(part, whole) {
  if (!whole) return "–";
  const percent = (100 * part) / whole;
  if (part === 0 || part === whole) return `${percent}%`;
  if (percent < 0.05) return "<0.1%";
  return percent >= 99.95 && percent < 100 ? ">99.9%" : `${percent.toFixed(1)}%`;
}

/** A size that shows its exact value when pointed at. */
function sizeElement(tag, bytes) {
  const title = counted(Math.round(bytes), "byte");
  return element(tag, { className: "number", title }, formatSize(bytes));
}

/** A background that is hinted, missed and not cold in proportion. */
function stripes(hinted, missed, total) {
  const first = (100 * hinted) / total;
  const second = (100 * (hinted + missed)) / total;
  return `linear-gradient(90deg, var(--hinted) ${first}%, var(--missed) 0 ${second}%, var(--warm) 0)`;
}

/** A bar from `start` to `start + length`, both as fractions of its track. */
function bar(background, length, start = 0) {
  const filled = element("div");
  Object.assign(filled.style, {
    background,
    marginLeft: `${100 * start || 0}%`,
    width: length > 0 ? `max(2px, ${100 * length}%)` : 0,
  });
  return element("div", { className: "track" }, filled);
}
