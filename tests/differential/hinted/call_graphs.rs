//! Random call graphs with recursion, indirect calls, tail calls, invokes and every form of `new`.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;

use super::{COLD, is_cold};
use crate::support::Sandbox;

const FUNCTIONS: usize = 9;
const PATHS: usize = 60;
const MAX_DEPTH: usize = 10;
const BUDGET_PERCENT: u64 = 20;

const NEWS: [&str; 4] = [
    "new char[size]",
    "new (std::nothrow) char[size]",
    "new (std::align_val_t(64)) char[size]",
    "new (std::align_val_t(64), std::nothrow) char[size]",
];

/// The flags of the hinted builds, which the programs take in turn.
const BUILDS: [&str; 6] = [
    "",
    "-Wl,-mllvm,-cold-new-hint-value=0",
    "-fno-pic -no-pie -fnew-infallible",
    "-O3 -ffunction-sections -Wl,--icf=all",
    "-mllvm -memprof-cloning-cold-threshold=50 -Wl,-mllvm,-memprof-cloning-cold-threshold=50",
    "-mllvm -memprof-report-hinted-sizes -Wl,-mllvm,-memprof-report-hinted-sizes",
];

/// Function `fN` takes the case that the next digit of its path names. Case 0 allocates, and
/// each other case calls a function. Gives those functions, by caller.
fn write_functions(sandbox: &Sandbox, rng: &mut Rng) -> Vec<Vec<usize>> {
    let mut header =
        "#include \"blocks.h\"\n#ifdef PROFILED\n#define DISTINCT [[clang::nomerge]]\n\
        #else\n#define DISTINCT\n#endif\nusing Step = char *(const char *, std::size_t);\n"
            .to_owned();
    let mut modules = [(); 2].map(|()| "#include \"graph.h\"\n".to_owned());
    let mut graph = Vec::new();
    for function in 0..FUNCTIONS {
        writeln!(header, "Step f{function};\ninline Step *volatile to_f{function} = f{function};")
            .unwrap();
        let callees: Vec<_> = (0..rng.usize(1..4)).map(|_| rng.usize(..FUNCTIONS)).collect();
        let mut cases = vec![NEWS[rng.usize(..NEWS.len())].to_owned()];
        cases.extend(callees.iter().map(|callee| {
            format!("{}f{callee}(path + 1, size)", if rng.u8(..5) == 0 { "to_" } else { "" })
        }));
        let module = &mut modules[rng.usize(..2)];
        let attribute = if rng.bool() { "[[gnu::noinline]]" } else { "" };
        writeln!(module, "{attribute} char *f{function}(const char *path, std::size_t size) {{")
            .unwrap();
        for (digit, call) in cases.iter().enumerate() {
            let (guard, keep) = [("Guard guard;", ""), ("", "kept ="), ("", "")][rng.usize(..3)];
            writeln!(
                module,
                "if (*path == '{digit}') {{ {guard}\nDISTINCT return {keep} {call};\n}}"
            )
            .unwrap();
        }
        module.push_str("return nullptr;\n}\n");
        graph.push(callees);
    }
    sandbox.write("graph.h", header);
    sandbox.write("a.cc", &modules[0]);
    sandbox.write("b.cc", &modules[1]);
    graph
}

/// Writes a program, and gives the sizes of the blocks that it uses.
fn write_program(sandbox: &Sandbox, rng: &mut Rng) -> BTreeSet<u64> {
    let graph = write_functions(sandbox, rng);
    let (mut main, mut used) = ("#include \"graph.h\"\nint main() {\n".to_owned(), BTreeSet::new());
    for number in 0..PATHS as u64 {
        let first = rng.usize(..FUNCTIONS);
        let (mut function, mut path) = (first, String::new());
        for _ in 0..rng.usize(..MAX_DEPTH) {
            let case = rng.usize(..graph[function].len());
            write!(path, "{}", case + 1).unwrap();
            function = graph[function][case];
        }
        let (size, is_used) = (1000 + 100 * rng.u64(..50) + number, rng.bool());
        // A path that the optimizer could read would let it fold the functions away.
        writeln!(main, "{{ const char *volatile path = \"{path}0\";").unwrap();
        writeln!(main, "keep(f{first}(path, {size}), {size}, {is_used}); }}").unwrap();
        used.extend(is_used.then_some(size));
    }
    sandbox.write("main.cc", main + "}\n");
    used
}

#[test]
fn the_walk_equals_the_run_before_and_after_rehint_which_keeps_its_budget() {
    let seeds = std::env::var("MEMFLEET_SEEDS").map_or(3 * BUILDS.len(), |it| it.parse().unwrap());
    let sandbox = Sandbox::with_programs();
    let (mut undecided, mut cold_before, mut cold_after) = (0, 0, 0);
    for seed in 0..seeds {
        println!("seed {seed}");
        let used = write_program(&sandbox, &mut Rng::with_seed(seed as u64));
        sandbox.profile_sources("a.cc b.cc main.cc");
        let flags = BUILDS[seed % BUILDS.len()];
        sandbox.build_hinted(&format!("a.cc b.cc main.cc allocator.o -o hinted {flags}"));
        let before = sandbox.hints_of_run("./hinted");
        undecided += sandbox.assert_walk_is_true("app.mfi --hinted-binary hinted", &before);

        let rehint =
            format!("memfleet rehint app.mfi {COLD} --budget {BUDGET_PERCENT} --format json");
        let said = sandbox.run(&format!("{rehint} hinted -o once")).json();
        let after = sandbox.hints_of_run("./once");
        sandbox.assert_walk_is_true("app.mfi --hinted-binary once", &after);
        let bytes_run_cold = |hints: &super::Hints, of_used: bool| -> u64 {
            let sizes = hints.iter().filter(|&(_, &hint)| is_cold(hint)).map(|it| *it.0);
            sizes.filter(|size| used.contains(size) == of_used).sum()
        };
        let promised = |column: &str| said["rows"][1][column].as_u64().unwrap();
        assert!(bytes_run_cold(&after, false) >= promised("cold_built_cold_bytes"));
        assert!(bytes_run_cold(&after, true) <= promised("notcold_built_cold_bytes"));
        let budget = used.iter().sum::<u64>() * BUDGET_PERCENT / 100;
        assert!(promised("notcold_built_cold_bytes") <= budget, "{said}");
        cold_before += bytes_run_cold(&before, false);
        cold_after += bytes_run_cold(&after, false);

        sandbox.run(&format!("{rehint} once -o twice")).succeeds();
        assert!(sandbox.read("once") == sandbox.read("twice"), "a second run changed something");
    }
    println!("{undecided} undecided; {cold_before} cold bytes ran cold, and then {cold_after}");
    assert!(undecided < seeds * PATHS / 10, "{undecided} contexts are undecided");
    assert!(0 < cold_before && cold_before < cold_after);
}
