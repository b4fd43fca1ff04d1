// The flame graph, outermost call at the top. Only frames wide enough to see are in the page.

const ROW_HEIGHT = 20;
const NARROWEST_FRAME = 3;
const CHARACTER_WIDTH = 7;
/** How many frames above the one zoomed into stay in view, the root among them. */
const OUTER_ROWS = 4;

/** Builds the tree to draw. A hidden frame hands its bytes and its children to its parent. */
function buildTree(program, measure, { coldOnly, withSystem }) {
  const frame = (name, parent) => ({ name, parent, byName: new Map(), hinted: 0, missed: 0, total: 0 });
  const root = frame(program.name, null);
  const frames = [root];
  const frameOfNode = [root];
  const { parents, names, system, amounts } = program.flame;
  const hidden = new Set(withSystem ? [] : system);
  names.forEach((id, place) => {
    const parent = frameOfNode[parents[place]];
    if (!hidden.has(id) && !parent.byName.has(id)) {
      frames.push(frame(report.strings[id], parent));
      parent.byName.set(id, frames.at(-1));
    }
    frameOfNode.push(hidden.has(id) ? parent : parent.byName.get(id));
  });
  const add = (to, hinted, missed, total) => {
    to.hinted += hinted;
    to.missed += missed;
    to.total += total;
  };
  for (const [node, allocated, live] of amounts) {
    const [hinted, missed, warm] = { allocated, live }[measure];
    add(frameOfNode[node], hinted, missed, hinted + missed + (coldOnly ? 0 : warm));
  }
  for (const each of frames.toReversed()) {
    each.children = [...each.byName.values()].filter((child) => child.total > 0);
    each.children.sort((left, right) => right.total - left.total);
    if (each.parent) add(each.parent, each.hinted, each.missed, each.total);
  }
  return frames;
}

/** The innermost scopes of a name that fit in so many pixels. */
function frameLabel(name, pixels) {
  const room = Math.floor(pixels / CHARACTER_WIDTH) - 1;
  if (name.length <= room) return name;
  if (room < 3) return "";
  const scope = name.indexOf("::", name.length - room - 2);
  const start = scope < 0 ? name.lastIndexOf("::") : scope;
  return start < 0 ? name : name.slice(start + 2);
}

class FlameGraph {
  #section = find("#flame");
  #viewport = find(".viewport", this.#section);
  #search = find("[type=search]", this.#section);
  /** The frames in the page, each with its element. */
  #drawn = new Map();
  #program;
  #measure;
  #frames;
  #zoomed;
  #active;

  constructor() {
    for (const box of this.#section.querySelectorAll("[type=checkbox]")) {
      box.onchange = () => this.show(this.#program, this.#measure);
    }
    this.#search.oninput = () => this.#draw();
    this.#viewport.onkeydown = (event) => this.#press(event);
    this.#viewport.onpointerleave = () => this.#describe(this.#active);
    addEventListener("resize", () => this.#draw());
  }

  show(program, measure) {
    const checked = (name) => find(`[name=${name}]`, this.#section).checked;
    const options = { coldOnly: checked("cold"), withSystem: checked("system") };
    this.#program = program;
    this.#measure = measure;
    this.#frames = buildTree(program, measure, options);
    this.#zoom(this.#frames[0]);
  }

  #zoom(frame) {
    this.#zoomed = this.#active = frame;
    this.#draw();
    this.#viewport.scrollTop = 0;
  }

  #draw() {
    const outer = [];
    for (let frame = this.#zoomed.parent; frame; frame = frame.parent) outer.unshift(frame);
    outer.splice(1, outer.length - OUTER_ROWS);
    this.#drawn.clear();
    const pixels = this.#viewport.clientWidth;
    outer.forEach((frame, row) => this.#place(frame, row, 0, 1, pixels).classList.add("outer"));
    const pending = [[this.#zoomed, outer.length, 0, 1]];
    let rows = 0;
    while (pending.length) {
      let [frame, row, start, width] = pending.pop();
      this.#place(frame, row, start, width, pixels);
      rows = Math.max(rows, row + 1);
      for (const child of frame.children) {
        const childWidth = child.total / this.#zoomed.total;
        if (childWidth * pixels < NARROWEST_FRAME) break;
        pending.push([child, row + 1, start, childWidth]);
        start += childWidth;
      }
    }
    const page = find(".frames", this.#section);
    page.replaceChildren();
    this.#drawn.forEach((box) => page.append(box));
    page.style.height = `${rows * ROW_HEIGHT}px`;
    this.#activate(this.#drawn.has(this.#active) ? this.#active : this.#zoomed);
    if (this.#search.value) this.#describeMatches();
  }

  #place(frame, row, start, width, pixels) {
    const box = element("div", { className: "frame" }, frameLabel(frame.name, width * pixels));
    box.classList.toggle("dim", !this.#matches(frame));
    box.onclick = () => this.#zoom(frame);
    box.onpointerenter = () => this.#describe(frame);
    Object.assign(box.style, {
      top: `${row * ROW_HEIGHT}px`,
      left: `${100 * start}%`,
      width: `${100 * width}%`,
      background: stripes(frame.hinted, frame.missed, frame.total || 1),
    });
    this.#drawn.set(frame, box);
    return box;
  }

  #matches(frame) {
    return frame.name.toLowerCase().includes(this.#search.value.toLowerCase());
  }

  #activate(frame) {
    this.#drawn.get(this.#active)?.classList.remove("active");
    this.#drawn.get(frame).classList.add("active");
    this.#active = frame;
    this.#describe(frame);
  }

  #press(event) {
    const { parent, children } = this.#active;
    const sibling = (step) => parent?.children[parent.children.indexOf(this.#active) + step];
    const moves = { ArrowUp: parent, ArrowDown: children[0], ArrowLeft: sibling(-1), ArrowRight: sibling(1) };
    const zooms = { Enter: this.#active, Escape: this.#frames[0] };
    if (!(event.key in moves || event.key in zooms)) return;
    event.preventDefault();
    const target = moves[event.key] ?? zooms[event.key];
    if (!target) return;
    if (event.key in moves && this.#drawn.has(target)) this.#activate(target);
    else this.#zoom(target);
    this.#drawn.get(target).scrollIntoView({ block: "nearest" });
  }

  #describe({ name, hinted, missed, total }) {
    const parts = [
      `${formatSize(total)}, ${formatShare(total, this.#frames[0].total)} of the graph`,
      `${formatSize(hinted)} hinted cold`,
      `${formatSize(missed)} cold but missed`,
    ];
    find("output", this.#section).replaceChildren(element("b", {}, name), parts.join(" · "));
  }

  /** Sums the outermost matches, so that recursion counts once. */
  #describeMatches() {
    const sum = { name: `Frames with “${this.#search.value}”`, hinted: 0, missed: 0, total: 0 };
    const pending = [...this.#frames[0].children];
    while (pending.length) {
      const frame = pending.pop();
      if (!this.#matches(frame)) frame.children.forEach((child) => pending.push(child));
      else for (const part of ["hinted", "missed", "total"]) sum[part] += frame[part];
    }
    this.#describe(sum);
  }
}
