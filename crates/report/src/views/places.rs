//! Contexts summed by where they allocate, or by who asked: across modules and programs.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use memfleet_memprof::LocationHash;
use memfleet_merge::LocationId;
use memfleet_model::ContextId;
use rayon::prelude::*;

use crate::analysis::{Analysis, Figures};
use crate::names::SourceLocation;
use crate::output::text::{Cell, Column, Label};
use memfleet_hints::Reason;

/// The caller of contexts whose every frame is in the standard library or a system header.
static NO_CALLER: LazyLock<Arc<SourceLocation>> = LazyLock::new(|| {
    let (function, file) = (Label::new("(system code only)"), Label::default());
    Arc::new(SourceLocation { hash: LocationHash(0), function, file, line: 0 })
});

/// A site or a caller, with the sum of its contexts.
#[derive(Clone, Debug)]
pub struct PlaceRow {
    /// Where it is. For a caller, the hash is that of one of the calls on its line.
    pub spot: Arc<SourceLocation>,
    /// How many programs have it.
    pub programs: u64,
    /// The sum of its contexts.
    pub figures: Figures,
    missed: BTreeMap<Reason, u128>,
    /// Of a site: the caller with most cold bytes in any one program, and its cold and all bytes.
    top_caller: Option<(Arc<SourceLocation>, [u128; 2])>,
    /// The number of the last program that added to it.
    last_program: usize,
}

impl PlaceRow {
    /// The reason that keeps most of its cold bytes from being hinted cold.
    pub fn miss_reason(&self) -> Option<Reason> {
        self.missed.iter().rev().max_by_key(|&(_, bytes)| bytes).map(|(&reason, _)| reason)
    }

    fn top_caller(&self) -> &SourceLocation {
        self.top_caller.as_ref().map_or(&NO_CALLER, |(caller, _)| caller)
    }
}

impl AsRef<Figures> for PlaceRow {
    fn as_ref(&self) -> &Figures {
        &self.figures
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Site,
    Caller,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Hash(LocationHash),
    Line(Label, Label, u32),
}

/// The rows of the view by site or by caller, gathered one program at a time.
#[derive(Debug)]
pub struct Places {
    kind: Kind,
    rows: BTreeMap<Key, PlaceRow>,
    programs: usize,
}

impl Places {
    /// One row per location hash.
    pub fn sites() -> Self {
        Self { kind: Kind::Site, rows: BTreeMap::new(), programs: 0 }
    }

    /// One row per function, file and line that is first outside system code in some stack.
    pub fn callers() -> Self {
        Self { kind: Kind::Caller, ..Self::sites() }
    }

    /// Adds the selected contexts of another program.
    pub fn add(&mut self, analysis: &Analysis) {
        let callers = (self.kind == Kind::Caller).then(|| analysis.callers());
        let place = |context: ContextId| match callers {
            Some(callers) => callers[context.0 as usize],
            None => Some(analysis.site(context)),
        };
        let sums = analysis.sum_by(|context| (place(context), analysis.miss(context)));
        let spots: Vec<_> = sums.par_iter().map(|&((place, _), _)| spot(analysis, place)).collect();
        self.programs += 1;
        for (spot, ((_, miss), figures)) in spots.into_iter().zip(sums) {
            let row = self.row(spot);
            row.figures += figures;
            if let Some(reason) = miss {
                let missed = row.missed.entry(reason).or_default();
                *missed = missed.saturating_add(figures.bytes.all);
            }
        }
        if self.kind == Kind::Site {
            self.add_top_callers(analysis);
            self.add_logged_sites(analysis);
        }
    }

    /// Nearly every site is in `std::allocator`, so its name says little without a caller.
    fn add_top_callers(&mut self, analysis: &Analysis) {
        let callers = analysis.callers();
        let sums = analysis.sum_by(|context| (analysis.site(context), callers[context.0 as usize]));
        for ((site, caller), Figures { bytes, .. }) in sums {
            let top = &mut self.row(spot(analysis, Some(site))).top_caller;
            if top.as_ref().is_none_or(|&(_, most)| [bytes.cold, bytes.all] > most) {
                *top = Some((spot(analysis, caller), [bytes.cold, bytes.all]));
            }
        }
    }

