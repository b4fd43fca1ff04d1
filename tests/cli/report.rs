//! `report`: its views, formats and selection.

use crate::made_up::{FIRST_CONTEXT, MAKE_SITE, SHOP, assert_reads, pick, profile, shop, sum};
use crate::merged_fleet;
use crate::support::{Ran, Sandbox};

#[test]
fn totals_agree_in_every_view_and_format() {
    let sandbox = merged_fleet();
    for flags in ["", "-memprof-cloning-cold-threshold=30", "--focus Mailbox", "--type notcold"] {
        let report = |more: &str| sandbox.run(&format!("memfleet report fleet.mfi {flags} {more}"));
        let totals = &report("--format json").json()["totals"];
        let mut totals = totals.as_object().unwrap().clone();
        totals
            .retain(|name, _| !["hinted_cold_live_share", "unattributed_bytes"].contains(&&**name));
        assert!(totals["live_bytes"].as_u64() > Some(0));
        for view in ["program", "site", "caller"] {
            let csv = report(&format!("--by {view} --format csv")).csv();
            let json = report(&format!("--by {view} --format json")).json();
            for (name, total) in &totals {
                let values = json["rows"].as_array().unwrap().iter().map(|row| row[name].as_u64());
                assert_eq!(values.sum::<Option<u64>>(), total.as_u64(), "{flags} {view} {name}");
                assert_eq!(sum(&csv, name), *total, "{flags} {view} {name}");
            }
        }
        let contexts = report("--by context --format csv").csv();
        let cold = |column: &'static str| contexts.iter().filter(move |row| row[column] == "cold");
        assert_eq!(sum(cold("type"), "bytes"), totals["cold_bytes"]);
        assert_eq!(sum(cold("hint"), "bytes"), totals["hinted_cold_bytes"]);
        for name in ["bytes", "allocations", "live_bytes", "hinted_cold_live_bytes"] {
            assert_eq!(sum(&contexts, name), totals[name], "{flags} {name}");
        }
    }
}

#[test]
fn the_funnel_accounts_for_every_cold_byte() {
    let sandbox = merged_fleet();
    let report = sandbox.run("memfleet report fleet.mfi --program inbox --format json").json();
    let (row, misses) = (&report["rows"][0], report["funnels"][0]["misses"].as_array().unwrap());
    let missed: u64 = misses.iter().map(|miss| miss["bytes"].as_u64().unwrap()).sum();
    assert_eq!(row["cold_bytes"], row["hinted_cold_bytes"].as_u64().unwrap() + missed);
    // Three hosts each `calloc` 600,000 bytes.
    assert_eq!(
        (&misses[0]["reason"], &misses[0]["bytes"]),
        (&"not-hintable".into(), &1_800_000.into())
    );
    assert_eq!(row["cold_bytes"], row["hintable_cold_bytes"].as_u64().unwrap() + 1_800_000);

    let text = sandbox.run("memfleet report fleet.mfi").succeeds().stdout;
    let parts = [
        "== inbox: 3 runs",
        "malloc and its kin 1.8 MB",
        "unattributed",
        "what the allocator gets",
    ];
    assert_reads(&text, &parts);
}

#[test]
fn a_context_has_llvms_hashes_its_type_and_its_hint() {
    let rows = shop().run("memfleet report shop.yaml --name shop --by context --format csv").csv();
    let columns = "program context_hash location_hash function bytes allocations type hint reason";
    let first = format!("shop {FIRST_CONTEXT} {MAKE_SITE} make(int) 1001 1 cold cold cloned");
    assert_eq!(pick(&rows, columns)[0], first);
    assert_eq!(pick(&rows, "bytes hint"), ["1001 cold", "51 cold", "3000 notcold", "200 notcold"]);
    assert!(!rows[0].contains_key("logged"));
}

