//! The distinct stacks of a build's runs. Only a new one is symbolized and given a context.

use foldhash::HashMap;
use memfleet_merge::ProgramBuilder;
use memfleet_model::{ContextId, DigestMap, Jagged, Step};
use rayon::prelude::*;

use super::addresses::{Addresses, Numbered, RawStack};
use super::read::ReadDump;
use super::rebase::Modules;
use super::shape::Shape;

const BATCH_STACKS: usize = 2048;

/// What a rebased stack stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Known {
    /// Meaningless if its shape is unattributed.
    pub context: ContextId,
    pub shape: u32,
}

#[derive(Default)]
pub(super) struct Stacks {
    /// From the hash of a rebased stack to its position in `known`.
    pub table: DigestMap,
    pub known: Vec<Known>,
    pub shapes: Interned,
}

/// Shapes, each once.
#[derive(Default)]
pub(super) struct Interned {
    pub list: Vec<Shape>,
    ids: HashMap<Shape, u32>,
}

impl Interned {
    #[inline]
    fn id(&mut self, shape: &Shape) -> u32 {
        self.ids.get(shape).copied().unwrap_or_else(|| {
            self.ids.insert(shape.clone(), self.list.len() as u32);
            self.list.push(shape.clone());
            self.list.len() as u32 - 1
        })
    }
}

impl Stacks {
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
        let (steps, shapes): (Vec<_>, Vec<_>) =
            batches.into_par_iter().with_max_len(1).map(|batch| trace(&batch, addresses)).unzip();
        let mut contexts = builder.add_stacks(steps).into_iter();
        for (distinct, shape_of_stack) in shapes {
            let ids: Vec<_> = distinct.list.iter().map(|shape| self.shapes.id(shape)).collect();
            self.known.extend(shape_of_stack.into_iter().map(|local| Known {
                context: match distinct.list[local as usize].unattributed {
                    None => contexts.next().expect("each stack with steps has a context"),
                    Some(_) => ContextId(u32::MAX),
                },
                shape: ids[local as usize],
            }));
        }
    }

    fn enter_misses<'d, 'a: 'd>(
        &mut self,
        dumps: impl Iterator<Item = &'d mut ReadDump<'a>>,
    ) -> Vec<RawStack<'d>> {
        let mut new = Vec::new();
        for ReadDump { space, pieces, .. } in dumps {
            self.table.reserve(pieces.iter().map(|piece| piece.misses.len()).sum());
            for piece in pieces {
                piece.misses.iter().for_each(|miss| self.table.prefetch(miss.key));
                for miss in &mut piece.misses {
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

/// The steps of the stacks that have any, and the shape of each stack among the batch's own.
fn trace(batch: &Numbered, addresses: &Addresses) -> (Jagged<Step>, (Interned, Vec<u32>)) {
    let mut traced = Jagged::with_capacity(batch.stacks.len(), batch.stacks.items().len());
    let (mut distinct, mut shape, mut steps) = (Interned::default(), Shape::default(), Vec::new());
    let shapes = batch.stacks.iter().map(|stack| {
        shape.trace(stack, addresses, &mut steps);
        if !steps.is_empty() {
            traced.push(steps.iter().copied());
        }
        distinct.id(&shape)
    });
    let shapes = shapes.collect();
    (traced, (distinct, shapes))
}
