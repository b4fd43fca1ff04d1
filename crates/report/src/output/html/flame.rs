//! The part of a program's call tree that the page has room for.

use std::collections::BTreeSet;

use serde::Serialize;

use super::room::{Strings, Weigher};
use crate::analysis::{Analysis, Split};
use crate::stacks::{CallTree, OTHER, ROOT};

/// About what a node takes in the file, and what its amounts do if it has any.
const NODE_SIZE: usize = 10;
const AMOUNTS_SIZE: usize = 32;

/// Node 0 is the program. Each list of nodes starts at node 1, and has parents first.
#[derive(Default, Serialize)]
pub(super) struct Flame {
    parents: Vec<u32>,
    /// Places in the document's strings.
    names: Vec<usize>,
    /// The names that belong to the standard library or system headers.
    system: BTreeSet<usize>,
    /// A node in which contexts end, with their allocated and their live bytes.
    amounts: Vec<(u32, Colours, Colours)>,
}

/// Hinted cold, cold but missed, and not cold.
type Colours = [u128; 3];

/// Where the contexts that end in a node of the whole tree are counted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Home {
    Kept(u32),
    /// Under "other", below this node.
    Below(u32),
}

impl Flame {
    pub fn new(analysis: &Analysis, weigher: Weigher, strings: &mut Strings, room: usize) -> Self {
        let tree = CallTree::of(analysis);
        let own = tree.own_sums(analysis, |figures| weigher.weigh(figures));
        let mut flame = Self::default();
        let homes = flame.keep_heaviest(&tree, own, strings, room);
        let sums = analysis.sum_by(|context| {
            (homes[tree.leaf(context) as usize], analysis.miss(context).is_some())
        });
        for same_home in sums.chunk_by(|(left, _), (right, _)| left.0 == right.0) {
            let node = match same_home[0].0.0 {
                Home::Kept(node) => node,
                Home::Below(parent) => flame.push(parent, strings.add(OTHER)),
            };
            let (mut allocated, mut live) = Default::default();
            for &((_, missed), figures) in same_home {
                add(&mut allocated, figures.bytes, missed);
                add(&mut live, figures.live, missed);
            }
            flame.amounts.push((node, allocated, live));
        }
        flame
    }

    /// Takes nodes until the room is used up. Returns the home of every node of the tree.
    fn keep_heaviest(
        &mut self,
        tree: &CallTree,
        own: Vec<u128>,
        strings: &mut Strings,
        room: usize,
    ) -> Vec<Home> {
        let totals = tree.subtree_sums(own.clone());
        let mut uncovered = totals.clone();
        let mut numbers = vec![None; tree.len()];
        numbers[ROOT as usize] = Some(0);
        let mut names = vec![None; tree.names.len()];
        let (limit, mut size) = (strings.size() + room, 0);
        for node in CallTree::heaviest_first(&totals) {
            if size + strings.size() > limit {
                break;
            }
            let (name, parent) = (tree.name(node), tree.parent(node) as usize);
            let name = *names[name].get_or_insert_with(|| self.add_name(tree, name, strings));
            let node = node as usize;
            numbers[node] = numbers[parent].map(|parent| self.push(parent, name));
            uncovered[node] -= own[node];
            uncovered[parent] -= totals[node];
            // The node may need amounts and an "other" child. Its parent may no longer need one.
            let other_size = NODE_SIZE + AMOUNTS_SIZE;
            size += NODE_SIZE + AMOUNTS_SIZE * usize::from(own[node] > 0);
            size += other_size * usize::from(uncovered[node] > 0);
            size = size.saturating_sub(other_size * usize::from(uncovered[parent] == 0));
        }
        let mut homes = Vec::with_capacity(tree.len());
        for (number, node) in numbers.into_iter().zip(0..) {
            homes.push(number.map(Home::Kept).unwrap_or_else(|| {
                let (Home::Kept(above) | Home::Below(above)) = homes[tree.parent(node) as usize];
                Home::Below(above)
            }));
        }
        homes
    }

    fn add_name(&mut self, tree: &CallTree, name: usize, strings: &mut Strings) -> usize {
        let place = strings.add(&tree.names[name].text);
        self.system.extend(tree.names[name].is_system.then_some(place));
        place
    }

    fn push(&mut self, parent: u32, name: usize) -> u32 {
        self.parents.push(parent);
        self.names.push(name);
        self.names.len() as u32
    }
}

/// Adds contexts that are either all missed or none.
fn add(colours: &mut Colours, bytes: Split, missed: bool) {
    let unhinted = if missed { 1 } else { 2 };
    colours[0] = colours[0].saturating_add(bytes.hinted_cold);
    colours[unhinted] = colours[unhinted].saturating_add(bytes.all - bytes.hinted_cold);
}
