// Tables that can be searched and sorted. The foot counts whatever is not in view.

const FIRST_ROWS = 10;
const MORE_ROWS = 100;

/** Makers of columns. `value` gives what is sorted by, and `cell` what is shown. */
const column = {
  text: (heading, value, className = "") => ({
    heading,
    value,
    cell: (row) => element("td", { className }, value(row)),
  }),
  function: (heading) => ({
    heading,
    value: (row) => `${row.function} ${row.source}`,
    cell: ({ function: name, source }) => {
      const lines = [element("code", {}, name), element("small", {}, source)];
      return element("td", { className: "name", title: `${name}\n${source}` }, ...lines);
    },
  }),
  count: (heading, value) => ({
    heading,
    value,
    isNumber: true,
    cell: (row) => element("td", { className: "number" }, formatCount(value(row))),
    sum: (total) => element("td", { className: "number" }, formatCount(total)),
  }),
  size: (heading, value) => ({
    heading,
    value,
    isNumber: true,
    cell: (row) => sizeElement("td", value(row)),
    sum: (total) => sizeElement("td", total),
  }),
  mix: (measure) => ({
    heading: "Share hinted",
    value: ({ [measure]: { all, hinted } }) => hinted / all || 0,
    isNumber: true,
    cell: ({ [measure]: { all, cold, hinted } }) =>
      element("td", {}, bar(stripes(hinted, cold - hinted, all), all && 1)),
  }),
};

class Table {
  #search = element("input", { type: "search", placeholder: "Search" });
  #table = element("table");
  #more = element("button", { className: "more" }, "Show more");
  #limit = FIRST_ROWS;
  #sortedBy;
  #descending = true;
  #content;

  constructor(selector, sortedBy) {
    const section = find(selector);
    this.#sortedBy = sortedBy;
    this.#search.ariaLabel = `Search ${section.id}`;
    this.#search.oninput = () => this.#draw();
    this.#more.onclick = () => {
      this.#limit += MORE_ROWS;
      this.#draw();
    };
    section.append(
      element("div", { className: "tools" }, this.#search),
      element("div", { className: "scroller" }, this.#table),
      this.#more,
    );
  }

  /** `other`, if given, sums the `other.rows` rows that the file has no room for. */
  show(columns, rows, other) {
    this.#content = { columns, rows, other };
    this.#draw();
  }

  #draw() {
    const { columns, rows, other } = this.#content;
    const words = this.#search.value.toLowerCase().split(/\s+/);
    const texts = columns.filter((each) => !each.isNumber);
    const found = rows.filter((row) => {
      const text = texts.map((each) => each.value(row)).join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    const { value } = columns.find((each) => each.heading === this.#sortedBy) ?? columns[0];
    const order = (left, right) => (value(left) > value(right)) - (value(left) < value(right));
    found.sort(this.#descending ? (left, right) => order(right, left) : order);
    const shown = found.slice(0, this.#limit);
    const line = (row) => element("tr", {}, ...columns.map((each) => each.cell(row)));
    this.#table.replaceChildren(
      element("thead", {}, element("tr", {}, ...columns.map((each) => this.#heading(each)))),
      element("tbody", {}, ...shown.map(line)),
      element("tfoot", {}, ...this.#foot(found, other?.rows ? [other] : [])),
    );
    this.#more.hidden = shown.length === found.length;
  }

  #heading({ heading, isNumber }) {
    const button = element("button", {}, heading);
    const cell = element("th", { scope: "col", className: isNumber ? "number" : "" }, button);
    if (heading === this.#sortedBy) cell.ariaSort = this.#descending ? "descending" : "ascending";
    button.onclick = () => {
      this.#descending = heading === this.#sortedBy ? !this.#descending : Boolean(isNumber);
      this.#sortedBy = heading;
      this.#draw();
      find("[aria-sort] button", this.#table).focus();
    };
    return cell;
  }

  #foot(found, folded) {
    const [, ...columns] = this.#content.columns;
    const line = (label, rows) => {
      const count = rows.reduce((sum, row) => sum + (row.rows ?? 1), 0);
      const total = (each) => rows.reduce((sum, row) => sum + each.value(row), 0);
      const cells = columns.map((each) => each.sum?.(total(each)) ?? element("td"));
      return element("tr", {}, element("td", {}, `${label} (${counted(count, "row")})`), ...cells);
    };
    const unseen = found.slice(this.#limit);
    if (this.#search.value) {
      return [...folded.map((row) => line("other, not searched", [row])), line("Found", found)];
    }
    const rest = unseen.length + folded.length ? [line("other", [...unseen, ...folded])] : [];
    return [...rest, line("Total", [...found, ...folded])];
  }
}
