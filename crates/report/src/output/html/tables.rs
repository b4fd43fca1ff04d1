//! The rows of sites, callers and misses that the page has room for, and the sum of the rest.

use std::cmp::Reverse;

use serde::Serialize;

use super::room::{Strings, Weigher, size_in_file};
use crate::analysis::{Analysis, Figures, Selection, Split};
use crate::names::{SourceLocation, keep_end, shorten};
use crate::views::{ContextRow, Places};

/// About the columns that the page has for them.
const FUNCTION_WIDTH: usize = 100;
const SOURCE_WIDTH: usize = 80;

#[derive(Serialize)]
pub(super) struct Table {
    rows: Vec<PlaceTuple>,
    /// The sum of the rows that are left out.
    other: PlaceTuple,
    /// How many those are.
    folded: usize,
}

/// Function and source as places in the document's strings; hash; reason; contexts; allocated and
/// live bytes, each as all, cold, hinted cold and cold in the binary; logged cold bytes.
type PlaceTuple = (usize, usize, String, &'static str, u128, [u128; 4], [u128; 4], u128);

pub(super) struct Maker<'a> {
    pub analysis: &'a Analysis<'a>,
    pub selection: &'a Selection,
    pub weigher: Weigher,
    pub strings: &'a mut Strings,
    /// The bytes that each table may take.
    pub room: usize,
}

impl Maker<'_> {
    pub fn places(&mut self, mut places: Places) -> Table {
        places.add(self.analysis);
        let rows = places.into_rows();
        let total = (rows.len(), rows.iter().map(|row| row.figures).sum());
        self.table(
            &rows,
            |row| row.figures,
            total,
            |maker, row| maker.row(&row.spot, row.spot.hash.0, "", &row.figures),
        )
    }

    pub fn misses(&mut self) -> Table {
        let analysis = self.analysis;
        let mut missed = analysis.selected().to_vec();
        missed.retain(|&context| analysis.miss(context).is_some());
        let total = (missed.len(), analysis.sum(&missed));
        missed.retain(|&context| analysis.prediction().is_listed(context));
        self.table(
            &missed,
            |&context| analysis.figures(context),
            total,
            |maker, &context| {
                let row = &ContextRow::of(analysis, &[context])[0];
                maker.row(&row.caller, row.hash.0, row.verdict.reason.name(), &row.figures)
            },
        )
    }

    /// Makes rows of the heaviest items. `total` counts and sums all that the table is about.
    fn table<T: Sync>(
        &mut self,
        items: &[T],
        figures: impl Fn(&T) -> Figures + Sync,
        (count, total): (usize, Figures),
        make_row: impl Fn(&mut Self, &T) -> PlaceTuple,
    ) -> Table {
        let mut items = self.selection.rank(items, &figures);
        items.sort_by_cached_key(|item| Reverse(self.weigher.weigh(&figures(item))));
        let (limit, mut size) = (self.strings.size() + self.room, 0);
        let mut rows = Vec::new();
        for item in &items {
            if size + self.strings.size() > limit {
                break;
            }
            let row = make_row(self, item);
            size += size_in_file(&row);
            rows.push(row);
        }
        let shown: Figures = items[..rows.len()].iter().map(|item| figures(item)).sum();
        let less = |total: Split, shown: Split| {
            let (total, shown) = (amounts(total), amounts(shown));
            [0, 1, 2, 3].map(|part| total[part].saturating_sub(shown[part]))
        };
        let nothing = self.strings.add("");
        let other = (
            nothing,
            nothing,
            String::new(),
            "",
            total.contexts - shown.contexts,
            less(total.bytes, shown.bytes),
            less(total.live, shown.live),
            total.logged_cold_bytes - shown.logged_cold_bytes,
        );
        Table { folded: count - rows.len(), rows, other }
    }

    fn row(
        &mut self,
        spot: &SourceLocation,
        hash: u64,
        reason: &'static str,
        figures: &Figures,
    ) -> PlaceTuple {
        let source = match (&*spot.file, spot.line) {
            (file, 0) => file.to_owned(),
            (file, line) => format!("{file}:{line}"),
        };
        (
            self.strings.add(&shorten(&spot.function, FUNCTION_WIDTH)),
            self.strings.add(&keep_end(&source, SOURCE_WIDTH)),
            hash.to_string(),
            reason,
            figures.contexts,
            amounts(figures.bytes),
            amounts(figures.live),
            figures.logged_cold_bytes,
        )
    }
}

fn amounts(bytes: Split) -> [u128; 4] {
    [bytes.all, bytes.cold, bytes.hinted_cold, bytes.built_cold]
}
