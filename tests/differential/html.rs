//! The HTML report, used in headless Chromium.

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::stacks::{HOSTILE_NAMES, hostile_profile, small_profile, wide_profile};
use crate::support::{Ran, Sandbox, merged_fleet};

const CHROMIUM: &str = "chromium --headless --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync \
    --user-data-dir=browser --window-size=1300,900 --enable-logging=stderr --dump-dom";

/// Opens `report.html`, runs `script` in it, and returns what that passes to `answer`.
#[track_caller]
fn browse(sandbox: &Sandbox, script: &str) -> Value {
    let script = format!("<script>{{{}{script}}}</script>", include_str!("html/reader.js"));
    sandbox.write("used.html", [sandbox.read("report.html"), script.into_bytes()].concat());
    // Chromium refuses to start its sandbox as root.
    let is_root = sandbox.path("used.html").metadata().unwrap().uid() == 0;
    let flag = if is_root { "--no-sandbox" } else { "" };
    let ran = sandbox.run(&format!("{CHROMIUM} {flag} used.html")).succeeds();
    assert!(!ran.stderr.contains(":CONSOLE"), "{}", ran.stderr);
    serde_json::from_str(ran.stdout.split("ANSWER").nth(1).unwrap()).unwrap()
}

fn report_of(profile: String, name: &str) -> Sandbox {
    let sandbox = Sandbox::with_file("p.yaml", profile);
    let arguments = ["report", "p.yaml", "--name", name, "--format", "html", "-o", "report.html"];
    Ran::of(sandbox.command("memfleet").args(arguments)).succeeds();
    sandbox
}

#[test]
fn every_program_has_the_totals_of_its_row() {
    let sandbox = merged_fleet();
    sandbox.run("memfleet report fleet.mfi --format html -o report.html").succeeds();
    let seen = browse(
        &sandbox,
        r##"const parts = ["#funnel .stage:not(.loss)", "#sites tfoot tr:last-child", "#callers tfoot tr:last-child"];
        const look = (measure) => (one(`[value=${measure}]`).click(), parts.map(sizes));
        const visit = (name) => (click("#programs td button", name), [name, ["allocated", "live"].map(look)]);
        answer(Object.fromEntries(texts("#programs td button").map(visit)));"##,
    );
    let programs = sandbox.run("memfleet report fleet.mfi --by program --format csv").csv();
    assert_eq!(programs.len(), 2);
    for row in programs {
        for (seen, unit) in
            [0, 1].map(|at| &seen[&row["program"]][at]).into_iter().zip(["", "live_"])
        {
            let column = |part| row[&format!("{part}{unit}bytes")].parse::<u64>().unwrap();
            let totals = json!(["", "cold_", "hinted_cold_"].map(column));
            assert_eq!(json!([seen[0][0], seen[0][1], seen[0][3]]), totals);
            assert_eq!([&seen[1], &seen[2]], [&totals; 2]);
        }
    }
}

#[test]
fn the_flame_graph_is_coloured_and_zooms_by_mouse_and_keyboard() {
    let seen = browse(
        &report_of(small_profile(), "app"),
        r##"const inner = () => texts(".frame:not(.outer)").sort().join(" ");
        const steps = [inner()];
        click(".frame", "load");
        steps.push(inner(), texts("#flame output")[0], one(".frame.active").style.background);
        press(".viewport", "Escape", "ArrowDown", "ArrowDown", "Enter");
        steps.push(inner());
        one("[name=cold]").click();
        enter("#flame [type=search]", "MAKE");
        answer([...steps, inner(), texts(".frame:not(.dim)")]);"##,
    );
    assert_eq!(seen[0], "app keep load main make make serve");
    assert_eq!(seen[1], "keep load make");
    let details = "load1.3 kB, 17.8% of the graph · 1.0 kB hinted cold · 301 B cold but missed";
    assert_eq!(seen[2], details);
    assert!(seen[3].as_str().unwrap().contains("var(--hinted) 76.88"), "{seen}");
    assert_eq!(seen[4], "make serve");
    assert_eq!([&seen[5], &seen[6]], [&json!("app keep load main make"), &json!(["make"])]);
}

