//! Tells the log of an incremental build from that of a whole one.

use memfleet_hints::Prediction;
use memfleet_memprof::build_log::BuildLog;
use memfleet_merge::Program;
use memfleet_model::ContextId;

/// Which steps of a build a log has lines of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LogCoverage {
    /// Every step that should print any.
    #[default]
    Whole,
    /// None, as when an incremental build had nothing to do.
    Nothing,
    /// Only the link, as when an incremental build compiled nothing.
    LinkOnly,
    /// Only the compile, although the link should have decided some contexts.
    CompileOnly,
}

impl LogCoverage {
    pub(super) fn of(log: &BuildLog, program: &Program, prediction: &Prediction) -> Self {
        let lines = log.lines();
        let expects = |by_link| {
            let mut reported =
                program.context_ids().filter(|&it| prediction.verdict(it).reported.is_some());
            reported.any(|context| prediction.is_reported_by_link(context) == by_link)
        };
        match (lines.decisions - lines.link_decisions + lines.matches, lines.link_decisions) {
            (0, 0) => Self::Nothing,
            (0, _) if expects(false) => Self::LinkOnly,
            (_, 0) if lines.decisions > 0 && expects(true) => Self::CompileOnly,
            _ => Self::Whole,
        }
    }

    /// A short, stable name for JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Whole => "whole",
            Self::Nothing => "nothing",
            Self::LinkOnly => "link-only",
            Self::CompileOnly => "compile-only",
        }
    }

    /// Whether the build ran the step that logs a context. A link that printed nothing did run.
    pub fn covers(self, prediction: &Prediction, context: ContextId) -> bool {
        match self {
            Self::Whole | Self::CompileOnly => true,
            Self::Nothing => false,
            Self::LinkOnly => prediction.is_reported_by_link(context),
        }
    }
}
