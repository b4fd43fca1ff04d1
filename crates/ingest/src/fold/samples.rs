//! One run, sorted by context and ready for a builder, with the bytes it loses.

use memfleet_memprof::Counters;
use memfleet_memprof::raw::Dump;
use memfleet_model::{Allocator, ContextId, Run, Samples, prefetch};

use super::read::{Hit, ReadDump};
use super::repeats::Corrected;
use super::stacks::StackTable;

const ALLOCATORS: [Allocator; 3] = [Allocator::Hintable, Allocator::Malloc, Allocator::Foreign];

pub(super) struct RunSamples<'a> {
    pub run: Run,
    /// A key is twice a MIB's even offset plus its allocator's position in [`ALLOCATORS`].
    keys: Vec<(ContextId, u32)>,
    store: Store<'a>,
    /// The unweighted bytes of the stacks with each `StackLoss`, if the run has any such stack.
    pub bytes_by_loss: Vec<Option<u128>>,
    pub depth_cut_bytes: u128,
    pub possibly_recounted_bytes: u128,
}

enum Store<'a> {
    /// The only dump, read in place.
    Dump(Dump<'a>),
    /// Counters from which repeated blocks were taken out.
    Corrected(Vec<Counters>),
}

impl<'a> RunSamples<'a> {
    pub fn new(run: Run, mut dumps: Vec<ReadDump<'a>>, stacks: &StackTable) -> Self {
        dumps.iter_mut().for_each(ReadDump::settle_misses);
        let mut samples = Self {
            run,
            keys: Vec::with_capacity(dumps[0].chunks.iter().map(|it| it.hits.len()).sum()),
            store: Store::Corrected(Vec::new()),
            bytes_by_loss: vec![None; stacks.losses.list.len()],
            depth_cut_bytes: 0,
            possibly_recounted_bytes: 0,
        };
        if let [only] = dumps.as_slice() {
            samples.list(only.chunks.iter().map(|chunk| &*chunk.hits), stacks);
            samples.store = Store::Dump(dumps.remove(0).dump);
        } else {
            let corrected = Corrected::of(&dumps);
            samples.list(corrected.hits.chunks(1024), stacks);
            samples.possibly_recounted_bytes = corrected.uncertain_bytes;
            samples.store = Store::Corrected(corrected.counters);
        }
        samples
    }

    fn list<'h>(&mut self, chunks: impl Iterator<Item = &'h [Hit]>, stacks: &StackTable) {
        // A dump does not record `malloc_context_size`. If one of its deepest stacks ends inside
        // the program, not in start-up code, all stacks of that depth count as cut by the limit.
        let (mut deepest, mut deepest_bytes, mut is_cut) = (0, 0, false);
        // Gathering in a loop of its own lets the cache misses overlap.
        let gather =
            |hits: &[Hit]| Vec::from_iter(hits.iter().map(|it| stacks.known[it.stack as usize]));
        chunks.flat_map(|hits| hits.iter().zip(gather(hits))).for_each(|(hit, known)| {
            let loss = &stacks.losses.list[known.loss as usize];
            *self.bytes_by_loss[known.loss as usize].get_or_insert(0) += u128::from(hit.bytes);
            if loss.unattributed.is_none() {
                self.keys.push((known.context, hit.mib_offset << 1 | loss.allocator as u32));
            }
            if hit.depth > deepest {
                (deepest, deepest_bytes, is_cut) = (hit.depth, 0, false);
            }
            if hit.depth == deepest {
                deepest_bytes += u128::from(hit.bytes);
                is_cut |= loss.open_ended;
            }
        });
        // `sort_unstable_by_key` takes 2.5 times as long, which adds 4% to a merge of 128 runs.
        radsort::sort_by_key(&mut self.keys, |(context, _)| context.0);
        self.depth_cut_bytes = if is_cut { deepest_bytes } else { 0 };
        if let Some(process) = &mut self.run.process {
            process.bytes = self.bytes_by_loss.iter().flatten().sum();
        }
    }
}

impl Samples for RunSamples<'_> {
    fn run(&self) -> &Run {
        &self.run
    }

    fn keys(&self) -> &[(ContextId, u32)] {
        &self.keys
    }

    #[inline(always)]
    fn sample(&self, key: u32) -> (Counters, Allocator) {
        let counters = match &self.store {
            Store::Dump(dump) => dump.mib(mib_offset(key)).counters(),
            Store::Corrected(counters) => counters[key as usize / 4],
        };
        (counters, ALLOCATORS[key as usize % 4])
    }

    #[inline]
    fn prefetch(&self, key: u32) {
        if let Store::Dump(dump) = &self.store {
            prefetch(dump.bytes, mib_offset(key) as usize, 3);
        }
    }
}

#[inline(always)]
fn mib_offset(key: u32) -> u32 {
    key >> 2 << 1
}