#[test]
fn tables_sort_and_search() {
    let seen = browse(
        &report_of(small_profile(), "app"),
        r##"const names = () => texts("#sites tbody code").join(", ");
        const steps = [names()];
        for (const heading of ["All", "All"]) click("#sites th button", heading), steps.push(names());
        enter("#sites [type=search]", "Make");
        answer([...steps, names(), sizes("#sites tfoot"), texts("#misses tbody code"), sizes("#misses tbody")]);"##,
    );
    let (keep, make, serve) = ("void keep<int>(int)", "make(int)", "serve()");
    let orders = [[keep, make, serve], [serve, make, keep], [keep, make, serve]];
    let [by_cold, descending, ascending] = orders.map(|order| order.join(", "));
    assert_eq!(seen, json!([by_cold, descending, ascending, make, [2301, 301, 0], [make], [301]]));
}

#[test]
fn the_chart_says_what_other_thresholds_make_cold() {
    let seen = browse(
        &report_of(small_profile(), "app"),
        r##"const after = (key, times) => (press("#curve svg", ...Array(times).fill(key)), one("#curve output").value);
        answer([after("", 0), after("ArrowLeft", 99), after("ArrowRight", 3), after("ArrowRight", 1), after("ArrowRight", 99)]);"##,
    );
    let expected = [
        "At 200 s, 1.3 kB are cold (17.8%).",
        "At 1 s, 7.3 kB are cold (100%).",
        "At 4 s, 7.3 kB are cold (100%).",
        "At 5 s, 1.3 kB are cold (17.8%).",
        "At 400 s, 0 B are cold (0%).",
    ];
    assert_eq!(seen, json!(expected));
}

#[test]
fn a_build_log_adds_its_column_and_its_total() {
    let sandbox = report_of(small_profile(), "app");
    sandbox.run("memfleet report p.yaml --format llvm -o build.log").succeeds();
    sandbox.run("memfleet report p.yaml --build-log build.log -o report.html").succeeds();
    let script = r##"answer([sizes("#callers tfoot"), texts("#funnel li").at(-1)]);"##;
    let remark = "The build's log reports 1.0 kB allocated as hinted cold.";
    assert_eq!(browse(&sandbox, script), json!([[7302, 1302, 1001, 1001], remark]));
}

#[test]
fn hostile_names_stay_text() {
    let seen = browse(
        &report_of(hostile_profile(), "<img src=x>"),
        r##"answer([window.hit ?? 0, every("img").length, texts("#name"), texts(".frame").sort(), texts("#sites tbody code").sort()]);"##,
    );
    let [script, image, words, _] = HOSTILE_NAMES;
    let escaped = r"new\nline\u{1b}[2J";
    let frames = [image, script, "<img src=x>", "main", escaped, words];
    assert_eq!(seen, json!([0, 0, ["<img src=x>"], frames, [image, script, escaped, words]]));
}

#[test]
fn what_does_not_fit_is_counted_under_other() {
    let sandbox = report_of(wide_profile(50_000), "app");
    assert!(sandbox.read("report.html").len() < 4_500_000);
    let seen = browse(
        &sandbox,
        r##"const total = [texts("#sites tfoot tr:last-child td")[0], sizes("#sites tfoot tr:last-child")[0]];
        const flame = report.programs[0].flame.amounts.flatMap((node) => node[1]).reduce((sum, part) => sum + part);
        enter("#sites [type=search]", "site");
        answer([...total, flame, texts(".frame").filter((name) => name === "(other)").length, texts("#sites tfoot td")[0]]);"##,
    );
    let total = 50_000u64 * 50_001 / 2;
    assert_eq!(
        seen.as_array().unwrap()[..4],
        json!(["Total (50,000 rows)", total, total, 10]).as_array().unwrap()[..]
    );
    assert!(seen[4].as_str().unwrap().starts_with("other, not searched"), "{seen}");
}
