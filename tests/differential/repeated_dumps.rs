//! Servers that dump more than once, fork, load libraries and recurse: real processes, against what
//! they truly allocated.

use serde_json::Value;

use crate::support::{Ran, Sandbox};

/// Arguments of `programs/server.cc`.
const SERVERS: [&str; 20] = [
    "",
    "linger=1",
    "interval_ms=0",
    "interval_ms=3",
    "interval_ms=600 steps=50",
    "pause_first=1 linger=1 clean_up=1",
    "varied=1 steps=20",
    "container=1 clean_up=1",
    "container=2",
    "container=2 pause_first=1 clean_up=1",
    "container=3",
    "container=3 steps=20 clean_up=1",
    "batch=100",
    "batch=10000 steps=20 pause_first=1",
    "batch=2000 steps=20 pause_first=1 linger=1",
    "queue=16",
    "queue=500 steps=50",
    "queue=2000 steps=50 linger=1",
    "threads=3 steps=20",
    "threads=3 steps=50 varied=1 batch=100 container=1",
];

/// The bytes that `inputs` have in the functions whose names contain each of `parts`.
fn bytes_in<const N: usize>(sandbox: &Sandbox, inputs: &str, parts: [&str; N]) -> [u64; N] {
    let rows = sandbox.run(&format!("memfleet report {inputs} -b . --by site --format csv")).csv();
    parts.map(|part| {
        let rows = rows.iter().filter(|row| row["function"].contains(part));
        rows.map(|row| row["bytes"].parse::<u64>().unwrap()).sum()
    })
}

/// The summary of the one program of `inputs`, and what the merge said.
fn merged(sandbox: &Sandbox, inputs: &str) -> (Value, Ran) {
    let ran =
        sandbox.run(&format!("memfleet merge {inputs} -b . -o out.mfi --summary -")).succeeds();
    (serde_json::from_str::<Value>(&ran.stdout).unwrap()["programs"][0].take(), ran)
}

#[test]
fn start_up_blocks_a_cache_and_churn_each_come_within_two_percent() {
    let sandbox = Sandbox::empty();
    sandbox.instrument("server", include_str!("programs/server.cc"), "");
    for arguments in SERVERS {
        let run = format!("MEMPROF_OPTIONS=log_path=stdout ./server {arguments} >dumps");
        let truth = sandbox.shell(&run).succeeds().stderr;
        let truth: Vec<u64> = truth.split_whitespace().map(|it| it.parse().unwrap()).collect();
        let found = bytes_in(&sandbox, "dumps", ["start_up_block", "cache_block", "churn_block"]);
        let is_close = |part: usize| found[part].abs_diff(truth[part]) * 50 <= truth[part];
        assert!((0..3).all(is_close), "{arguments}: {found:?}, truly {truth:?}");
    }
}

const PRELUDE: &str = "#include <cstdlib>
    #include <dlfcn.h>
    #include <sanitizer/memprof_interface.h>
    #include <sys/wait.h>
    #include <thread>
    #include <unistd.h>
    char *volatile kept;
    __attribute__((noinline)) void keep(int size) { kept = new char[size]; }\n";

#[test]
fn concatenated_and_compressed_runs_with_a_dlopen_between_dumps_count_once_each() {
    let sandbox = Sandbox::empty();
    let plugin = r#"extern "C" char *plugged_in() { return new char[777]; }"#;
    sandbox.instrument("plugin.so", plugin, "-shared -fPIC");
    let host = r#"int main() {
        keep(1000), usleep(5000), __memprof_profile_dump();
        kept = ((char *(*)())dlsym(dlopen("./plugin.so", RTLD_NOW), "plugged_in"))();
        usleep(5000), __memprof_profile_dump();
    }"#;
    sandbox.instrument("host", &format!("{PRELUDE}{host}"), "");
    let script = "for run in a b; do MEMPROF_OPTIONS=log_path=stdout ./host >$run; done
        cat a b a >joined; zstd -q a b joined; cat a.zst b.zst >frames.zst; pzstd -q joined -o pzstd.zst";
    sandbox.shell(script).succeeds();
    assert_eq!(bytes_in(&sandbox, "a b", ["keep", "plugged_in"]), [2000, 2 * 777]);
    assert_eq!(merged(&sandbox, "a b").0["runs"], 2);
    let expected = sandbox.read("out.mfi");
    for inputs in ["joined", "joined.zst", "frames.zst", "pzstd.zst", "a.zst joined b"] {
        merged(&sandbox, inputs);
        assert!(sandbox.read("out.mfi") == expected, "{inputs}");
    }
}

