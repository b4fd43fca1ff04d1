//! Mean live bytes as whole numbers that still add up.
//!
//! Most contexts hold less than a byte of the mean process, so rounding each would lose them all.
//! Running totals are rounded instead: a context is off by less than a byte, and so is the program.

use memfleet_merge::{LiveBytes, Program};
use memfleet_model::ContextId;
use rayon::prelude::*;

/// The whole live bytes of each context of a program.
pub(super) struct WholeLiveBytes {
    /// By context, and once more for the end: per process and for the fleet, in earlier contexts.
    before: Vec<[u128; 2]>,
}

impl WholeLiveBytes {
    pub fn new(program: &Program) -> Self {
        let contexts = (0..program.contexts() as u32).into_par_iter().map(ContextId);
        let mut totals: Vec<_> = contexts.map(|at| program.measurement(at).live).collect();
        totals.push(LiveBytes(0));
        let mut total = LiveBytes(0);
        for live in &mut totals {
            total += std::mem::replace(live, total);
        }
        let weight = program.summary().process_weight;
        let round = |total: &LiveBytes| {
            [total.per_process(weight), total.fleet()].map(|bytes| (bytes + 0.5) as u128)
        };
        Self { before: totals.par_iter().map(round).collect() }
    }

    /// Per process, and for the fleet.
    #[inline]
    pub fn of(&self, ContextId(context): ContextId) -> [u128; 2] {
        let (before, after) = (self.before[context as usize], self.before[context as usize + 1]);
        [0, 1].map(|unit| after[unit] - before[unit])
    }
}
