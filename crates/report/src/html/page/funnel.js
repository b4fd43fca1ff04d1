// One program's totals, and its funnel from all bytes to those hinted cold.

function showTiles(program) {
  const hasLive = program.live.all > 0;
  const { all, cold, hinted, safe } = hasLive ? program.live : program.allocated;
  const whole = hasLive ? "the heap" : "all bytes";
  const tile = (title, bytes, remark, className = "") => {
    const value = element("dd", {}, formatSize(bytes), element("small", {}, remark));
    return element("div", { className }, element("dt", {}, title), value);
  };
  find("#tiles").replaceChildren(
    hasLive ? tile("Heap", all, "mean live bytes per process") : tile("Allocated", all, "in all runs"),
    tile("Cold", cold, `${formatShare(cold, all)} of ${whole}`),
    tile("Hinted cold", hinted, `${formatShare(hinted, all)} of ${whole}`, "lead"),
    tile("Cold on every host", safe, `${formatShare(safe, all)} of ${whole}`),
  );
}

function showFunnel(program, measure) {
  const totals = program[measure];
  const row = (className, label, track, bytes) => {
    const share = element("span", { className: "number share" }, formatShare(bytes, totals.all));
    return element("div", { className }, label, track, sizeElement("span", bytes), share);
  };
  const stage = (label, bytes, colour) => {
    const track = bar(`var(--${colour})`, bytes / totals.all);
    return row("stage", element("span", {}, label), track, bytes);
  };
  // Each loss hangs from the end of the one before, so that the bars add up to the stage above.
  let remaining = totals.cold;
  const loss = ({ reason, [measure]: bytes }) => {
    remaining -= bytes;
    const { text, cure } = report.reasons[reason];
    const label = element("span", {}, `− ${text}`, element("small", {}, cure));
    const track = bar("var(--missed)", bytes / totals.all, remaining / totals.all);
    return row("stage loss", label, track, bytes);
  };
  const losses = (hintable) =>
    program.losses
      .filter((lost) => lost.hintable === hintable && lost[measure] > 0)
      .sort((left, right) => right[measure] - left[measure])
      .map(loss);
  find("#funnel .stages").replaceChildren(
    stage("All", totals.all, "warm"),
    stage("Cold", totals.cold, "cold"),
    ...losses(false),
    stage("Hintable", totals.hintable, "cold"),
    ...losses(true),
    stage("Hinted cold", totals.hinted, "hinted"),
  );
  const remarks = funnelRemarks(program).map((text) => element("li", {}, text));
  find("#funnel .remarks").replaceChildren(...remarks);
}

function funnelRemarks({ clones, wrong, unattributed, logged }) {
  return [
    `It takes ${counted(clones, "function clone")}.`,
    wrong > 0 && `${formatSize(wrong)} allocated that are not cold run with a cold hint too.`,
    unattributed > 0 && `Another ${formatSize(unattributed)} were allocated with no usable stack.`,
    logged !== null && `The build's log reports ${formatSize(logged)} allocated as hinted cold.`,
  ].filter(Boolean);
}