#[test]
fn a_block_stays_its_librarys_when_that_is_closed_and_another_takes_its_place() {
    let sandbox = Sandbox::empty();
    for name in ["first", "second"] {
        let plugin = format!(r#"extern "C" char *{name}(int size) {{ return new char[size]; }}"#);
        sandbox.instrument(&format!("{name}.so"), &plugin, "-shared -fPIC");
    }
    let host = r#"int main() {
        void *library = dlopen("./first.so", RTLD_NOW);
        kept = ((char *(*)(int))dlsym(library, "first"))(3000);
        usleep(5000), __memprof_profile_dump(), dlclose(library);
        kept = ((char *(*)(int))dlsym(dlopen("./second.so", RTLD_NOW), "second"))(4000);
    }"#;
    sandbox.profile("host", &format!("{PRELUDE}{host}"));
    assert_eq!(bytes_in(&sandbox, "host.memprofraw", ["first", "second"]), [3000, 4000]);
    let contexts =
        sandbox.run("memfleet report host.memprofraw -b . --by context --format csv").csv();
    assert!(contexts.iter().all(|context| context["allocations"] != "0"));
}

#[test]
fn a_large_buffer_that_is_replaced_in_each_interval_is_not_taken_for_one() {
    let sandbox = Sandbox::empty();
    let main = "int main() {
        for (int round = 0; round < 5; ++round)
            delete[] kept, keep(1 << 20), usleep(20000), __memprof_profile_dump(), usleep(5000);
        delete[] kept;
    }";
    sandbox.profile("buffers", &format!("{PRELUDE}{main}"));
    assert_eq!(bytes_in(&sandbox, "buffers.memprofraw", ["keep"]), [5 << 20]);
}

#[test]
fn a_forked_family_is_told_from_separate_runs() {
    let sandbox = Sandbox::empty();
    let main = "int main() {
        keep(50000);
        for (int child = 1; child <= 2; ++child)
            if (fork() == 0) keep(child), exit(0);
        while (wait(nullptr) > 0) {}
    }";
    sandbox.instrument("family", &format!("{PRELUDE}{main}"), "");
    let script =
        "mkdir one two; for run in one two; do MEMPROF_OPTIONS=log_path=$run/dump ./family; done
        cp $(ls one/* | head -1) a; cp $(ls two/* | head -1) b";
    sandbox.shell(script).succeeds();
    let (family, ran) = merged(&sandbox, "one");
    ran.says("3 runs look forked");
    let all = family["bytes"].as_u64().unwrap() + family["unattributed_bytes"].as_u64().unwrap();
    assert!((100_000..=all * 2 / 3).contains(&family["fork_shared_bytes"].as_u64().unwrap()));
    assert_eq!(merged(&sandbox, "a b").0["forked_runs"], 0);
}

#[test]
fn only_stacks_at_the_depth_limit_are_reported_as_cut() {
    let sandbox = Sandbox::empty();
    let main = "__attribute__((noinline)) void descend(int depth, int size) {
        depth ? descend(depth - 1, size) : keep(size);
        asm volatile(\"\");
    }
    int early = (descend(3, 1), 0);
    int main() {
        descend(5, 100), descend(40, 3000);
        std::thread([] { descend(50, 5000); }).join();
        atexit([] { descend(2, 10); });
    }";
    sandbox.instrument("deep", &format!("{PRELUDE}{main}"), "");
    for (limit, cut) in [(30, 8000), (50, 5000), (255, 0)] {
        let options = format!("log_path=stdout:malloc_context_size={limit}");
        sandbox.shell(&format!("MEMPROF_OPTIONS={options} ./deep >dump")).succeeds();
        let (program, ran) = merged(&sandbox, "dump");
        assert_eq!(program["depth_cut_bytes"], cut, "at {limit}");
        assert_eq!(ran.stderr.contains("malloc_context_size"), cut > 0);
    }
}
