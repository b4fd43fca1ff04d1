//! Which programs and contexts a report is about, and which rows it lists first.

use std::cmp::Reverse;

use memfleet_memprof::AllocType;
use memfleet_merge::Index;
use rayon::prelude::*;
use regex::Regex;

use super::{Figures, Measure, ReportError};
use crate::names::printable;

/// The most names that an error lists.
const NAMES_LISTED: usize = 20;

/// What to report on. The default is everything.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only these programs, unless it is empty.
    pub programs: Vec<String>,
    /// Only contexts with a frame whose function's demangled or linkage name matches.
    pub focus: Option<Regex>,
    /// Only contexts of these types, unless it is empty.
    pub types: Vec<AllocType>,
    /// Functions and files that are passed over like system code when a caller is looked for.
    pub skip: Option<Regex>,
    /// What rows are sorted by, largest first. Cold bytes, if nothing is given.
    pub sort: Option<Measure>,
    /// Only this many rows. Totals still cover all.
    pub top: Option<usize>,
}

impl Selection {
    /// Everything in the named programs, or in all programs if none is named.
    pub fn of_programs(names: impl IntoIterator<Item = String>) -> Self {
        Self { programs: names.into_iter().collect(), ..Self::default() }
    }

    /// The positions of the selected programs in an index, in its order.
    pub fn programs_in(&self, index: &Index) -> Result<Vec<usize>, ReportError> {
        for name in &self.programs {
            find_program(index, name)?;
        }
        let positions = 0..index.programs().len();
        Ok(positions.filter(|&at| self.has_program(&index.programs()[at].name)).collect())
    }

    /// The position of the one selected program. If there are several, `several` makes the error
    /// from their names.
    pub fn only_program_in<E: From<ReportError>>(
        &self,
        index: &Index,
        several: impl FnOnce(String) -> E,
    ) -> Result<usize, E> {
        match self.programs_in(index)?[..] {
            [only] => Ok(only),
            _ => Err(several(self.list_programs(index))),
        }
    }

    /// The names of the selected programs, for a message.
    fn list_programs(&self, index: &Index) -> String {
        let names = index.programs().iter().map(|program| &program.name);
        let names: Vec<_> =
            names.filter(|it| self.has_program(it)).map(|it| printable(it)).collect();
        match names.len() {
            0 => "none".into(),
            1..=NAMES_LISTED => names.join(", "),
            all => format!("{} and {} more", names[..NAMES_LISTED].join(", "), all - NAMES_LISTED),
        }
    }

    /// Whether a program is selected.
    pub fn has_program(&self, name: &str) -> bool {
        self.programs.is_empty() || self.programs.iter().any(|selected| selected == name)
    }

    /// Whether some contexts of a selected program may be left out.
    pub fn filters_contexts(&self) -> bool {
        self.focus.is_some() || !self.types.is_empty()
    }

    pub(crate) fn sorted_by(&self) -> Measure {
        self.sort.unwrap_or(Measure::COLD)
    }

    /// The top items, in order. Ties go to the most bytes, and then to the earlier item.
    pub fn rank<'a, T: Sync>(
        &self,
        items: &'a [T],
        figures: impl Fn(&T) -> Figures + Sync,
    ) -> Vec<&'a T> {
        let measure = self.sorted_by();
        let key = |(place, item): (usize, &T)| {
            let figures = figures(item);
            (Reverse(measure.key(&figures)), Reverse(figures.bytes.all), place)
        };
        let mut keys: Vec<_> = items.par_iter().enumerate().map(key).collect();
        if let Some(top) = self.top.filter(|&top| top < keys.len()) {
            keys.select_nth_unstable(top);
            keys.truncate(top);
        }
        keys.par_sort_unstable();
        keys.into_iter().map(|(.., place)| &items[place]).collect()
    }

    /// The top rows, in order.
    pub fn arrange<R: AsRef<Figures> + Clone + Sync>(&self, rows: &[R]) -> Vec<R> {
        self.rank(rows, |row| *row.as_ref()).into_iter().cloned().collect()
    }
}

/// The position of a program that the user named, or an error that lists those there are.
pub fn find_program(index: &Index, name: &str) -> Result<usize, ReportError> {
    index.find(name).ok_or_else(|| ReportError::UnknownProgram {
        name: printable(name).into(),
        known: Selection::default().list_programs(index),
    })
}
