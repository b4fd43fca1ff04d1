// One program's totals, and its funnel from all bytes to those hinted cold.

function showTiles(program, measure) {
  const isLive = measure === "live";
  const { all, cold, hinted, built, safe } = program[measure];
  const whole = isLive ? "the heap" : "all bytes";
  const tile = (title, bytes, remark, className = "") => {
    const value = element("dd", {}, formatSize(bytes), element("small", {}, remark));
    return element("div", { className }, element("dt", {}, title), value);
  };
  find("#tiles").replaceChildren(
    isLive ? tile("Heap", all, "mean live bytes per process") : tile("Allocated", all, "in all runs"),
    tile("Cold", cold, `${formatShare(cold, all)} of ${whole}`),
    program.built
      ? tile("Cold in the binary", built, `${formatShare(built, all)} of ${whole}`, "lead")
      : tile("Hinted cold", hinted, `${formatShare(hinted, all)} of ${whole}`, "lead"),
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
  const loss = ({ text, cure, [measure]: bytes }) => {
    remaining -= bytes;
    const track = bar("var(--missed)", bytes / totals.all, remaining / totals.all);
    const lost = row("stage loss", element("span", {}, `− ${text}`), track, bytes);
    lost.append(element("small", {}, cure.replaceAll("`", "")));
    return lost;
  };
  const losses = (hintable) =>
    program.losses
      .filter((lost) => lost.hintable === hintable && lost[measure] > 0)
      .sort((left, right) => right[measure] - left[measure])
      .map((lost) => loss({ ...lost, ...report.reasons[lost.reason] }));
  const inBinary = ({ losses, gained: { text, [measure]: gained } }) => {
    remaining = totals.hinted;
    const rows = losses.filter((lost) => lost[measure] > 0).map(loss);
    const track = bar("var(--hinted)", gained / totals.all, remaining / totals.all);
    if (gained > 0) rows.push(row("stage loss", element("span", {}, `+ ${text}`), track, gained));
    return [...rows, stage("Cold in the binary", totals.built, "hinted")];
  };
  find("#funnel .stages").replaceChildren(
    stage("All", totals.all, "warm"),
    stage("Cold", totals.cold, "cold"),
    ...losses(false),
    stage("Hintable", totals.hintable, "cold"),
    ...losses(true),
    stage("Hinted cold", totals.hinted, "hinted"),
    ...(program.built ? inBinary(program.built) : []),
  );
  const remarks = funnelRemarks(program).map((text) => element("li", {}, text));
  find("#funnel .remarks").replaceChildren(...remarks);
}

function funnelRemarks({ clones, wrong, range: [low, high], cures, unattributed, logged, built }) {
  return [
    `It takes ${counted(clones, "function clone")}.`,
    wrong > 0 && `Over all runs, ${formatSize(wrong)} that are not cold get a cold hint too.`,
    low < high && `Over all runs, ${formatSize(low)} to ${formatSize(high)} are hinted cold, as the build inlines.`,
    ...cures.map(([bytes, text]) => `To hint ${formatSize(bytes)} more, ${text.replaceAll("`", "")}`),
    unattributed > 0 && `Over all runs, ${formatSize(unattributed)} more were allocated with no usable stack.`,
    logged && `The build's log reports ${formatSize(logged.cold)} allocated as hinted cold.`,
    logged?.torn && `It has ${counted(logged.torn, "torn line")}, which could not be read.`,
    ...(built?.remarks ?? []).map((text) => text.replaceAll("`", "")),
  ].filter(Boolean);
}