#[test]
fn a_site_is_one_row_across_programs() {
    let sandbox = shop();
    sandbox.write("kiosk.yaml", profile(&SHOP[..2]));
    for name in ["shop", "kiosk"] {
        sandbox.run(&format!("memfleet merge {name}.yaml --name {name} -o {name}.mfi")).succeeds();
    }
    let rows = sandbox.run("memfleet report shop.mfi kiosk.mfi --by site --format csv").csv();
    let columns = "function programs contexts bytes cold_bytes hinted_cold_bytes caller";
    let expected = [
        "make(int) 2 5 5402 2002 2002 make(int)",
        "std::vector<int>::grow() 1 1 51 51 51 shop::load()",
    ];
    assert_eq!(pick(&rows, columns), expected);
    assert_eq!(rows[0]["location_hash"], MAKE_SITE);
}

#[test]
fn a_caller_is_the_first_frame_outside_system_code() {
    let rows = merged_fleet().run("memfleet report fleet.mfi --by caller --format csv").csv();
    assert!(rows.iter().all(|row| !row["file"].contains("/include/")), "{rows:?}");
    let archive = rows.iter().find(|row| row["function"] == "Mailbox::archive(Host&)").unwrap();
    assert!(archive["file"].ends_with("inbox.cc") && archive["line"] == "30", "{archive:?}");

    let sandbox = Sandbox::with_file("p.yaml", profile(&[SHOP[3], ("_ZNSt6thread3runEv:1:1", 8)]));
    let rows = sandbox.run("memfleet report p.yaml --by caller --format csv").csv();
    assert_eq!(pick(&rows, "function bytes"), ["shop::load() 51", "(system code only) 8"]);
    let rows = sandbox.run("memfleet report p.yaml --by caller --skip ^shop:: --format csv").csv();
    assert_eq!(pick(&rows, "function bytes")[0], "main 51");
}

#[test]
fn selection_chooses_rows_and_their_order() {
    let sandbox = shop();
    for (flags, sizes) in [
        ("--focus ^shop::load", &["51"][..]),
        ("--focus _Z4makei --type notcold,hot", &["3000", "200"]),
        ("--focus nothing", &[]),
        ("--sort bytes --top 2", &["3000", "1001"]),
        ("--top 1", &["1001"]),
    ] {
        let report = format!("memfleet report shop.yaml --by context --format csv {flags}");
        assert_eq!(pick(&sandbox.run(&report).csv(), "bytes"), sizes, "{flags}");
    }
}

#[test]
fn sorting_spans_programs() {
    let sandbox = merged_fleet();
    let report = "memfleet report fleet.mfi --by context --format csv --sort live";
    let rows = sandbox.run(report).csv();
    assert!(rows.iter().rev().map(|row| sum([row], "live_bytes")).is_sorted());
    assert_eq!(sandbox.run(&format!("{report} --top 5 -j 1")).csv(), rows[..5]);
}

#[test]
fn small_cold_contexts_leave_the_list_and_not_the_totals() {
    let report = "memfleet report shop.yaml --by context --memprof-min-percent-max-cold-size=10";
    let report = shop().run(&format!("{report} --format json")).json();
    let sizes: Vec<_> =
        report["rows"].as_array().unwrap().iter().map(|row| &row["bytes"]).collect();
    assert_eq!(sizes, [1001, 3000, 200]);
    assert_eq!((&report["version"], &report["totals"]["cold_bytes"]), (&2.into(), &1052.into()));
    assert_eq!(report["rows"][0]["context_hash"], FIRST_CONTEXT);
}

#[test]
fn weights_scale_the_fleet_and_not_the_process() {
    let sandbox = Sandbox::with_fleet();
    let rows = |weight: u64| {
        let input = format!("--weighted-input {weight},dumps/inbox-host1.memprofraw");
        sandbox.run(&format!("memfleet report {input} -b binaries --format csv")).csv()
    };
    let (one, many) = (rows(1), rows(1000));
    assert_eq!(pick(&many, "live_bytes cold_live_bytes"), pick(&one, "live_bytes cold_live_bytes"));
    assert_eq!(sum(&many, "bytes"), 1000 * sum(&one, "bytes"));
    assert!(sum(&many, "fleet_live_bytes").abs_diff(1000 * sum(&one, "live_bytes")) <= 500);
}

