//! Cuts a file of dumps into runs.

use foldhash::{HashMap, HashSet};
use memfleet_memprof::raw::{Dump, RawError, Segment};
use memfleet_memprof::{BuildId, Field};
use memfleet_model::Digest;

use crate::InputError;

/// The executable and the first libraries: enough to tell address spaces apart, and few enough
/// that a `dlopen` after a fork does not.
const FAMILY_SEGMENTS: usize = 3;

/// The successive dumps of one process.
#[derive(Debug)]
pub struct RawRun<'a> {
    /// Each dump with its offset in the file. There is at least one.
    pub dumps: Vec<(usize, Dump<'a>)>,
}

impl<'a> RawRun<'a> {
    /// All runs of a file.
    pub fn split(bytes: &'a [u8]) -> Result<Vec<Self>, InputError> {
        let (mut runs, mut offset) = (Vec::<Self>::new(), 0);
        // Most files hold one dump, so a run's records are only read once a second dump follows.
        let mut history = None;
        while offset == 0 || offset < bytes.len() {
            let dump = Dump::parse(&bytes[offset..]).map_err(InputError::in_dump(offset))?;
            let next = offset + dump.bytes.len();
            if let Some(run) = runs.last_mut()
                && run.may_go_on_with(&dump)
                && run.continued_by(offset, &dump, &mut history)?
            {
                run.dumps.push((offset, dump));
            } else {
                history = None;
                runs.push(Self { dumps: vec![(offset, dump)] });
            }
            offset = next;
        }
        Ok(runs)
    }

    /// The first dump.
    pub fn first(&self) -> &Dump<'a> {
        &self.dumps[0].1
    }

    /// The main executable.
    pub fn build(&self) -> &BuildId {
        &self.first().header.build
    }

    /// The hash of the first dump, and a hash of all of them. The first may be `known` already.
    pub fn digests(&self, known: Option<Digest>) -> (Digest, Digest) {
        let first = known.unwrap_or_else(|| Digest::of(self.first().bytes));
        let later = self.dumps[1..].iter().map(|(_, dump)| Digest::of(dump.bytes));
        let digests: Vec<_> = [first].into_iter().chain(later).map(|digest| digest.0).collect();
        (first, Digest::of(bytemuck::cast_slice(&digests)))
    }

    /// Checks every record, and counts them.
    pub fn count_records(&self) -> Result<u64, InputError> {
        let count =
            |dump: &Dump| dump.records()?.map(|record| record.map(|_| 1)).sum::<Result<u64, _>>();
        self.dumps.iter().map(|(at, dump)| count(dump).map_err(InputError::in_dump(*at))).sum()
    }

    /// A hash of the load addresses, which a forked child shares with its parent.
    pub fn family(&self) -> Digest {
        let segments = self.first().segments.iter().take(FAMILY_SEGMENTS);
        let bytes = segments.flat_map(|it| [it.build_id, &it.start.to_le_bytes()].concat());
        Digest::of(&bytes.collect::<Vec<_>>())
    }

    /// Whether the modules that both have are at the same addresses. A copy of the first dump is
    /// another copy of the run, and not its next dump.
    fn may_go_on_with(&self, dump: &Dump) -> bool {
        let last = &self.dumps[self.dumps.len() - 1].1;
        let builds: HashSet<_> = last.segments.iter().map(|it| it.build_id).collect();
        let places: HashSet<_> = last.segments.iter().map(|it| (it.build_id, it.bias)).collect();
        let is_common = |it: &&Segment| !it.build_id.is_empty() && builds.contains(it.build_id);
        dump.segments[0] == last.segments[0]
            && (dump.segments.iter().filter(is_common))
                .all(|it| places.contains(&(it.build_id, it.bias)))
            && dump.bytes != self.first().bytes
    }

    fn continued_by(
        &self,
        offset: usize,
        dump: &Dump<'a>,
        history: &mut Option<RunHistory<'a>>,
    ) -> Result<bool, InputError> {
        let history = match history {
            Some(history) => history,
            None => {
                let history = history.insert(RunHistory::default());
                history.extend(self.first()).map_err(InputError::in_dump(self.dumps[0].0))?;
                history
            }
        };
        history.extend(dump).map_err(InputError::in_dump(offset))
    }
}

/// What the next dump of a run must agree with.
#[derive(Default)]
struct RunHistory<'a> {
    stacks: HashMap<u64, &'a [[u8; 8]]>,
    clock: u64,
}

impl<'a> RunHistory<'a> {
    /// Adds a dump, and says whether stack ids kept their stacks and time did not go back.
    fn extend(&mut self, dump: &Dump<'a>) -> Result<bool, RawError> {
        let mut clock = None;
        for record in dump.records()? {
            let record = record?;
            if *self.stacks.entry(record.stack_id).or_insert(record.pcs) != record.pcs {
                return Ok(false);
            }
            clock = clock.max(Some(record.mib.get(Field::DeallocTimestamp)));
        }
        let before = self.clock;
        self.clock = clock.unwrap_or(before);
        Ok(before <= self.clock)
    }
}
