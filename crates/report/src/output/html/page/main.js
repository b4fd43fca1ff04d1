// Ties the parts to the chosen program and measure.

const chooser = find("#program");
const flameGraph = new FlameGraph();
const tables = {
  programs: new Table("#programs", "Hinted cold"),
  misses: new Table("#misses", "Cold"),
  callers: new Table("#callers", "Cold"),
  sites: new Table("#sites", "Cold"),
};

function readRow([name, source, hash, reason, contexts, allocated, live, logged]) {
  const amounts = ([all, cold, hinted, built]) => ({ all, cold, hinted, built });
  const text = { function: report.strings[name], source: report.strings[source], hash, reason };
  return { ...text, contexts, allocated: amounts(allocated), live: amounts(live), logged };
}

function sizeColumns(measure, headings) {
  const sized = ([part, heading]) => column.size(heading, (row) => row[measure][part]);
  return Object.entries(headings).map(sized);
}

function showPrograms(measure) {
  const link = (program) => {
    const onclick = () => {
      chooser.selectedIndex = report.programs.indexOf(program);
      show();
      find("#name").focus();
    };
    return element("td", { className: "name" }, element("button", { onclick }, program.name));
  };
  const stages = { all: "All", cold: "Cold", hintable: "Hintable", hinted: "Hinted cold" };
  if (report.programs.some((program) => program.built)) stages.built = "Cold in binary";
  const columns = [
    { heading: "Program", value: (program) => program.name, cell: link },
    column.count("Runs", (program) => program.runs),
    column.count("Contexts", (program) => program.contexts),
    ...sizeColumns(measure, stages),
    column.mix(measure),
  ];
  tables.programs.show(columns, report.programs);
}

function showTables(program, measure) {
  const hash = (heading) => column.text(heading, (row) => row.hash, "hash");
  const hasLog = program.logged !== null && measure === "allocated";
  const logged = hasLog ? [column.size("Logged cold", (row) => row.logged)] : [];
  const built = program.built ? sizeColumns(measure, { built: "Cold in binary" }) : [];
  const totals = [
    column.count("Contexts", (row) => row.contexts),
    ...sizeColumns(measure, { all: "All", cold: "Cold", hinted: "Hinted cold" }),
    ...logged,
    ...built,
    column.mix(measure),
  ];
  const reason = column.text("Reason", (row) => report.reasons[row.reason].text);
  const missed = [reason, ...sizeColumns(measure, { cold: "Cold" }), ...logged, ...built];
  const columns = {
    misses: [column.function("Caller"), hash("Context hash"), ...missed],
    callers: [column.function("Caller"), ...totals],
    sites: [column.function("Function"), hash("Location hash"), ...totals],
  };
  for (const [name, shown] of Object.entries(columns)) {
    const { rows, other, folded } = program[name];
    tables[name].show(shown, rows.map(readRow), { ...readRow(other), rows: folded });
  }
}

function showNotice(text) {
  Object.assign(find("#notice"), { textContent: text, hidden: !text });
}

function show() {
  const program = report.programs[chooser.selectedIndex];
  // Profiles do not say how long they ran, so only dumps give live bytes.
  find("[value=live]").disabled = program.live.all === 0;
  find("[value=allocated]").checked ||= program.live.all === 0;
  const measure = find("#measure :checked").value;
  const facts = [counted(program.runs, "run"), counted(program.contexts, "context")];
  find("#name").textContent = program.name;
  const [all, cold, hinted] = ["all", "cold", "hinted"].map((part) => formatSize(program.allocated[part]));
  facts.push(`${all} allocated, ${cold} of it cold and ${hinted} hinted cold`);
  find("#facts").textContent = facts.join(" · ");
  const nothingCold = `Nothing is cold at a lifetime threshold of ${report.lifetime} s. The chart shows what others give.`;
  showNotice(program.allocated.cold ? "" : nothingCold);
  showPrograms(measure);
  showTiles(program, measure);
  showFunnel(program, measure);
  showCurve(program, measure);
  flameGraph.show(program, measure);
  showTables(program, measure);
}

function start() {
  const { programs, lifetime, density } = report;
  find("#thresholds").textContent =
    `Cold means a mean lifetime of at least ${lifetime} s, and under ${density} accesses per byte and second.`;
  if (!programs.length) {
    for (const part of find("main").children) part.hidden = true;
    return showNotice("There is no program to report on.");
  }
  chooser.append(...programs.map((program) => element("option", {}, program.name)));
  const hinted = programs.map((program) => program.allocated.hinted);
  chooser.selectedIndex = hinted.indexOf(Math.max(...hinted));
  find("#programs").hidden = chooser.parentNode.hidden = programs.length === 1;
  find("[value=live]").checked = programs.every((program) => program.live.all > 0);
  chooser.onchange = find("#measure").onchange = show;
  show();
}

start();
