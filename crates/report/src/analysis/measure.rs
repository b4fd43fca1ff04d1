//! The figures by name: what columns are called, and what rows can be sorted by.

use std::fmt;
use std::str::FromStr;

use super::Figures;
use crate::output::text::{Cell, Column};

/// What a report has of real builds. Each adds columns.
#[derive(Clone, Copy, Default)]
pub(crate) struct Evidence {
    pub logs: bool,
    pub binaries: bool,
}

/// One of the [`Figures`].
#[derive(Clone, Copy)]
pub struct Measure {
    name: &'static str,
    heading: &'static str,
    rank: u8,
    read: fn(&Figures) -> Cell<'static>,
}

impl Measure {
    pub(crate) const CONTEXTS: Self =
        Self::new("contexts", |sum| Cell::Count(sum.contexts)).shown("contexts", 7);
    pub(crate) const ALLOCATIONS: Self =
        Self::new("allocations", |sum| Cell::Count(sum.allocations));
    pub(crate) const BYTES: Self =
        Self::new("bytes", |sum| Cell::Bytes(sum.bytes.all)).shown("allocated", 0);
    pub(crate) const COLD: Self =
        Self::new("cold_bytes", |sum| Cell::Bytes(sum.bytes.cold)).shown("cold", 0);
    pub(crate) const HINTED: Self =
        Self::new("hinted_cold_bytes", |sum| Cell::Bytes(sum.bytes.hinted_cold))
            .shown("hinted\ncold", 0);
    pub(crate) const LOGGED: Self =
        Self::new("logged_cold_bytes", |sum| Cell::Bytes(sum.logged_cold_bytes))
            .shown("logged\ncold", 0);
    pub(crate) const BUILT: Self =
        Self::new("built_cold_bytes", |sum| Cell::Bytes(sum.bytes.built_cold))
            .shown("cold in\nbinary", 0);
    /// The measures that only a hinted binary gives.
    const OF_BINARIES: [Self; 4] = [
        Self::BUILT,
        Self::new("built_cold_live_bytes", |sum| Cell::Bytes(sum.live.built_cold)),
        Self::new("built_missed_bytes", |sum| Cell::Bytes(sum.built_missed_bytes)),
        Self::new("notcold_built_cold_bytes", |sum| Cell::Bytes(sum.notcold_built_cold_bytes)),
    ];
    pub(crate) const LIVE: Self =
        Self::new("live_bytes", |sum| Cell::Bytes(sum.live.all)).shown("live\nheap", 2);
    pub(crate) const COLD_LIVE: Self =
        Self::new("cold_live_bytes", |sum| Cell::Bytes(sum.live.cold)).shown("live\ncold", 4);
    pub(crate) const HINTED_LIVE: Self =
        Self::new("hinted_cold_live_bytes", |sum| Cell::Bytes(sum.live.hinted_cold))
            .shown("live\nhinted", 2);
    pub(crate) const HINTED_SHARE: Self =
        Self::new("hinted_cold_live_share", |sum| Cell::Share(sum.live.hinted_cold, sum.live.all))
            .shown("hinted\nshare", 4);
    pub(crate) const EVERY_HOST_LIVE: Self =
        Self::new("every_host_cold_live_bytes", |sum| Cell::Bytes(sum.live.every_host_cold))
            .shown("live cold,\nevery host", 5);
    pub(crate) const FLEET_LIVE: Self =
        Self::new("fleet_live_bytes", |sum| Cell::Bytes(sum.fleet_live.all));

