//! Who gets the file's bytes: which program, which stacks and rows, and which strings.

use foldhash::HashMap;
use serde::Serialize;

use crate::analysis::Figures;
use crate::names::{keep_end, printable};

/// The most columns of any string.
const TEXT_WIDTH: usize = 160;

/// Shares `room` among programs: half equally, and half by their contexts.
pub(super) fn share(room: usize, contexts: &[u64]) -> impl Iterator<Item = usize> {
    let total = contexts.iter().sum::<u64>().max(1) as f64;
    let fraction = move |own: u64| (1.0 / contexts.len() as f64 + own as f64 / total) / 2.0;
    contexts.iter().map(move |&own| (room as f64 * fraction(own)) as usize)
}

/// JSON with the same meaning that cannot end its `script` element, or open any other.
pub(super) fn inert(json: &str) -> String {
    json.replace('<', r"\u003c")
}

/// The bytes that a value takes in the file, with the comma after it.
pub(super) fn size_in_file(value: &impl Serialize) -> usize {
    inert(&serde_json::to_string(value).expect("numbers and strings always serialize")).len() + 1
}

/// Says how much something matters to a reader, who may look at all bytes or only at cold ones,
/// allocated or live: its shares of those four, added up.
#[derive(Clone, Copy)]
pub(super) struct Weigher([f64; 4]);

impl Weigher {
    const WHOLE: f64 = (1u64 << 60) as f64;

    pub fn new(total: &Figures) -> Self {
        Self(Self::parts(total).map(|part| Self::WHOLE / part.max(1) as f64))
    }

    /// Only what has no bytes weighs nothing.
    pub fn weigh(self, figures: &Figures) -> u128 {
        let parts = Self::parts(figures).into_iter().zip(self.0).filter(|(part, _)| *part > 0);
        parts.map(|(part, scale)| u128::from((part as f64 * scale) as u64) + 1).sum()
    }

    fn parts(Figures { bytes, live, .. }: &Figures) -> [u128; 4] {
        [bytes.all, bytes.cold, live.all, live.cold]
    }
}

/// Names and paths, stored once for all programs.
#[derive(Default)]
pub(super) struct Strings {
    places: HashMap<String, usize>,
    size: usize,
}

impl Strings {
    /// The place in the list of `text`, made printable and short.
    pub fn add(&mut self, text: &str) -> usize {
        let next = self.places.len();
        let text = keep_end(&printable(text), TEXT_WIDTH).into_owned();
        *self.places.entry(text).or_insert_with_key(|text| {
            self.size += size_in_file(text);
            next
        })
    }

    /// The bytes that all take in the file.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn into_list(self) -> Vec<String> {
        let mut list = vec![String::new(); self.places.len()];
        self.places.into_iter().for_each(|(text, place)| list[place] = text);
        list
    }
}
