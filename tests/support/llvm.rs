//! What LLVM reads from a profile, taken from `llvm-profdata show` with none of memfleet's code.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

/// Function GUID, line offset, column, and whether it is inline.
pub type ShownFrame = (u64, u32, u32, bool);

/// The counters that the compiler reads, in the order of [`Meaning::contexts`].
const COUNTERS: [&str; 4] =
    ["AllocCount", "TotalSize", "TotalLifetime", "TotalLifetimeAccessDensity"];

/// A profile with its duplicates summed.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Meaning {
    /// By the innermost function and a hash of all locations.
    pub contexts: BTreeMap<(u64, u64), [u128; 4]>,
    /// Each record's function with each of its call sites.
    pub call_sites: BTreeSet<(u64, Vec<ShownFrame>)>,
}

impl Meaning {
    /// Reads an indexed profile. The YAML can be gigabytes, so it is streamed.
    pub fn of(profile: &Path) -> Self {
        let mut show = Command::new("llvm-profdata-22");
        let mut show =
            show.args(["show", "--memory"]).arg(profile).stdout(Stdio::piped()).spawn().unwrap();
        let mut yaml = BufReader::with_capacity(1 << 20, show.stdout.take().unwrap());
        let (mut reader, mut line) = (Reader::default(), String::new());
        while yaml.read_line(&mut line).unwrap() > 0 {
            reader.read(line.trim_start_matches([' ', '-']).trim_end());
            line.clear();
        }
        assert!(show.wait().unwrap().success(), "LLVM cannot read {profile:?}");
        reader.end_item();
        reader.items.meaning
    }

    pub fn add(&mut self, other: Self) {
        other.contexts.into_iter().for_each(|(key, counters)| self.add_context(key, counters));
        self.call_sites.extend(other.call_sites);
    }

    fn add_context(&mut self, key: (u64, u64), counters: [u128; 4]) {
        let sums = self.contexts.entry(key).or_default();
        sums.iter_mut().zip(counters).for_each(|(sum, counter)| *sum += counter);
    }

    /// Fails at the first context or call site in which ours differs from `llvm`.
    #[track_caller]
    pub fn assert_equals(&self, llvm: &Self) {
        for key in llvm.contexts.keys().chain(self.contexts.keys()) {
            let (ours, theirs) = (self.contexts.get(key), llvm.contexts.get(key));
            assert_eq!(ours, theirs, "a context that allocates in {:#x}", key.0);
        }
        let (ours, theirs) = (&self.call_sites, &llvm.call_sites);
        assert_eq!(ours.difference(theirs).next(), None, "an extra call site");
        assert_eq!(theirs.difference(ours).next(), None, "a missing call site");
    }
}

#[derive(Default)]
struct Reader {
    items: Items,
    record: u64,
    frames: Vec<ShownFrame>,
    counters: Option<[u128; 4]>,
}

impl Reader {
    fn read(&mut self, line: &str) {
        let Some((key, value)) = line.split_once(':') else { return };
        let guid =
            |text: &str| u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).unwrap();
        match key {
            "{ Function" => {
                let mut values =
                    value.split(',').map(|pair| pair.rsplit(' ').find(|it| *it != "}").unwrap());
                let mut next = || values.next().unwrap();
                let (function, line, column) = (guid(next()), next().parse(), next().parse());
                self.frames.push((function, line.unwrap(), column.unwrap(), next() == "true"));
            }
            "GUID" => {
                self.end_item();
                self.record = guid(value);
            }
            "Callstack" | "Frames" => self.end_item(),
            _ => {
                if let Some(position) = COUNTERS.iter().position(|&name| name == key) {
                    self.counters.get_or_insert_default()[position] = value.trim().parse().unwrap();
                }
            }
        }
    }

    fn end_item(&mut self) {
        let frames = std::mem::take(&mut self.frames);
        match self.counters.take() {
            None if frames.is_empty() => {}
            None => self.items.add_call_site(self.record, frames),
            Some(counters) => self.items.add_allocation(self.record, &frames, counters),
        }
    }
}

/// Sums the items of a profile's records, given in the order of the file.
#[derive(Default)]
pub struct Items {
    pub meaning: Meaning,
    /// The last allocation, and how many copies of it may follow.
    copies: Option<((u64, [u128; 4]), usize)>,
}

/// llvm-profdata writes a negative line offset in 32 bits, of which clang compares 16.
fn as_matched(&(function, line_offset, column, inline): &ShownFrame) -> ShownFrame {
    (function, line_offset & 0xffff, column, inline)
}

impl Items {
    pub fn add_call_site(&mut self, record: u64, frames: Vec<ShownFrame>) {
        self.meaning.call_sites.insert((record, frames.iter().map(as_matched).collect()));
    }

    pub fn add_allocation(&mut self, record: u64, frames: &[ShownFrame], counters: [u128; 4]) {
        // A context is listed under each function of its first physical call: count one of them.
        if frames[0].0 != record {
            return;
        }
        let locations: Vec<_> =
            frames.iter().map(as_matched).map(|it| (it.0, it.1, it.2)).collect();
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&locations);
        if let Some((last, left @ 1..)) = &mut self.copies
            && *last == (hash, counters)
        {
            *left -= 1;
            return;
        }
        // LLVM lists it once for each time that the function occurs in the first physical call.
        let first_call = frames.split_inclusive(|frame| !frame.3).next().unwrap();
        let occurrences = first_call.iter().filter(|frame| frame.0 == record).count();
        self.copies = Some(((hash, counters), occurrences - 1));
        self.meaning.add_context((record, hash), counters);
    }
}
