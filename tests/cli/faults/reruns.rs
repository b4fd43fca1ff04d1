//! Merging again is safe, also into the index that is being merged.

use super::{WITHOUT_BAD, inbox, zstd};
use crate::support::Sandbox;

#[test]
fn a_merge_in_place_adds_only_what_is_new() {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("fleet.mfi", sandbox.index_of("dumps"));
    sandbox.write("new/plain", inbox(0).to_bytes());
    sandbox.write("new/packed.zst", zstd(&inbox(0).to_bytes()));
    sandbox.write("new/old", sandbox.read("dumps/atlas-host1.memprofraw"));
    let expected = sandbox.index_of("dumps new/plain");
    // Known runs need no binary.
    for (flags, known) in [("-b binaries", "2 files known"), ("", "3 files known")] {
        let merge = format!("memfleet merge fleet.mfi new -o fleet.mfi {flags}");
        sandbox.run(&merge).succeeds().says(known);
        assert!(sandbox.read("fleet.mfi") == expected);
    }
}

#[test]
fn an_output_in_an_input_directory_does_not_grow() {
    for output in ["dumps/fleet.mfi", "dumps/fleet.memprofdata", "dumps/fleet.yaml"] {
        let sandbox = Sandbox::with_fleet();
        let merge = format!("memfleet merge dumps -b binaries --name one -o {output}");
        let [first, second] = [(); 2].map(|()| {
            sandbox.run(&merge).succeeds();
            sandbox.read(output)
        });
        assert!(first == second, "{output}");
    }
}

#[test]
fn overlapping_indexes_are_refused_in_every_mode() {
    let sandbox = Sandbox::with_fleet();
    (0..3).for_each(|host| sandbox.write(host.to_string(), inbox(host).to_bytes()));
    sandbox.write("monday.mfi", sandbox.index_of("0 1"));
    sandbox.write("tuesday.mfi", sandbox.index_of("1 2"));
    for mode in ["any", "all", "warn"] {
        let merge = format!("memfleet merge monday.mfi tuesday.mfi -o out --failure-mode {mode}");
        sandbox.run(&merge).exits(1).says("monday.mfi").says("tuesday.mfi").says("overlap");
    }
    let week = sandbox.index_of("0 1 2");
    sandbox.write("week.mfi", &week);
    assert!(sandbox.index_of("monday.mfi week.mfi tuesday.mfi") == week);
}

#[test]
fn two_weights_are_refused_even_when_a_longer_copy_wins() {
    let sandbox = Sandbox::with_fleet();
    let (first, mut second) = (inbox(0), inbox(0));
    second.records[0].stack_id += 1000;
    sandbox.write("long", [first.to_bytes(), second.to_bytes()].concat());
    // Other runs make these files the larger ones, so that they are read first.
    for (name, hosts) in [("light", [0, 1, 2]), ("heavy", [0, 3, 4])] {
        sandbox.write(name, hosts.map(|host| inbox(host).to_bytes()).concat());
    }
    let merge = "memfleet merge light --weighted-input 2,heavy long -b binaries -o out.mfi";
    sandbox.run(merge).exits(1).says("two weights");
}

#[test]
fn a_skipped_index_is_not_replaced_by_the_rest() {
    let sandbox = Sandbox::with_fleet();
    let merge = format!("memfleet merge fleet.mfi dumps {WITHOUT_BAD} -o fleet.mfi");
    // On the first night there is nothing to lose.
    sandbox.run(&merge).succeeds().says("skipped fleet.mfi: No such file");
    let cut = sandbox.read("fleet.mfi")[..1000].to_vec();
    sandbox.write("fleet.mfi", &cut);
    sandbox.run(&merge).exits(1).says("would lose");
    assert_eq!(sandbox.read("fleet.mfi"), cut);
}

#[test]
fn merges_in_place_at_once_lose_no_update_even_before_the_index_exists() {
    let sandbox = Sandbox::with_fleet();
    (0..8).for_each(|host| sandbox.write(format!("new/{host}"), inbox(host).to_bytes()));
    sandbox.write("store/README", "The fleet's index.\n");
    let start = |host| {
        sandbox.start(&format!("merge store new/{host} dumps -b binaries -o store/fleet.mfi"))
    };
    for mut job in (0..8).map(start).collect::<Vec<_>>() {
        assert!(job.wait().unwrap().success());
    }
    assert!(sandbox.read("store/fleet.mfi") == sandbox.index_of("new dumps"));
    assert_eq!(sandbox.names_in("store"), ["README", "fleet.mfi"]);
}
