//! `explain`.

use crate::made_up::{FIRST_CONTEXT, MAKE_SITE, assert_reads, shop};
use crate::support::{Ran, Sandbox};

fn explain_shop(subject: &str) -> Ran {
    shop().run(&format!("memfleet explain shop.yaml {subject}"))
}

fn explain_inbox(subject: &str) -> String {
    let explain = format!("memfleet explain dumps -b binaries --program inbox {subject}");
    Sandbox::with_fleet().run(&explain).succeeds().stdout
}

#[test]
fn a_context_is_shown_with_its_counters_trie_and_clones() {
    let parts = [
        "Type cold Hint cold Reason cloned",
        "Decided at #1, main",
        "1,001 bytes in 1 block",
        "300.000 s on average, which meets the cold threshold of 200 s",
        "clones in all function 1 make(int)",
        "0 mixed 3 4.2 kB 1.0 kB 1.0 kB make(int) ├ 1 notcold 1 3.0 kB",
        "1 decides cold 1 1.0 kB",
    ];
    assert_reads(&explain_shop(FIRST_CONTEXT).succeeds().stdout, &parts);
}

#[test]
fn a_site_or_function_lists_its_contexts_and_explains_one() {
    for subject in [MAKE_SITE, "make", "make(int)", "_Z4makei", "705936797720284412"] {
        let parts = ["In 3 contexts: 4.2 kB allocated", &format!("context {FIRST_CONTEXT} Type")];
        assert_reads(&explain_shop(subject).succeeds().stdout, &parts);
    }
    assert_reads(&explain_shop("shop::load").succeeds().stdout, &["In 1 context: 51 B"]);
}

#[test]
fn a_miss_has_a_reason_a_cure_and_a_stack_with_lines() {
    let parts = ["Reason not-hintable", "Cure allocate with", "inbox.cc:57 load_spam_model()"];
    assert_reads(&explain_inbox("load_spam_model"), &parts);
}

#[test]
fn hosts_that_disagree_are_pointed_out() {
    assert_reads(&explain_inbox("Mailbox::draft"), &["in 3 of 3 runs, which disagree"]);
}

#[test]
fn an_unknown_subject_fails_with_suggestions() {
    explain_shop("12345").exits(1).says("`12345`");
    explain_shop("LOA").exits(1).says("similar: shop::load");
}
