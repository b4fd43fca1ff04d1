// Cold bytes against the lifetime threshold, which runs on a logarithmic scale.

const PLOT = { left: 62, right: 592, top: 24, bottom: 194 };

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

/** Of both ends and 1, 2, 5, 10 and so on, those that leave each other room. */
function secondTicks(shortest, longest, x) {
  const ticks = [shortest];
  for (let power = 1; power <= longest; power *= 10) {
    for (const seconds of [power, 2 * power, 5 * power]) {
      if (seconds <= longest && x(seconds) - x(ticks.at(-1)) > 56) ticks.push(seconds);
    }
  }
  return x(longest) - x(ticks.at(-1)) > 8 * `${longest} s`.length ? [...ticks, longest] : ticks;
}

function showCurve(program, measure) {
  const { left, right, top, bottom } = PLOT;
  const points = program.curve.map(([seconds, allocated, live]) => ({ seconds, allocated, live }));
  // At 0 seconds even the shortest-lived bytes are cold, and would dwarf the rest.
  if (report.lifetime > 0 && points[1].allocated > 0) points.shift();
  const [shortest, longest] = [points[0].seconds, points.at(-1).seconds];
  const along = (seconds) => Math.log((1 + seconds) / (1 + shortest));
  const ticks = sizeTicks(points[0][measure]);
  const x = (seconds) => left + ((right - left) * along(seconds)) / along(longest);
  const y = (bytes) => bottom - ((bottom - top) * bytes) / ticks.at(-1);
  const label = (x, y, anchor, text) => shape("text", { x, y, "text-anchor": anchor }, text);
  const trace = points.map((point) => `${x(point.seconds)},${y(point[measure])}`).join(" ");
  const current = x(Math.min(report.lifetime, longest));
  const marker = shape("circle", { r: 5 });
  const chart = find("#curve svg");
  chart.replaceChildren(
    ...ticks.flatMap((bytes) => [
      shape("line", { class: "grid", x1: left, x2: right, y1: y(bytes), y2: y(bytes) }),
      label(left - 8, y(bytes) + 4, "end", formatSize(bytes).replace(".0", "")),
    ]),
    ...secondTicks(shortest, longest, x).map((at) => label(x(at), bottom + 18, "middle", `${at} s`)),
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
