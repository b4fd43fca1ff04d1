//! A site's trie, as far as it bears on one context: its path, and the branches that leave it.

use std::cmp::Reverse;
use std::io;
use std::sync::Arc;

use memfleet_memprof::AllocType;
use memfleet_model::ContextId;

use super::Page;
use crate::analysis::{Figures, Measure};
use crate::names::SourceLocation;
use crate::output::text::units::count;
use crate::output::text::{Cell, Column, Label, table};
use crate::views::{source_column, spot_columns};
use memfleet_hints::TrieNode;

/// The most branches that are shown beside the path.
const BRANCHES: usize = 12;

struct BranchRow {
    frames: Label,
    types: &'static str,
    figures: Figures,
    spot: Arc<SourceLocation>,
}

impl AsRef<Figures> for BranchRow {
    fn as_ref(&self) -> &Figures {
        &self.figures
    }
}

impl Page<'_> {
    pub(super) fn trie(&mut self, context: ContextId, deciding: Option<usize>) -> io::Result<()> {
        let site = self.analysis.site(context);
        let hash = self.analysis.names().spot(site).hash;
        let nodes = self.analysis.prediction().trie(site);
        let (path, mut branches) = path_and_branches(&nodes, context);
        if path.is_empty() {
            return writeln!(self.out, "\nIt is in no trie: site {hash} is not hintable.");
        }
        let hidden = branches.len().saturating_sub(BRANCHES);
        branches.sort_by_key(|node| Reverse(node.bytes));
        branches.truncate(BRANCHES);

        let mut rows = Vec::new();
        for node in path {
            let note = if deciding == Some(node.first_frame) { " decides" } else { "" };
            rows.push(self.row(node, "", note));
            let leaving = branches.iter().filter(|branch| branch.level == node.level + 1);
            rows.extend(leaving.map(|branch| self.row(branch, "├ ", "")));
        }
        writeln!(
            self.out,
            "\nTrie of site {hash}: this context's path, and others that leave it (├):"
        )?;
        table::write(self.out, &columns(), &rows, self.width)?;
        if hidden > 0 {
            writeln!(self.out, "Smaller branches that are left out: {}.", count(hidden as u128))?;
        }
        Ok(())
    }

    fn row(&self, node: &TrieNode, prefix: &str, note: &str) -> BranchRow {
        let frames = match (node.first_frame, node.locations.len()) {
            (first, length @ 2..) if node.is_mixed => format!("{first}-{}", first + length - 1),
            (first, _) => first.to_string(),
        };
        let types = match self.analysis.verdict(node.contexts[0]).alloc_type {
            _ if node.is_mixed => "mixed",
            AllocType::Cold => "cold",
            AllocType::NotCold | AllocType::Hot => "notcold",
        };
        BranchRow {
            frames: Label::new(format!("{prefix}{frames}{note}")),
            types,
            figures: self.analysis.sum(node.contexts),
            spot: self.analysis.names().spot(node.locations[0]).clone(),
        }
    }
}

/// The nodes that a context passes, and their other children. `nodes` are in preorder.
fn path_and_branches<'n, 't>(
    nodes: &'n [TrieNode<'t>],
    context: ContextId,
) -> (Vec<&'n TrieNode<'t>>, Vec<&'n TrieNode<'t>>) {
    let (mut path, mut branches) = (Vec::new(), Vec::new());
    let mut branch_level = usize::MAX;
    for node in nodes {
        if node.level > branch_level {
            continue;
        }
        if node.contexts.contains(&context) {
            path.push(node);
            branch_level = usize::MAX;
        } else {
            branches.push(node);
            branch_level = node.level;
        }
    }
    (path, branches)
}

fn columns() -> Vec<Column<BranchRow>> {
    let mut columns = vec![
        Column::aside("frames", |row: &BranchRow| Cell::Text(&row.frames)),
        Column::aside("type", |row: &BranchRow| Cell::Word(row.types)),
    ];
    let measures = [Measure::CONTEXTS, Measure::BYTES, Measure::COLD, Measure::HINTED];
    columns.extend(measures.map(|measure| measure.column(Measure::BYTES)));
    columns.push(source_column(|row: &BranchRow| &row.spot));
    columns.extend(spot_columns(|row: &BranchRow| &row.spot));
    columns
}