    /// LLVM 19 logs sites rather than contexts.
    fn add_logged_sites(&mut self, analysis: &Analysis) {
        for &(location, site) in analysis.whole_comparison().iter().flat_map(|log| &log.sites) {
            let logged = Figures { logged_cold_bytes: site.cold_bytes, ..Figures::default() };
            self.row(spot(analysis, Some(location))).figures += logged;
        }
    }

    /// All rows, in an order that does not depend on their figures.
    pub fn into_rows(self) -> Vec<PlaceRow> {
        self.rows.into_values().collect()
    }

    fn row(&mut self, spot: Arc<SourceLocation>) -> &mut PlaceRow {
        let key = match self.kind {
            Kind::Site => Key::Hash(spot.hash),
            Kind::Caller => Key::Line(spot.function.clone(), spot.file.clone(), spot.line),
        };
        let row = self.rows.entry(key).or_insert_with(|| PlaceRow {
            spot: spot.clone(),
            programs: 0,
            figures: Figures::default(),
            missed: BTreeMap::new(),
            top_caller: None,
            last_program: 0,
        });
        // A program that came from a profile knows no files, and perhaps no names.
        if row.spot.file.is_empty() && !spot.file.is_empty() {
            row.spot = spot;
        }
        row.programs += u64::from(row.last_program != self.programs);
        row.last_program = self.programs;
        row
    }

    pub(super) fn columns(&self, measures: Vec<Column<PlaceRow>>) -> Vec<Column<PlaceRow>> {
        let hash = Column::new("location_hash", |row: &PlaceRow| Cell::Hash(row.spot.hash.0));
        let programs = Column::new("programs", |row: &PlaceRow| Cell::Count(row.programs.into()));
        let reason = Column::new("miss_reason", |row: &PlaceRow| {
            row.miss_reason().map_or(Cell::Missing, |reason| Cell::Word(reason.name()))
        });
        let reason = reason.shown("missed for").ranked(3);
        let [function, file, line] = spot_columns(|row: &PlaceRow| &row.spot);
        let source = source_column(|row: &PlaceRow| &row.spot);
        let (mut columns, trailing) = match self.kind {
            Kind::Caller => (vec![function, file, line], vec![programs, source]),
            Kind::Site => {
                let mut trailing = vec![file, line, source.ranked(6)];
                trailing.extend(caller_columns(PlaceRow::top_caller));
                trailing.push(source_column(PlaceRow::top_caller).shown("top caller"));
                (vec![hash.shown("location hash"), function, programs], trailing)
            }
        };
        columns.extend(measures.into_iter().chain([reason]).chain(trailing));
        columns
    }
}

/// A site, a caller, or what stands for the lack of a caller.
pub(crate) fn spot(analysis: &Analysis, place: Option<LocationId>) -> Arc<SourceLocation> {
    place.map_or(&*NO_CALLER, |location| analysis.names().spot(location)).clone()
}

/// `function`, `file` and `line`.
pub(crate) fn spot_columns<R: 'static>(spot: fn(&R) -> &SourceLocation) -> [Column<R>; 3] {
    [
        Column::new("function", move |row| Cell::Function(&spot(row).function)).shown("function"),
        Column::new("file", move |row| Cell::Text(&spot(row).file)),
        Column::new("line", move |row| Cell::Count(spot(row).line.into())),
    ]
}

/// `caller`, `caller_file` and `caller_line`, which a terminal does not show.
pub(crate) fn caller_columns<R: 'static>(spot: fn(&R) -> &SourceLocation) -> [Column<R>; 3] {
    [
        Column::new("caller", move |row| Cell::Function(&spot(row).function)),
        Column::new("caller_file", move |row| Cell::Text(&spot(row).file)),
        Column::new("caller_line", move |row| Cell::Count(spot(row).line.into())),
    ]
}

/// File and line in one, for a terminal.
pub(crate) fn source_column<R: 'static>(spot: fn(&R) -> &SourceLocation) -> Column<R> {
    Column::aside("source", move |row| Cell::Source(&spot(row).file, spot(row).line)).ranked(1)
}
