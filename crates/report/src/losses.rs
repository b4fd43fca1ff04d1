//! Says which of a program's bytes are missing from its contexts, or are in doubt.

use std::cmp::Reverse;

use memfleet_ingest::system_library_name;
use memfleet_merge::ProgramSummary;
use memfleet_model::{ModuleLoss, NoFrameReason};

use crate::names::printable;
use crate::output::text::units::{percent, size};

/// The most modules that are named for each kind of loss.
const MODULES_NAMED: usize = 3;

/// The size of libstdc++'s emergency pool for exceptions, before GCC 13 and since.
const EXCEPTION_POOL_BYTES: [u128; 2] = [72_704, 73_728];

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
    let named: Vec<_> = unattributed_modules(summary).into_iter().map(origin).collect();
    if !named.is_empty() {
        let text =
            format!("is unattributed, with no frame to name: allocated {}.", named.join("; "));
        remark(losses.unattributed_bytes(), text);
    }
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

/// The modules that allocated most of the unattributed bytes. The pool that libstdc++ allocates at
/// start-up, in every program, is not worth naming.
fn unattributed_modules(summary: &ProgramSummary) -> Vec<&ModuleLoss> {
    let pools = EXCEPTION_POOL_BYTES.map(|bytes| bytes * summary.process_weight);
    worst_modules(&summary.losses.modules, |loss| {
        Some(loss.unattributed_bytes).filter(|bytes| !pools.contains(bytes)).unwrap_or(0)
    })
}

/// For each module with many unattributed bytes: those, and what would give them frames.
pub(crate) fn cures(summary: &ProgramSummary) -> impl Iterator<Item = (u128, String)> {
    unattributed_modules(summary).into_iter().map(|loss| {
        let cure = match loss.cause {
            NoFrameReason::NoModule => "allocate on the thread's own stack, and keep libraries loaded",
            _ if file_name(loss).is_some_and(|name| name.starts_with("libstdc++")) => {
                "compile as C++20, which keeps std::string's allocations in the program"
            }
            NoFrameReason::NotFound | NoFrameReason::NotInstrumented => {
                "build that code with -fmemory-profile and the profile, and give it to merge with -b"
            }
            _ => "build that code with -gmlt -fdebug-info-for-profiling, and keep its debug files",
        };
        (loss.unattributed_bytes, format!("unattributed, cold or not: allocated {}. Cure: {cure}.", origin(loss)))
    })
}

/// The runtime follows frame pointers only within the thread's own stack.
fn origin(loss: &ModuleLoss) -> String {
    match loss.cause {
        NoFrameReason::NoModule => {
            "on a fiber's or a signal's stack, or in a library that was unloaded".into()
        }
        _ => format!("in {}", module_name(loss)),
    }
}

fn file_name(loss: &ModuleLoss) -> Option<&str> {
    loss.name.as_deref().or_else(|| system_library_name(&loss.build))
}

fn worst_modules(modules: &[ModuleLoss], bytes: impl Fn(&ModuleLoss) -> u128) -> Vec<&ModuleLoss> {
    let mut worst: Vec<_> = modules.iter().filter(|loss| bytes(loss) > 0).collect();
    worst.sort_by_key(|loss| Reverse(bytes(loss)));
    worst.truncate(MODULES_NAMED);
    worst
}

fn module_name(loss: &ModuleLoss) -> String {
    let cause = loss.cause.describe();
    match file_name(loss) {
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
