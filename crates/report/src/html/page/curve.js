// Cold bytes against the lifetime threshold, which runs on a logarithmic scale from 0 seconds.

const PLOT = { left: 62, right: 505, top: 20, bottom: 222 };

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(find("#curve svg").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Round values from 0 to just past `highest`. */
function sizeTicks(highest) {
  const least = Math.max(highest / 5, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  return Array.from({ length: Math.max(Math.ceil(highest / step), 1) + 1 }, (_, n) => n * step);
}

/** Of 0, 1, 2, 5, 10 and so on, those that leave each other room. */
function secondTicks(longest, x) {
  const ticks = [0];
  for (let power = 1; power <= longest; power *= 10) {
    for (const seconds of [power, 2 * power, 5 * power]) {
      if (seconds <= longest && x(seconds) - x(ticks.at(-1)) > 44) ticks.push(seconds);
    }
  }
  return ticks;
}

function showCurve(program, measure) {
  const { left, right, top, bottom } = PLOT;
  const points = program.curve.map(([seconds, allocated, live]) => ({ seconds, allocated, live }));
  const longest = points.at(-1).seconds;
  const ticks = sizeTicks(points[0][measure]);
  const x = (seconds) => left + ((right - left) * Math.log1p(seconds)) / Math.log1p(longest);
  const y = (bytes) => bottom - ((bottom - top) * bytes) / ticks.at(-1);
  const label = (x, y, anchor, text) => shape("text", { x, y, "text-anchor": anchor }, text);
  const trace = points.map((point) => `${x(point.seconds)},${y(point[measure])}`).join(" ");
  const current = x(report.lifetime);
  const marker = shape("circle", { r: 5 });
  const chart = find("#curve svg");
  chart.replaceChildren(
    ...ticks.flatMap((bytes) => [
      shape("line", { class: "grid", x1: left, x2: right, y1: y(bytes), y2: y(bytes) }),
      label(left - 8, y(bytes) + 4, "end", formatSize(bytes).replace(".0", "")),
    ]),
    ...secondTicks(longest, x).map((at) => label(x(at), bottom + 18, "middle", `${at} s`)),
    shape("polygon", { class: "area", points: `${left},${bottom} ${trace} ${right},${bottom}` }),
    shape("polyline", { class: "trace", points: trace }),
    shape("line", { class: "current", x1: current, x2: current, y1: top - 4, y2: bottom }),
    label(Math.min(current, right - 15), top - 9, "middle", "this report"),
    marker,
  );

  const initial = points.findIndex((point) => point.seconds === report.lifetime);
  let marked;
  const mark = (place) => {
    marked = Math.max(0, Math.min(place, points.length - 1));
    const { seconds, [measure]: bytes } = points[marked];
    marker.setAttribute("cx", x(seconds));
    marker.setAttribute("cy", y(bytes));
    const share = formatShare(bytes, program[measure].all);
    find("#curve output").value = `At ${formatCount(seconds)} s, ${formatSize(bytes)} are cold (${share}).`;
  };
  mark(initial);
  chart.onpointerleave = () => mark(initial);
  chart.onpointermove = ({ clientX, clientY }) => {
    const pointer = new DOMPoint(clientX, clientY).matrixTransform(chart.getScreenCTM().inverse());
    const distances = points.map((point) => Math.abs(x(point.seconds) - pointer.x));
    mark(distances.indexOf(Math.min(...distances)));
  };
  chart.onkeydown = ({ key }) => mark(marked + (key === "ArrowRight") - (key === "ArrowLeft"));
}