#[test]
fn what_one_host_keeps_warm_is_not_cold_on_every_host() {
    let report = "memfleet report fleet.mfi --focus Mailbox::draft --by context --format csv";
    let drafts = &merged_fleet().run(&format!("{report} --top 1")).csv()[0];
    assert_eq!((&*drafts["type"], &*drafts["every_host_cold_live_bytes"]), ("cold", "0"));
    assert_eq!(drafts["cold_live_bytes"], drafts["live_bytes"]);
}

#[test]
fn an_empty_funnel_says_that_the_runs_were_too_short() {
    let report = "memfleet report fleet.mfi --memprof-ave-lifetime-cold-threshold=9000";
    assert_reads(
        &merged_fleet().run(report).succeeds().stdout,
        &["Nothing is cold because the longest"],
    );
}

#[test]
fn tables_fit_eighty_columns() {
    let sandbox = merged_fleet();
    for view in ["program", "site", "caller", "context"] {
        let mut report = sandbox.command("memfleet");
        report.env("COLUMNS", "80").args(["report", "fleet.mfi", "--by", view]);
        let text = Ran::of(&mut report).succeeds().stdout;
        assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
    }
}

#[test]
fn names_stay_text() {
    let sandbox = Sandbox::with_file("p.yaml", profile(&[("=a,\"b\x1b[2J:1:1", 7)]));
    let report = |flags| sandbox.run(&format!("memfleet report p.yaml --name \x1b[31m {flags}"));
    for flags in ["", "--by context", "--by site", "--by caller --format csv", "--format json"] {
        assert!(!report(flags).succeeds().stdout.contains('\x1b'), "{flags}");
    }
    assert_eq!(report("--by site --format csv").csv()[0]["function"], r#"'=a,"b\u{1b}[2J"#);
    assert_eq!(report("--by site --format json").json()["rows"][0]["function"], "=a,\"b\x1b[2J");
}

#[test]
fn symbols_are_listed_hottest_first() {
    let sandbox = Sandbox::empty();
    let data = "DataAccessProfiles:\n  SampledRecords:\n\
        \x20 - { Symbol: _ZN4shop5stockE, AccessCount: 7, Locations: [{ FileName: a.h, Line: 3 }] }\n\
        \x20 - { Hash: 42, AccessCount: 90 }\n  KnownColdSymbols: [unused]\n";
    sandbox.write("p.yaml", profile(&SHOP) + data);
    let rows = sandbox.run("memfleet report p.yaml --by symbol --format csv").csv();
    let expected = [
        "42 string sampled 90 ",
        "shop::stock variable sampled 7 a.h:3",
        "unused variable known-cold 0 ",
    ];
    assert_eq!(pick(&rows, "name kind state accesses locations"), expected);
}

#[test]
fn the_extension_picks_the_format_and_a_failure_writes_nothing() {
    let sandbox = merged_fleet();
    sandbox.run("memfleet report fleet.mfi -o out.csv").succeeds();
    assert!(sandbox.read("out.csv").starts_with(b"program,runs,"));
    sandbox
        .run("memfleet report fleet.mfi --program mail -o none.csv")
        .exits(1)
        .says("atlas, inbox");
    assert!(!sandbox.path("none.csv").exists());
    sandbox.run("memfleet report fleet.mfi --focus (").exits(2).says("unclosed group");
    sandbox.run("memfleet report fleet.mfi --sort size").exits(2).says("hinted_cold_bytes");
}

#[test]
fn a_damaged_program_stops_a_listing_before_its_first_row() {
    let sandbox = merged_fleet();
    let mut index = sandbox.read("fleet.mfi");
    let in_inbox = index.windows(7).position(|name| name == b"Mailbox").unwrap();
    index[in_inbox] ^= 1;
    sandbox.write("fleet.mfi", index);
    for flags in ["--by context --format csv", "--format llvm"] {
        let ran = sandbox.run(&format!("memfleet report fleet.mfi {flags}"));
        assert_eq!(ran.exits(1).says("fleet.mfi: the index is damaged").stdout, "");
    }
    sandbox.run("memfleet report fleet.mfi --program atlas").succeeds();
}
