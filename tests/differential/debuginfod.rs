//! Fetching from elfutils' debuginfod server.
//!
//! Debian's version cannot be bound to one address, so it gets a network namespace that has only a
//! loopback interface, and memfleet joins it there.

use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::layouts::layout;
use crate::support::{Ran, Sandbox};

const URL: &str = "http://127.0.0.1:8002";

struct Debuginfod(Child);

impl Debuginfod {
    /// Serves a layout, and waits until it has recorded that many ELF `files`.
    fn start(variant: &str, files: usize) -> Self {
        let script = r#"ip link set lo up && exec debuginfod -vvv -F -d :memory: -p 8002 "$0""#;
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--net", "sh", "-c", script]).arg(layout(variant));
        let mut server =
            Self(command.env_remove("DEBUGINFOD_URLS").stderr(Stdio::piped()).spawn().unwrap());
        let mut log = BufReader::new(server.0.stderr.take().unwrap());
        let lines = (&mut log).lines().map(Result::unwrap).inspect(|line| println!("{line}"));
        let recorded = lines.filter(|line| line.contains("atype=E") || line.contains("atype=D"));
        assert_eq!(recorded.take(files).count(), files);
        std::thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        server
    }

    /// Merges a layout's dump into `out.mfi`, with the cache in the sandbox.
    fn merge(&self, sandbox: &Sandbox, variant: &str, flags: &str) -> Ran {
        let mut merge = sandbox.command("nsenter");
        merge.args(["--user", "--net", "--preserve-credentials"]);
        merge.arg(format!("--target={}", self.0.id()));
        merge.arg(env!("CARGO_BIN_EXE_memfleet")).env("DEBUGINFOD_URLS", URL);
        run_merge(merge.env("NO_PROXY", "127.0.0.1"), sandbox, variant, flags)
    }
}

impl Drop for Debuginfod {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn run_merge(memfleet: &mut Command, sandbox: &Sandbox, variant: &str, flags: &str) -> Ran {
    memfleet.env("XDG_CACHE_HOME", sandbox.path("cache")).env_remove("DEBUGINFOD_CACHE_PATH");
    memfleet.args(["merge", "--name", "layouts", "-o", "out.mfi"]).args(flags.split(' '));
    Ran::of(memfleet.arg(layout(variant).join("layouts.memprofraw")))
}

/// What a merge with the layout's own files writes.
fn local(variant: &str, flags: &str) -> Vec<u8> {
    let sandbox = Sandbox::empty();
    std::os::unix::fs::symlink(layout(variant), sandbox.path("local")).unwrap();
    run_merge(&mut sandbox.command("memfleet"), &sandbox, variant, flags).succeeds();
    sandbox.read("out.mfi")
}

#[test]
fn fetched_files_give_the_index_of_local_ones_and_stay_in_the_cache() {
    let (sandbox, server) = (Sandbox::empty(), Debuginfod::start("debuglink", 2));
    let expected = local("debuglink", "-b local");
    server.merge(&sandbox, "debuglink", "--debuginfod").succeeds();
    assert!(sandbox.read("out.mfi") == expected);

    let builds: Vec<_> = sandbox.path("cache/debuginfod_client").read_dir().unwrap().collect();
    let [Ok(build)] = &builds[..] else { panic!("{builds:?}") };
    let debug_file = sandbox.read(layout("debuglink/layouts.debug"));
    assert!(sandbox.read(build.path().join("debuginfo")) == debug_file);

    drop(server);
    run_merge(&mut sandbox.command("memfleet"), &sandbox, "debuglink", "--debuginfod").succeeds();
    assert!(sandbox.read("out.mfi") == expected);
}

#[test]
fn a_local_stripped_binary_gets_its_debug_file_only_with_the_flag() {
    let (sandbox, server) = (Sandbox::empty(), Debuginfod::start("debuglink", 2));
    sandbox.write("stripped", sandbox.read(layout("debuglink/layouts")));
    server.merge(&sandbox, "debuglink", "-b stripped").exits(1).says("is stripped");
    assert!(!sandbox.path("cache").exists());
    server.merge(&sandbox, "debuglink", "-b stripped --debuginfod").succeeds();
    assert!(sandbox.read("out.mfi") == local("debuglink", "-b local"));
}

#[test]
fn libraries_are_fetched_too_and_an_unknown_executable_is_reported() {
    let (sandbox, server) = (Sandbox::empty(), Debuginfod::start("shared-dlopen", 2));
    server.merge(&sandbox, "shared-dlopen", "--debuginfod --format yaml").succeeds();
    assert!(sandbox.read("out.mfi") == local("shared-dlopen", "-b local --format yaml"));

    let refusal = server.merge(&sandbox, "pie-bfd", "--debuginfod").exits(1);
    refusal.says(&format!("{URL}/buildid/")).says("(not found)");
}
