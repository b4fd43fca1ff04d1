//! LLVM's indexed and YAML profiles as inputs and outputs.

use crate::made_up::sum;
use crate::support::Sandbox;

/// With `shop.yaml`, and LLVM's `shop.v{2,3,4}.memprofdata` and `shop.v{3,4}.yaml` of it.
/// Its one context has 4,176 bytes in 7 allocations, on two stacks.
fn with_shop(sandbox: Sandbox) -> Sandbox {
    sandbox.copy_in("crates/memprof/tests/profiles/data", "");
    sandbox
}

fn text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

/// The YAML of a merge of `arguments`, with single spaces between its words.
#[track_caller]
fn merged(sandbox: &Sandbox, arguments: &str) -> String {
    let merge = sandbox.run(&format!("memfleet merge {arguments} --format yaml -o -")).succeeds();
    merge.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn bytes(sandbox: &Sandbox, arguments: &str) -> u64 {
    sandbox.run(&format!("memfleet merge {arguments} -o sum.mfi")).succeeds();
    sum(&sandbox.run("memfleet show sum.mfi --format csv").csv(), "bytes")
}

#[test]
fn show_prints_what_llvm_prints() {
    let sandbox = with_shop(Sandbox::empty());
    for (input, expected) in [
        ("shop.v2.memprofdata", "shop.v3.yaml"),
        ("shop.v3.memprofdata", "shop.v3.yaml"),
        ("shop.v4.memprofdata", "shop.v4.yaml"),
        ("shop.yaml", "shop.v4.yaml"),
    ] {
        let shown = sandbox.run(&format!("memfleet show --memory {input}")).succeeds();
        assert_eq!(shown.stdout, text(&sandbox, expected), "{input}");
    }
}

#[test]
fn names_are_printed_where_known_and_read_back_as_the_same_guids() {
    let sandbox = Sandbox::with_fleet();
    let show =
        "memfleet show --memory dumps/inbox-host1.memprofraw --profiled-binary binaries/inbox";
    sandbox.run(&format!("{show} -o guids.yaml")).succeeds();
    sandbox.run(&format!("{show} --names -o names.yaml")).succeeds();
    assert!(text(&sandbox, "names.yaml").contains("{ Function: main, "));
    assert!(!text(&sandbox, "names.yaml").contains(": 0x"));
    assert_eq!(merged(&sandbox, "names.yaml"), merged(&sandbox, "guids.yaml"));
}

#[test]
fn profiles_of_every_kind_are_summed() {
    let sandbox = with_shop(Sandbox::empty());
    let all = "shop.yaml shop.v2.memprofdata shop.v3.memprofdata shop.v4.memprofdata";
    assert!(merged(&sandbox, all).contains("AllocCount: 28 TotalSize: 16704 "));
    let weighted = "--weighted-input=3,shop.yaml shop.v3.memprofdata";
    assert!(merged(&sandbox, weighted).contains("AllocCount: 28 TotalSize: 16704 "));
}

#[test]
fn a_profile_joins_the_program_of_the_dumps_beside_it() {
    let sandbox = with_shop(Sandbox::with_fleet());
    let dump = "dumps/inbox-host1.memprofraw -b binaries";
    assert_eq!(bytes(&sandbox, dump) + 4176, bytes(&sandbox, &format!("shop.yaml {dump}")));
    assert_eq!(sandbox.run("memfleet show sum.mfi --format csv").csv()[0]["program"], "inbox");
    sandbox.run("memfleet merge shop.yaml dumps -b binaries -o x.mfi").exits(1).says("--name");
}

#[test]
fn a_profile_counts_once_however_it_was_saved() {
    let sandbox = with_shop(Sandbox::empty());
    let saved = format!("\u{feff}# again\n{}", &text(&sandbox, "shop.yaml")[4..]);
    sandbox.write("again.yaml", saved.replace('\n', "\r\n"));
    sandbox.write("again.memprofdata", sandbox.read("shop.v4.memprofdata"));
    assert_eq!(bytes(&sandbox, "shop.yaml again.yaml"), 4176);
    assert_eq!(bytes(&sandbox, "shop.v4.memprofdata again.memprofdata"), 4176);
}

#[test]
fn an_export_merges_back_to_itself() {
    let sandbox = Sandbox::with_fleet();
    for (output, flags) in
        [("a.yaml", ""), ("a.out", "--memprof-version=3"), ("a.out", "--memprof-full-schema")]
    {
        let dump = "dumps/atlas-host1.memprofraw -b binaries";
        sandbox.run(&format!("memfleet merge {dump} {flags} -o {output}")).succeeds();
        let again = merged(&sandbox, &format!("{output} {flags}"));
        assert!(again == merged(&sandbox, &format!("{dump} {flags}")), "{output} {flags}");
    }
}

#[test]
fn data_access_records_add_and_unite() {
    let sandbox = with_shop(Sandbox::empty());
    let sampled = "[{Symbol: prices, AccessCount: 500, Locations: [{FileName: a.h, Line: 1}]}, \
                   {Symbol: banner, AccessCount: 1}, {Hash: 9, AccessCount: 2}]";
    sandbox.write("more.yaml", format!("DataAccessProfiles: {{SampledRecords: {sampled}}}"));
    let sum = merged(&sandbox, "shop.v4.memprofdata more.yaml");
    let prices = "Symbol: prices AccessCount: 510 Locations: - FileName: a.h Line: 1 \
                  - FileName: 'src/prices.cc' Line: 12";
    assert!(sum.contains(prices), "{sum}");
    let cold = "KnownColdSymbols: - .str.2 - usage.__uniq.5 KnownColdStrHashes: [ 8 ] ...";
    assert!(sum.ends_with(cold), "{sum}");
}

#[test]
fn version_3_says_what_it_cannot_hold() {
    let sandbox = with_shop(Sandbox::empty());
    for output in ["out.memprofdata", "out.yaml"] {
        let merge =
            sandbox.run(&format!("memfleet merge shop.yaml -memprof-version=3 -o {output}"));
        merge.succeeds().says("the callee GUIDs of 1 call site and 7 data-access records");
        let shown = sandbox.run(&format!("memfleet show --memory {output}")).succeeds().stdout;
        assert!(!shown.contains("CalleeGuids") && !shown.contains("DataAccessProfiles"));
    }
    let quiet = sandbox.run("memfleet merge shop.v3.memprofdata -memprof-version=3 -o out");
    assert!(!quiet.succeeds().stderr.contains("cannot hold"));
}

#[test]
fn a_bad_profile_is_named_with_its_cause_and_other_text_is_passed_over() {
    let sandbox = with_shop(Sandbox::empty());
    let shop = text(&sandbox, "shop.yaml");
    sandbox.write("in/good.yaml", &shop);
    sandbox.write("in/README.md", format!("Profiles look like this:\n\n```\n{shop}```\n"));
    sandbox.write("in/job.yaml", "---\nschedule: nightly\n");
    assert_eq!(bytes(&sandbox, "in"), 4176);

    sandbox.write("in/typo.yaml", shop.replace("TotalSize: 80", "TotalSize: eighty"));
    sandbox.write("in/cut.memprofdata", &sandbox.read("shop.v4.memprofdata")[..900]);
    (sandbox.run("memfleet merge in -o out.mfi").exits(1))
        .says("in/typo.yaml: line 23, column 22: expected an integer")
        .says("in/cut.memprofdata: cut short");
    assert!(!sandbox.path("out.mfi").exists());
    assert_eq!(bytes(&sandbox, "in --failure-mode=all"), 4176);
}