    /// Every measure, in the order of columns.
    const ALL: [Self; 24] = [
        Self::CONTEXTS,
        Self::ALLOCATIONS,
        Self::BYTES,
        Self::COLD,
        Self::HINTED,
        Self::LOGGED,
        Self::BUILT,
        Self::LIVE,
        Self::COLD_LIVE,
        Self::HINTED_LIVE,
        Self::HINTED_SHARE,
        Self::EVERY_HOST_LIVE,
        Self::new("hintable_cold_bytes", |sum| Cell::Bytes(sum.hintable_cold_bytes)),
        Self::new("missed_bytes", |sum| Cell::Bytes(sum.missed_bytes)),
        Self::new("notcold_hinted_cold_bytes", |sum| Cell::Bytes(sum.notcold_hinted_cold_bytes)),
        Self::new("reported_cold_bytes", |sum| Cell::Bytes(sum.reported_cold_bytes)),
        Self::new("every_host_cold_bytes", |sum| Cell::Bytes(sum.bytes.every_host_cold)),
        Self::FLEET_LIVE,
        Self::new("fleet_cold_live_bytes", |sum| Cell::Bytes(sum.fleet_live.cold)),
        Self::new("fleet_hinted_cold_live_bytes", |sum| Cell::Bytes(sum.fleet_live.hinted_cold)),
        Self::new("fleet_every_host_cold_live_bytes", |sum| {
            Cell::Bytes(sum.fleet_live.every_host_cold)
        }),
        Self::OF_BINARIES[1],
        Self::OF_BINARIES[2],
        Self::OF_BINARIES[3],
    ];

    /// The measures of a report, in the order of columns.
    pub(crate) fn all(evidence: Evidence) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |measure| {
            (evidence.logs || *measure != Self::LOGGED)
                && (evidence.binaries || !Self::OF_BINARIES.contains(measure))
        })
    }

    const fn new(name: &'static str, read: fn(&Figures) -> Cell<'static>) -> Self {
        Self { name, heading: "", rank: 0, read }
    }

    const fn shown(self, heading: &'static str, rank: u8) -> Self {
        Self { heading, rank, ..self }
    }

    /// The name of its column in CSV and JSON.
    pub fn name(self) -> &'static str {
        self.name
    }

    pub(crate) fn cell(self, figures: &Figures) -> Cell<'static> {
        (self.read)(figures)
    }

    /// Whether the values of parts add up to that of the whole. A share's do not.
    pub fn is_sum(self) -> bool {
        !matches!(self.cell(&Figures::default()), Cell::Share(..))
    }

    /// A number that grows with the measure: its value, if it is a sum.
    pub(crate) fn key(self, figures: &Figures) -> u128 {
        match self.cell(figures) {
            Cell::Count(number) | Cell::Bytes(number) => number,
            // The bits of floats that are not negative are in the order of their values.
            Cell::Share(part, whole @ 1..) => (part as f64 / whole as f64).to_bits().into(),
            _ => 0,
        }
    }

    /// Its column. A terminal always shows the one that rows are `sorted` by.
    pub(crate) fn column<R: AsRef<Figures>>(self, sorted: Self) -> Column<R> {
        let column = Column::new(self.name, move |row: &R| self.cell(row.as_ref()));
        match (self == sorted, self.heading) {
            (true, "") => column.shown(self.name),
            (true, heading) => column.shown(heading),
            (false, heading) => column.shown(heading).ranked(self.rank),
        }
    }
}

impl PartialEq for Measure {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Measure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl FromStr for Measure {
    type Err = String;

    /// Takes a column's name, with `-` or `_`, or its first words: `cold`, `hinted`, `live`.
    fn from_str(text: &str) -> Result<Self, String> {
        let words = text.replace('-', "_") + "_";
        let is_meant = |measure: &Self| format!("{}_", measure.name).starts_with(&words);
        let names = || Self::ALL.map(Self::name).join(", ");
        Self::ALL.into_iter().find(is_meant).ok_or_else(|| format!("expected one of {}", names()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measure_is_known_by_its_name_or_its_first_words() {
        for measure in Measure::ALL {
            assert_eq!(measure.name.parse(), Ok(measure));
        }
        assert_eq!("hinted".parse(), Ok(Measure::HINTED));
        assert_eq!("cold-live".parse(), Ok(Measure::COLD_LIVE));
        assert!("col".parse::<Measure>().is_err() && "".parse::<Measure>().is_err());
    }
}
