//! Runs the commands of docs/nightly.md, as they stand there.

use crate::support::{Sandbox, repository};

/// The shell blocks under a heading of the page.
fn commands(heading: &str) -> String {
    let page = include_str!("../../docs/nightly.md");
    let section = page.split("\n## ").find(|it| it.starts_with(heading)).unwrap();
    section.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

#[test]
fn the_page_leads_from_source_to_a_hinted_build_and_old_nights_age_out() {
    let sandbox = Sandbox::empty();
    let copy = |from: &str, to| sandbox.write(to, std::fs::read(repository(from)).unwrap());
    copy("tests/differential/programs/archive.cc", "server.cc");
    copy("benches/corpus/allocator/counting.cc", "allocator.cc");
    let run = |script: &str| sandbox.shell(&format!("{}{script}", commands("Settings"))).succeeds();

    run(&commands("1."));
    run(&format!("{0}{0}", commands("2.")));
    // Earlier nights, the first of which is one too many.
    run("mkdir nights; for day in 1 2 3 4 5 6 7; do
        MEMPROF_OPTIONS=log_path=stdout binaries/*/server 0 >old
        memfleet merge old -b binaries --name old$day -o nights/2001-01-0$day.mfi; done");
    for _rerun in 0..2 {
        run(&commands("3."));
        let programs = sandbox.run("memfleet show fleet.mfi --format csv").csv();
        let runs: Vec<_> = programs.iter().map(|it| (&*it["program"], &*it["runs"])).collect();
        assert_eq!((runs.len(), runs[0], runs[6]), (7, ("old2", "1"), ("server", "2")));
    }

    run(&format!("clang++-22 -O2 -c allocator.cc; ALLOCATOR=allocator.o\n{}", commands("4.")));
    let measured = sandbox.run(&format!("{} 0", sandbox.path("server").display())).succeeds();
    assert!(measured.stdout.contains("hint=0 400000\n"), "{}", measured.stdout);
    run(&commands("5."));
    let rehinted = run(&format!("{}./server 0", commands("6.")));
    assert!(rehinted.stdout.contains("hint=0 400000\n"), "{}", rehinted.stdout);
    let report = "memfleet report fleet.mfi --program server --build-log build.log --by program \
        --memprof-ave-lifetime-cold-threshold=1 --format csv";
    let row = &sandbox.run(report).csv()[0];
    assert_eq!([&row["hinted_cold_bytes"], &row["logged_cold_bytes"]], ["800000", "800000"]);
}
