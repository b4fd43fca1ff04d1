//! Programs in the notation of `write_program`, with what is predicted for each context. The
//! command-line tests check the predictions, and the differential tests check them against real
//! runs.

/// A stack, its size, and its `hint` and `reason`.
pub type Context = (&'static str, u64, &'static str);

pub struct Case {
    pub name: &'static str,
    pub flags: &'static str,
    pub contexts: &'static [Context],
}

impl Case {
    pub fn stacks(&self) -> Vec<(&'static str, u64)> {
        self.contexts.iter().map(|&(stack, size, _)| (stack, size)).collect()
    }
}

pub const CASES: [Case; 13] = [
    Case {
        name: "only three callees of an indirect call are promoted, the coldest first",
        flags: "",
        contexts: &[
            ("a:1 call:1 main:1", 101, "notcold indirect-call"),
            ("a:1 call:1 main:2", 100, "notcold ambiguous"),
            ("b:1 call:1 main:1", 201, "cold cloned"),
            ("b:1 call:1 main:2", 200, "notcold cloned"),
            ("c:1 call:1 main:1", 301, "cold cloned"),
            ("c:1 call:1 main:2", 300, "notcold cloned"),
            ("d:1 call:1 main:1", 401, "cold cloned"),
            ("d:1 call:1 main:2", 400, "notcold cloned"),
        ],
    },
    Case {
        name: "a static callee is never promoted",
        flags: "",
        contexts: &[
            ("local_a:1 call:1 main:1", 901, "notcold indirect-call"),
            ("local_a:1 call:1 main:2", 100, "notcold ambiguous"),
            ("b:1 call:1 main:1", 201, "cold cloned"),
            ("b:1 call:1 main:2", 200, "notcold cloned"),
        ],
    },
    Case {
        name: "the cloning threshold hints what recursion leaves mixed",
        flags: "-memprof-cloning-cold-threshold=80",
        contexts: &[
            ("r:1 r:2 r:2 main:1", 801, "cold threshold"),
            ("r:1 r:2 r:2 r:2 main:2", 200, "cold threshold"),
            ("s:1 s:2 s:2 main:3", 799, "notcold recursion"),
            ("s:1 s:2 s:2 s:2 main:4", 202, "notcold ambiguous"),
        ],
    },
    Case {
        name: "pruned contexts do not count against the cloning threshold, and run cold",
        flags: "-memprof-cloning-cold-threshold=80",
        contexts: &[
            ("r:1 r:2 r:2 main:1", 901, "cold threshold"),
            ("r:1 r:2 r:2 r:2 main:2", 100, "cold threshold"),
            ("r:1 r:2 main:3", 5000, "cold pruned"),
        ],
    },
    Case {
        name: "kept contexts do count against it",
        flags: "-memprof-cloning-cold-threshold=80 -memprof-keep-all-not-cold-contexts",
        contexts: &[
            ("local_a:1 call:1 main:1", 901, "notcold indirect-call"),
            ("local_a:1 call:1 main:2", 100, "notcold ambiguous"),
            ("local_a:1 call:1 main:3", 150, "notcold ambiguous"),
            ("b:1 call:1 main:3", 2, "notcold single-type"),
        ],
    },
    Case {
        name: "a kept context gives a recursive call the second caller that cloning needs",
        flags: "-memprof-cloning-cold-threshold=80 -memprof-keep-all-not-cold-contexts",
        contexts: &[
            ("r:1 r:2 r:2 main:1", 901, "cold cloned"),
            ("r:1 r:2 r:2 r:2 main:2", 100, "notcold cloned"),
            ("r:1 r:2 main:3", 5000, "notcold cloned"),
        ],
    },
    Case {
        name: "the callsite threshold cures recursion below a site that is mostly warm",
        flags: "-memprof-callsite-cold-threshold=80 -memprof-matching-cold-threshold=80",
        contexts: &[
            ("make:1 r:1 r:2 r:2 main:1", 901, "cold cloned"),
            ("make:1 r:1 r:2 r:2 r:2 main:2", 100, "cold discarded"),
            ("make:1 main:3", 5000, "notcold cloned"),
        ],
    },
    Case {
        name: "all three thresholds at once",
        flags: "-memprof-matching-cold-threshold=90 -memprof-callsite-cold-threshold=70 \
                -memprof-cloning-cold-threshold=50",
        contexts: &[
            ("a:1 main:1", 951, "cold dominant"),
            ("a:1 main:2", 50, "cold dominant"),
            ("b:1 main:3", 751, "cold cloned"),
            ("b:1 main:4", 250, "cold discarded"),
            ("r:1 r:2 r:2 main:5", 551, "cold threshold"),
            ("r:1 r:2 r:2 r:2 main:6", 450, "cold threshold"),
            ("c:1 main:7", 351, "cold cloned"),
            ("c:1 main:8", 650, "notcold cloned"),
        ],
    },
    Case {
        name: "each inlined copy of an allocation meets the matching threshold on its own",
        flags: "-memprof-matching-cold-threshold=80",
        contexts: &[
            ("inline_new:1 f:1 main:1", 901, "cold dominant"),
            ("inline_new:1 f:1 main:2", 100, "cold dominant"),
            ("inline_new:1 g:1 main:3", 301, "cold cloned"),
            ("inline_new:1 g:1 main:4", 7000, "notcold cloned"),
            ("inline_new:1 main:5", 11, "cold single-type"),
        ],
    },
    Case {
        name: "calls that hold several frames are cloned through",
        flags: "",
        contexts: &[
            ("make:1 inline_a:1 inline_b:1 f:1 inline_c:1 g:1 main:1", 1001, "cold cloned"),
            ("make:1 inline_a:1 inline_b:1 f:1 inline_c:1 g:1 main:2", 200, "notcold cloned"),
        ],
    },
    Case {
        name: "stacks that end at a mixed node",
        flags: "",
        contexts: &[
            ("a:1 f:1 main:1", 1001, "cold cloned"),
            ("a:1 f:1", 200, "cold ends-at-mixed-node"),
            ("b:1 g:1", 3001, "notcold ends-at-mixed-node"),
            ("b:1 g:1 main:2", 400, "notcold cloned"),
        ],
    },
    Case {
        name: "a clone that is made through a cycle is never called",
        flags: "",
        contexts: &[
            ("p:1 q:1 p:2 q:1 p:2 main:1", 1001, "notcold misrouted"),
            ("p:1 q:1 p:2 main:1", 200, "notcold cloned"),
        ],
    },
    Case {
        name: "a context that is not cold runs through a copy that is cold for another caller",
        flags: "",
        contexts: &[
            ("f:1 main:1", 101, "cold cloned"),
            ("f:1 main:2", 200, "notcold cloned"),
            ("f:1 main:3", 300, "notcold pruned"),
            ("f:2 main:1", 400, "notcold cloned"),
            ("f:2 main:2", 500, "cold incidental"),
            ("f:2 main:3", 601, "cold cloned"),
        ],
    },
];
