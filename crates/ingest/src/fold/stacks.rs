//! The distinct stacks of a build's runs. Only a new one is symbolized and given a context.

use foldhash::HashMap;
use memfleet_merge::ProgramBuilder;
use memfleet_model::{ContextId, DigestMap, Jagged, Step};
use rayon::prelude::*;

use super::addresses::{Addresses, Numbered, RawStack};
use super::read::ReadDump;
use super::rebase::Modules;
use super::stack_loss::StackLoss;

const BATCH_STACKS: usize = 2048;

/// What a rebased stack stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct KnownStack {
    /// This is meaningless if the stack has no frame.
    pub context: ContextId,
    pub loss: u32,
}

#[derive(Default)]
pub(super) struct StackTable {
    /// From the hash of a rebased stack to its position in `known`.
    pub table: DigestMap,
    pub known: Vec<KnownStack>,
    pub losses: LossTable,
}

/// Numbers the distinct stack losses.
#[derive(Default)]
pub(super) struct LossTable {
    pub list: Vec<StackLoss>,
    ids: HashMap<StackLoss, u32>,
}

impl LossTable {
    #[inline]
    fn id(&mut self, loss: &StackLoss) -> u32 {
        self.ids.get(loss).copied().unwrap_or_else(|| {
            self.ids.insert(loss.clone(), self.list.len() as u32);
            self.list.push(loss.clone());
            self.list.len() as u32 - 1
        })
    }
}

impl StackTable {
    /// Enters the stacks that `dumps` missed, and tells each miss its stack.
    pub fn learn<'d, 'a: 'd>(
        &mut self,
        dumps: impl Iterator<Item = &'d mut ReadDump<'a>>,
        (addresses, modules): (&mut Addresses, &Modules),
        builder: &mut ProgramBuilder,
    ) {
        let new = self.enter_misses(dumps);
        let mut batches: Vec<_> = new
            .par_chunks(BATCH_STACKS)
            .with_max_len(1)
            .map(|stacks| addresses.number(stacks))
            .collect();
        addresses.learn(&mut batches, modules, builder);
        let (steps, losses): (Vec<_>, Vec<_>) =
            batches.into_par_iter().with_max_len(1).map(|batch| trace(&batch, addresses)).unzip();
        let mut contexts = builder.add_stacks(steps).into_iter();
        for (distinct, loss_of_stack) in losses {
            let ids: Vec<_> = distinct.list.iter().map(|loss| self.losses.id(loss)).collect();
            self.known.extend(loss_of_stack.into_iter().map(|local| KnownStack {
                context: match distinct.list[local as usize].unattributed {
                    None => contexts.next().expect("each stack with steps has a context"),
                    Some(_) => ContextId(u32::MAX),
                },
                loss: ids[local as usize],
            }));
        }
    }

    fn enter_misses<'d, 'a: 'd>(
        &mut self,
        dumps: impl Iterator<Item = &'d mut ReadDump<'a>>,
    ) -> Vec<RawStack<'d>> {
        let mut new = Vec::new();
        for ReadDump { space, chunks, .. } in dumps {
            self.table.reserve(chunks.iter().map(|chunk| chunk.misses.len()).sum());
            for chunk in chunks {
                chunk.misses.iter().for_each(|miss| self.table.prefetch(miss.key));
                for miss in &mut chunk.misses {
                    let next = (self.known.len() + new.len()) as u32;
                    miss.stack = self.table.get_or_insert(miss.key, next);
                    if miss.stack == next {
                        new.push((&*space, miss.pcs));
                    }
                }
            }
        }
        new
    }
}

/// Returns the steps of the stacks that have any, and each stack's loss as numbered in this batch.
fn trace(batch: &Numbered, addresses: &Addresses) -> (Jagged<Step>, (LossTable, Vec<u32>)) {
    let mut traced = Jagged::with_capacity(batch.stacks.len(), batch.stacks.items().len());
    let (mut distinct, mut loss, mut steps) =
        (LossTable::default(), StackLoss::default(), Vec::new());
    let mut skipped = foldhash::HashSet::default();
    let losses = batch.stacks.iter().map(|stack| {
        loss.trace(stack, addresses, &mut steps, &mut skipped);
        if !steps.is_empty() {
            traced.push(steps.iter().copied());
        }
        distinct.id(&loss)
    });
    let losses = losses.collect();
    skipped.into_iter().for_each(|skipped| addresses.note_tail_calls(skipped));
    (traced, (distinct, losses))
}
