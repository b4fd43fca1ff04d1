//! The functions that are cloned to tell some contexts apart.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use memfleet_model::ContextId;
use rayon::prelude::*;

use super::Page;
use crate::names::SourceLocation;
use crate::output::text::{Cell, Column, table};
use memfleet_hints::Reason;

type CloneRow = (Arc<SourceLocation>, u32);

impl Page<'_> {
    pub(super) fn clones(&mut self, contexts: &[ContextId]) -> io::Result<()> {
        let analysis = self.analysis;
        let (program, prediction) = (analysis.program(), analysis.prediction());
        let is_cloned = |&&context: &&ContextId| {
            let verdict = prediction.verdict(context);
            verdict.is_hinted_cold() && verdict.reason == Reason::Cloned
        };
        let functions: BTreeSet<_> = (contexts.par_iter().filter(is_cloned))
            .flat_map_iter(|&context| prediction.decision(program, context).cloned_functions)
            .collect();
        let rows: Vec<CloneRow> = (prediction.clones().iter())
            .filter(|clone| functions.contains(&clone.function))
            .map(|clone| (analysis.names().spot(clone.location).clone(), clone.copies))
            .collect();
        let subject = if contexts.len() == 1 { "this context" } else { "these contexts" };
        if rows.is_empty() {
            return writeln!(self.out, "\nNo function is cloned for {subject}.");
        }
        let columns = [
            Column::aside("clones in all", |row: &CloneRow| Cell::Count(row.1.into())),
            Column::aside("function", |row: &CloneRow| Cell::Function(&row.0.function)),
        ];
        writeln!(self.out, "\nFunctions to be cloned for {subject}:")?;
        table::write(self.out, &columns, &rows, self.width)
    }
}
