//! llvm-profdata's merge flags, and list files as people save them.

use crate::support::Sandbox;

const DUMP: &str = "dumps/inbox-host1.memprofraw";

fn merged(sandbox: &Sandbox, arguments: &str) -> Vec<u8> {
    sandbox.run(&format!("memfleet merge {arguments}")).succeeds();
    sandbox.read("out")
}

#[test]
fn every_flag_takes_one_dash_or_two_and_an_equals_sign_or_a_space() {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("list", "2,dumps/inbox-host2.memprofraw\n");
    let spelled = |dashes: &str, equals: &str, [output, list, threads]: [&str; 3]| {
        let options = [
            (output, "out"),
            (list, "list"),
            (threads, "2"),
            ("profiled-binary", "binaries/inbox"),
            ("weighted-input", "3,dumps/inbox-host3.memprofraw"),
            ("memprof-version", "3"),
            ("failure-mode", "all"),
        ];
        let options = options.map(|(name, value)| format!("{dashes}{name}{equals}{value}"));
        merged(
            &sandbox,
            &format!("{} {dashes}memprof-full-schema {DUMP} absent", options.join(" ")),
        )
    };
    let expected = spelled("--", "=", ["output", "input-files", "num-threads"]);
    for names in [["output", "input-files", "num-threads"], ["o", "f", "j"]] {
        for (dashes, equals) in [("-", "="), ("-", " "), ("--", "="), ("--", " ")] {
            assert!(spelled(dashes, equals, names) == expected, "{dashes}{names:?}{equals}");
        }
    }
}

#[test]
fn a_switch_takes_llvm_s_values() {
    let sandbox = Sandbox::with_fleet();
    let with = |flag: &str| merged(&sandbox, &format!("{DUMP} -b binaries -j2 -o out {flag}"));
    assert!(with("-memprof-full-schema=true") == with("--memprof-full-schema"));
    assert!(with("-memprof-full-schema=0") == with(""));
    assert!(with("-memprof-full-schema=1") != with(""));
}

#[test]
fn an_unknown_word_after_one_dash_is_not_a_short_option_and_its_value() {
    let sandbox = Sandbox::with_fleet();
    for flag in ["-outptu=x", "-binary", "-failure-mod=all"] {
        sandbox.run(&format!("memfleet merge {DUMP} -b binaries -o out {flag}")).exits(2);
    }
}

fn as_people_save(clean: &str) -> Vec<Vec<u8>> {
    let utf_16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("# tonight\n\n  \n{clean}\n# end"),
        clean.replace('\n', "\r"),
        clean.replace('\n', " \t\n  "),
        clean.replace('\n', ",\n,,\n"),
        clean.replacen("7,", "7;", 1),
        clean.replacen("7,", "7\t", 1),
        clean.trim_end().to_owned(),
    ];
    texts.map(String::into_bytes).into_iter().chain([utf_16]).collect()
}

#[test]
fn a_list_gives_the_same_result_however_it_is_saved() {
    let sandbox = Sandbox::with_fleet();
    sandbox.write("from host 2/a,b", sandbox.read("dumps/inbox-host2.memprofraw"));
    let weighted = "--weighted-input 7,dumps/inbox-host2.memprofraw";
    let expected = merged(&sandbox, &format!("{DUMP} {weighted} -b binaries -o out"));
    let quoted = format!("\"{DUMP}\"\n\"7\", \"from host 2/a,b\"\n").into_bytes();
    for list in as_people_save(&format!("{DUMP}\n7,from host 2/a,b\n")).into_iter().chain([quoted])
    {
        sandbox.write("list", &list);
        assert!(merged(&sandbox, "-f list -b binaries -o out") == expected, "{list:?}");
    }
    sandbox.write("list", format!("{DUMP}\r\n\r\n  1.5,{DUMP}\r\n"));
    sandbox.run("memfleet merge -f list -o out").exits(1).says("list:3:3: the weight \"1.5\"");
}

#[test]
fn a_program_map_gives_the_same_names_however_it_is_saved() {
    let sandbox = Sandbox::with_fleet();
    let scan = || sandbox.run(&format!("memfleet scan {DUMP} --program-map map --format csv"));
    sandbox.write("map", "");
    let id = scan().csv()[0]["build"].clone();
    let lines = [
        format!("{}\tmail box", id.to_uppercase()),
        format!("\"{id}\",\"mail box\""),
        format!("{id};mail box"),
        format!("{id} mail box  # since May"),
    ];
    let clean = format!("{id} mail box\n00 other\n");
    for map in as_people_save(&clean).into_iter().chain(lines.map(String::into_bytes)) {
        sandbox.write("map", &map);
        assert_eq!(scan().csv()[0]["program"], "mail box", "{map:?}");
    }
    sandbox.write("map", format!("{id},\"mail, in\"\n"));
    assert_eq!(scan().csv()[0]["program"], "mail, in");
    sandbox.write("map", format!("{id},mail,since May\n"));
    scan().exits(1).says("expected two columns");
    sandbox.write("map", format!("{id} one\n{id} two\n"));
    scan().exits(1).says("map:2:1: ").says("already named \"one\"");
}
