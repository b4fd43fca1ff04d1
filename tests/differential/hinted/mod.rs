//! The walk and `rehint`, judged by what the allocator gets when the hinted binary runs.

mod call_graphs;
mod rehint;
mod situations;
mod walk;

use std::collections::BTreeMap;

use crate::support::Sandbox;
use crate::tools::PROFILING_FLAGS;

/// Blocks need not live long, so nothing has to wait: whatever is never used is cold.
const COLD: &str = "-memprof-ave-lifetime-cold-threshold=0";
const CLANG: &str = "clang++-22 -std=c++17 -O2 -w -gmlt -fdebug-info-for-profiling -fuse-ld=lld";
const HINTING: &str = "-Wl,-mllvm,-enable-memprof-context-disambiguation \
    -Wl,-mllvm,-supports-hot-cold-new -Wl,-mllvm,-optimize-hot-cold-new";
const SHELVES: &str = "shelves.cc shelves_main.cc";

/// The hint that each block got, by its size. A plain `new` gives -1.
type Hints = BTreeMap<u64, i32>;

fn is_cold(hint: i32) -> bool {
    matches!(hint, 0 | 1)
}

impl Sandbox {
    /// With the test programs, and their allocator as `allocator.o`.
    fn with_programs() -> Self {
        let sandbox = Self::empty();
        let programs = crate::support::repository("tests/differential/programs");
        sandbox
            .shell(&format!("cp {}/* .; {CLANG} -fPIC -c allocator.cc", programs.display()))
            .succeeds();
        sandbox
    }

    /// The same, with `shelves` profiled in `app.mfi`, and with its argument in `swapped.mfi`.
    fn with_shelves() -> Self {
        let sandbox = Self::with_programs();
        sandbox.profile_sources(SHELVES);
        sandbox.export_without_callees();
        sandbox.index_run("swapped", "swapped");
        sandbox
    }

    /// Builds `app` for profiling and runs it. That gives `app.mfi`, and `app.memprofdata` for clang.
    fn profile_sources(&self, sources: &str) {
        self.shell(&format!("{CLANG} {PROFILING_FLAGS} -DPROFILED {sources} -o app")).succeeds();
        self.index_run("app", "");
    }

    fn export_without_callees(&self) {
        self.run("memfleet export app.mfi --memprof-version 3 -o app.memprofdata").succeeds();
    }

    fn index_run(&self, name: &str, argument: &str) {
        self.shell(&format!(
            "MEMPROF_OPTIONS=log_path=stdout:malloc_context_size=128 ./app {argument} >{name}.raw
             memfleet merge {name}.raw -b . -o {name}.mfi
             memfleet export {name}.mfi {COLD} -o {name}.memprofdata"
        ))
        .succeeds();
    }

    /// Compiles and links with the profile. `arguments` name the sources, the allocator and the output.
    fn build_hinted(&self, arguments: &str) {
        let profile = format!("-flto=thin -fmemory-profile-use=app.memprofdata -mllvm {COLD}");
        self.shell(&format!("{CLANG} {profile} {HINTING} -Wl,-rpath,. {arguments}")).succeeds();
    }

    fn hints_of_run(&self, command: &str) -> Hints {
        let stdout = self.shell(command).succeeds().stdout;
        let block = |line: &str| {
            let (size, hint) = line.strip_prefix("block ")?.split_once(' ')?;
            Some((size.parse().ok()?, hint.parse().ok()?))
        };
        stdout.lines().filter_map(block).collect()
    }

    /// The rows by context of a report with these options, by the size of their one block.
    fn rows_by_size(&self, options: &str) -> BTreeMap<u64, BTreeMap<String, String>> {
        let rows = self.run(&format!("memfleet report {options} {COLD} --by context --format csv"));
        let row = |row: BTreeMap<String, String>| {
            assert_eq!(row["allocations"], "1", "{row:?}");
            (row["bytes"].parse().unwrap(), row)
        };
        rows.csv().into_iter().map(row).collect()
    }

    /// Asserts that no context is missing and that each one that is decided runs as it is read.
    /// Gives the number of those that are not.
    #[track_caller]
    fn assert_walk_is_true(&self, options: &str, ran: &Hints) -> usize {
        let rows = self.rows_by_size(options);
        assert_eq!(Vec::from_iter(rows.keys()), Vec::from_iter(ran.keys()), "{options}");
        for (size, row) in &rows {
            let is_true = match &*row["built"] {
                "cold" => is_cold(ran[size]),
                "notcold" => !is_cold(ran[size]),
                "none" => ran[size] == -1,
                built => built == "mixed",
            };
            assert!(
                is_true,
                "{options}: block {size} got {}; context {}",
                ran[size], row["context_hash"]
            );
        }
        rows.values().filter(|row| row["built"] == "mixed").count()
    }
}
