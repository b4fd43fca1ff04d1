//! Says which of a program's bytes are missing from its contexts, or are in doubt.

use std::cmp::Reverse;

use memfleet_merge::ProgramSummary;
use memfleet_model::{ModuleLoss, NoFrameReason};

use crate::names::printable;
use crate::output::text::units::{percent, size};

/// The most modules that are named for each kind of loss.
const MODULES_NAMED: usize = 3;

/// One kind of loss.
pub struct Remark {
    /// How many bytes it affects.
    pub bytes: u128,
    /// A sentence, which starts with those bytes and their share.
    pub text: String,
}

/// A remark for each kind of loss that the program has.
pub fn remarks(summary: &ProgramSummary) -> Vec<Remark> {
    let losses = &summary.losses;
    let everything = summary.bytes.saturating_add(losses.unattributed_bytes());
    let part = |bytes| format!("{} ({})", size(bytes), percent(bytes, everything));
    let mut remarks = Vec::new();
    let mut remark = |bytes, text: String| {
        remarks
            .extend((bytes > 0).then(|| Remark { bytes, text: format!("{} {text}", part(bytes)) }));
    };
    let modules = worst_modules(&losses.modules, |loss| loss.unattributed_bytes);
    let named: Vec<_> = modules.into_iter().map(module_name).collect();
    remark(
        losses.unattributed_bytes(),
        format!("is unattributed, with no frame to name: allocated in {}.", named.join(", ")),
    );
    for loss in worst_modules(&losses.modules, |loss| loss.incomplete_bytes) {
        let module = module_name(loss);
        remark(loss.incomplete_bytes, format!("has stacks that lack the frames of {module}."));
    }
    remark(
        losses.depth_cut_bytes,
        "has stacks cut at the depth limit; raise malloc_context_size in MEMPROF_OPTIONS, or if \
         they are short, build with -fno-omit-frame-pointer."
            .into(),
    );
    remark(
        losses.possibly_recounted_bytes,
        "is an estimate: repeated dumps may have counted it twice.".into(),
    );
    remark(
        summary.fork_shared_bytes,
        format!("may be counted twice: {} runs look forked from one another.", summary.forked_runs),
    );
    remarks
}

fn worst_modules(modules: &[ModuleLoss], bytes: fn(&ModuleLoss) -> u128) -> Vec<&ModuleLoss> {
    let mut worst: Vec<_> = modules.iter().filter(|loss| bytes(loss) > 0).collect();
    worst.sort_by_key(|loss| Reverse(bytes(loss)));
    worst.truncate(MODULES_NAMED);
    worst
}

fn module_name(loss: &ModuleLoss) -> String {
    let cause = loss.cause.describe();
    match &loss.name {
        Some(name) => format!("{} ({cause})", printable(name)),
        None if loss.build.0.is_empty() => cause.into(),
        None => format!("build {:.12} ({cause})", loss.build),
    }
}

/// The stable name that JSON gives a reason, beside its description.
pub fn code(reason: NoFrameReason) -> &'static str {
    match reason {
        NoFrameReason::NoModule => "no_module",
        NoFrameReason::NotFound => "missing_binary",
        NoFrameReason::NotInstrumented => "not_instrumented",
        NoFrameReason::NoDebugInfo => "no_debug_info",
        NoFrameReason::MissingDwo => "missing_dwo",
        NoFrameReason::NoProfilingInfo => "no_profiling_info",
    }
}
