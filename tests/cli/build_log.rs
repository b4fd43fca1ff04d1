//! `report --build-log`: logs beside a profile, and on their own.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::stacks::small_profile;
use crate::support::Sandbox;

/// A sandbox with `p.yaml`, whose contexts are known by their sizes.
struct Build {
    sandbox: Sandbox,
    contexts: Vec<BTreeMap<String, String>>,
}

impl Build {
    fn new() -> Self {
        let sandbox = Sandbox::with_file("p.yaml", small_profile());
        let contexts = sandbox.run("memfleet report p.yaml --by context --format csv").csv();
        Self { sandbox, contexts }
    }

    fn field(&self, size: u64, name: &str) -> &str {
        &self.contexts.iter().find(|row| row["bytes"] == size.to_string()).unwrap()[name]
    }

    fn single(&self, size: u64, hint: &str) -> String {
        single(self.field(size, "context_hash"), size, hint)
    }

    fn cloned(&self, size: u64, result: &str) -> String {
        let hash = self.field(size, "context_hash");
        format!(
            "MemProf hinting: Cold full allocation context {hash} with total size {size} \
             is {result} after cloning (context id 1)\n"
        )
    }

    /// 1001 and 301 are cold, among repeats and lines that say otherwise. 2000 is not cold.
    fn log(&self) -> String {
        let compile = [self.single(1001, "cold"), self.single(2000, "notcold")].concat();
        let link = [(1001, "NotColdCold"), (301, "NotColdCold"), (301, "Cold"), (301, "Cold")];
        let link = link.map(|(size, result)| self.cloned(size, result)).concat();
        format!("[1/3] a.cc\n{compile}[2/3] b.cc\n{compile}[3/3] link\n{link}")
    }

    fn report(&self, arguments: &str) -> Value {
        self.sandbox.run(&format!("memfleet report {arguments} --format json")).json()
    }

    fn compare(&self, log: impl AsRef<[u8]>) -> Value {
        self.sandbox.write("build.log", log);
        self.report("p.yaml --build-log build.log")["build_logs"][0].take()
    }

    fn column(&self, arguments: &str, name: &str) -> Vec<Value> {
        let rows = self.report(arguments)["rows"].take();
        rows.as_array().unwrap().iter().map(|row| row[name].clone()).collect()
    }
}

fn single(hash: &str, size: u64, hint: &str) -> String {
    format!(
        "MemProf hinting: Total size for full allocation context hash {hash} \
         and single alloc type {hint}: {size}\n"
    )
}

#[test]
fn every_view_counts_each_context_once() {
    let build = Build::new();
    build.sandbox.write("build.log", build.log());
    for view in ["program", "site", "caller"] {
        let arguments = format!("p.yaml --build-log build.log --build-log build.log --by {view}");
        let logged = build.column(&arguments, "logged_cold_bytes");
        assert_eq!(logged.iter().filter_map(Value::as_u64).sum::<u64>(), 1302, "{view}");
    }
    let logged = build.column("p.yaml --build-log build.log --by context --sort bytes", "logged");
    assert_eq!(logged, ["absent", "notcold", "cold", "cold"]);
}

#[test]
fn disagreements_get_names() {
    let build = Build::new();
    let log = build.compare(build.log());
    assert_eq!([&log["predicted_cold_bytes"], &log["logged_cold_bytes"]], [1001, 1302]);
    assert_eq!([&log["disagreements"]["contexts"], &log["unmatched"]["contexts"]], [1, 0]);
    assert_eq!(log["disagreements"]["largest"][0]["function"], "make(int)");
    assert!((log["cold_agreement"].as_f64().unwrap() - 1001.0 / 1302.0).abs() < 1e-5);
}

#[test]
fn a_stale_profile_shows_from_both_sides() {
    let build = Build::new();
    let resized = single(build.field(301, "context_hash"), 333, "cold");
    let log = build.compare(resized + &single("12345", 50, "cold"));
    assert_eq!(log["unmatched"]["largest"][0]["context_hash"], build.field(1001, "context_hash"));
    let counts =
        ["unknown_contexts", "resized_contexts", "unplaced_cold_bytes", "logged_cold_bytes"];
    assert_eq!(counts.map(|name| &log[name]), [1, 1, 50, 383]);
}

#[test]
fn torn_lines_are_counted_and_the_profile_settles_joined_digits() {
    let build = Build::new();
    let whole = build.single(1001, "cold");
    let torn = whole.replace("cold: ", "coldcold: : ");
    assert_eq!(build.compare(build.log() + &torn + &torn)["torn_lines"], 2);
    let csv = build.sandbox.run("memfleet report p.yaml --build-log build.log --format csv");
    assert_eq!(csv.says("2 torn lines").csv()[0]["logged_cold_bytes"], "1302");

    build.sandbox.write("build.log", whole.replace(": 1001", ": 10011001") + &whole);
    let report = build.report("p.yaml --build-log build.log");
    assert_eq!(report["rows"][0]["logged_cold_bytes"], 1001);
    assert_eq!(report["build_logs"][0]["logged_cold_bytes"], 1001);
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let build = Build::new();
    let log = build.log();
    let clean = build.compare(&log);
    let stamped = log.lines().map(|line| format!("2026-03-01T02:03:04Z \x1b[1m{line}\x1b[0m\r\n"));
    assert_eq!(build.compare(format!("\u{feff}{}", stamped.collect::<String>())), clean);
    assert_eq!(build.compare([b"caf\xe9\n", log.trim_end().as_bytes()].concat()), clean);
    assert_eq!(build.compare(zstd::encode_all(log.as_bytes(), 1).unwrap()), clean);
}

#[test]
fn a_log_of_many_chunks_needs_no_profile() {
    let build = Build::new();
    let lines = (0..40_000u64).map(|line| single(&(line % 15_000).to_string(), 3, "cold"));
    build.sandbox.write("build.log", lines.collect::<String>());
    let row = &build.report("--build-log build.log -j 4")["rows"][0];
    assert_eq!([&row["lines"], &row["logged_cold_bytes"]], [40_000, 45_000]);
}

#[test]
fn llvm_19_is_joined_by_location_hash() {
    let build = Build::new();
    let site = build.field(1001, "location_hash");
    let line = format!(
        "Total size for allocation with location hash {site} and single alloc type cold: 1001\n"
    );
    build.sandbox.write("build.log", line.repeat(2));
    for inputs in ["", "p.yaml"] {
        let row = &build.report(&format!("{inputs} --build-log build.log --by site"))["rows"][0];
        assert_eq!(json!([row["location_hash"], row["logged_cold_bytes"]]), json!([site, 1001]));
    }
}

#[test]
fn each_of_several_programs_takes_its_own_log() {
    let sandbox = Sandbox::with_fleet();
    sandbox.run("memfleet merge dumps -b binaries -o p.mfi").succeeds();
    sandbox.run("memfleet report p.mfi --program inbox --format llvm -o inbox.log").succeeds();
    sandbox.run("memfleet report p.mfi --build-log inbox.log").exits(2).says("PROGRAM=");
    sandbox.run("memfleet report p.mfi --build-log inbox=gone.log").exits(1).says("gone.log");
    for row in sandbox.run("memfleet report p.mfi --build-log inbox=inbox.log --format csv").csv() {
        let expected = if row["program"] == "inbox" { &row["reported_cold_bytes"] } else { "0" };
        assert!(row["logged_cold_bytes"] == expected && row["hinted_cold_bytes"] != "0", "{row:?}");
    }
}
