//! The tail calls of a profiled binary, which leave no frame on a stack.

use iced_x86::{Decoder, DecoderOptions, FlowControl};

use super::calls::Code;

/// How many tail calls lld follows to find a callee (`-memprof-tail-call-search-depth`).
const SEARCH_DEPTH: usize = 5;

/// A longer chain is not looked for, since nothing then says that there is one.
const MAX_DEPTH: usize = 64;

/// Whether the function at `from` reaches the one at `to` by tail calls, in a way that lld's
/// `findProfiledCalleeThroughTailCalls` gives up on: by a long chain, or by several.
pub(super) fn is_hidden_behind_tail_calls(code: &Code, from: u64, to: u64) -> bool {
    // Each function that is reached by this many tail calls, once for each of up to two chains.
    let (mut reached, mut chains) = (vec![from], 0);
    for depth in 1..=MAX_DEPTH {
        let mut next: Vec<_> = reached.iter().flat_map(|&it| tail_callees(code, it)).collect();
        next.sort_unstable();
        chains += next.extract_if(.., |&mut it| it == to).count();
        if chains > 1 || (chains == 1 && depth >= SEARCH_DEPTH) {
            return chains > 1 || depth > SEARCH_DEPTH;
        }
        reached = next.chunk_by(PartialEq::eq).flat_map(|it| it.iter().take(2)).copied().collect();
    }
    false
}

/// The distinct functions that the one at `start` jumps to.
fn tail_callees(code: &Code, start: u64) -> Vec<u64> {
    let bytes = code.function_bytes(start).unwrap_or_default();
    let jumps = Decoder::with_ip(64, bytes, start, DecoderOptions::NONE).into_iter().filter(|it| {
        matches!(
            it.flow_control(),
            FlowControl::UnconditionalBranch | FlowControl::ConditionalBranch
        )
    });
    let mut targets: Vec<_> = jumps.map(|jump| jump.near_branch_target()).collect();
    targets.retain(|target| !(start..start + bytes.len() as u64).contains(target));
    targets.sort_unstable();
    targets.dedup();
    targets
}
