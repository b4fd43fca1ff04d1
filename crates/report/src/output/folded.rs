//! Folded stacks, as flame graph tools read them: `program;main;load;grow 4096`.
//!
//! Every line spells out its whole stack, so a large program takes hundreds of megabytes. Lines of
//! equal names are joined. If they pass a limit that the user set, the lightest subtrees become one
//! `(other)` line under their parent. Every frame that stays has its exact total.

use std::io::{self, Write};

use memfleet_memprof::Thresholds;
use memfleet_merge::Index;

use crate::analysis::{Analysis, Measure, ReportError, Selection, for_each_program};
use crate::names::{escape, is_control};
use crate::stacks::{CallTree, OTHER, ROOT};

/// What to write.
#[derive(Clone, Copy, Debug)]
pub struct FoldedOptions {
    /// The number at the end of each line. It must be one that [adds up](Measure::is_sum).
    pub value: Measure,
    /// The most bytes to write, if any, shared equally by the programs. A program's total is always written.
    pub limit: Option<u64>,
}

impl Default for FoldedOptions {
    fn default() -> Self {
        Self { value: Measure::BYTES, limit: None }
    }
}

/// Writes the selected stacks, each under its program's name.
pub fn write(
    index: &Index,
    thresholds: &Thresholds,
    selection: &Selection,
    options: FoldedOptions,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    let mut programs_left = selection.programs_in(index)?.len() as u64;
    let mut room = options.limit.unwrap_or(u64::MAX);
    for_each_program(index, thresholds, selection, |analysis| {
        let stacks = FoldedTree::new(&analysis, options.value);
        let (kept, size) = stacks.fitting(room / programs_left);
        (room, programs_left) = (room.saturating_sub(size), programs_left - 1);
        Ok(stacks.write(kept, out)?)
    })
}

/// One program's tree, with what each node adds to a line.
struct FoldedTree {
    tree: CallTree,
    root_name: String,
    /// The names of the tree's frames, each with a `;` before it.
    names: Vec<String>,
    own: Vec<u128>,
    totals: Vec<u128>,
}

impl FoldedTree {
    fn new(analysis: &Analysis, value: Measure) -> Self {
        let tree = CallTree::of(analysis);
        let own = tree.own_sums(analysis, |figures| value.key(figures));
        Self {
            root_name: frame_name(analysis.name()),
            names: tree.names.iter().map(|name| format!(";{}", frame_name(&name.text))).collect(),
            totals: tree.subtree_sums(own.clone()),
            own,
            tree,
        }
    }

    fn name(&self, node: u32) -> &str {
        if node == ROOT { &self.root_name } else { &self.names[self.tree.name(node)] }
    }

    /// Takes nodes, heaviest first, while their lines fit in `limit` bytes. Returns them and the size.
    fn fitting(&self, limit: u64) -> (Vec<u32>, u64) {
        let mut nodes = CallTree::heaviest_first(&self.totals);
        // What the `(other)` line under each node holds. At first that is all of its children.
        let mut other =
            Vec::from_iter(self.totals.iter().zip(&self.own).map(|(all, own)| all - own));
        let mut lengths = vec![0; self.tree.len()];
        lengths[ROOT as usize] = self.root_name.len() as u64;
        let other_line = |length: u64, value| line_size(length + 1 + OTHER.len() as u64, value);
        let mut size = other_line(lengths[ROOT as usize], other[ROOT as usize]);
        let mut best = (0, size);
        for (count, &node) in nodes.iter().enumerate() {
            let (name, parent) = (self.name(node), self.tree.parent(node) as usize);
            let node = node as usize;
            lengths[node] = lengths[parent] + name.len() as u64;
            size -= other_line(lengths[parent], other[parent]);
            other[parent] = other[parent].saturating_sub(self.totals[node]);
            size += other_line(lengths[parent], other[parent])
                + other_line(lengths[node], other[node])
                + line_size(lengths[node], self.own[node]);
            if size <= limit {
                best = (count + 1, size);
            }
        }
        nodes.truncate(best.0);
        (nodes, best.1)
    }

    /// Writes depth-first and by name.
    fn write(&self, mut kept: Vec<u32>, out: &mut dyn Write) -> io::Result<()> {
        kept.sort_unstable_by_key(|&node| (self.tree.parent(node), self.tree.name(node)));
        let mut stack = String::new();
        let mut pending = vec![(ROOT, 0)];
        while let Some((node, length)) = pending.pop() {
            stack.truncate(length);
            stack.push_str(self.name(node));
            let first = kept.partition_point(|&other| self.tree.parent(other) < node);
            let count = kept[first..].iter().take_while(|&&n| self.tree.parent(n) == node).count();
            let own = self.own[node as usize];
            let mut other = self.totals[node as usize] - own;
            for &child in kept[first..][..count].iter().rev() {
                other = other.saturating_sub(self.totals[child as usize]);
                pending.push((child, stack.len()));
            }
            if own > 0 {
                writeln!(out, "{stack} {own}")?;
            }
            if other > 0 {
                writeln!(out, "{stack};{OTHER} {other}")?;
            }
        }
        Ok(())
    }
}

/// The bytes of a line. There is none for a value of 0.
fn line_size(stack_length: u64, value: u128) -> u64 {
    value.checked_ilog10().map_or(0, |log| stack_length + u64::from(log) + 3)
}

/// The format has no escapes, so a name's `;` becomes `:`. A last word that is a number would be
/// read as a second value, so it is joined to the word before.
fn frame_name(name: &str) -> String {
    let name = escape(name.trim_end_matches(' '), is_control).replace(';', ":");
    match name.rsplit_once(' ') {
        Some((words, last)) if last.parse::<f64>().is_ok() => format!("{words}_{last}"),
        _ => name,
    }
}
