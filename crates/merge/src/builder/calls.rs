//! Gives numbers to locations and physical calls, and keeps their names.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use memfleet_memprof::{Guid, Location};
use memfleet_model::{CallId, CallTraits, NamedFrame};

use crate::format::convert::Stores;
use crate::format::stored::{Head, StoredCall, StoredDataAccess, StoredLocation};
use crate::ids::{FrameId, LocationId};

#[derive(Default)]
pub(super) struct CallTable {
    names: HashMap<Guid, Arc<str>>,
    /// Each location, with its file and line if they are known. Positions are ids, as in `calls`.
    locations: IndexMap<Location, Option<SourceLine>, RandomState>,
    calls: IndexMap<Box<[FrameId]>, CallInfo, RandomState>,
}

type SourceLine = (Arc<str>, u32);

#[derive(Default)]
struct CallInfo {
    traits: CallTraits,
    /// Each callee's best place in any profile's list.
    callees: BTreeMap<Guid, u32>,
}

impl CallTable {
    pub fn len(&self) -> usize {
        self.calls.len()
    }

    #[inline]
    pub fn frames(&self, call: CallId) -> &[FrameId] {
        self.calls.get_index(call.0 as usize).expect("the call is of this table").0
    }

    /// If inputs disagree on a name, file or line, the smallest is kept, whatever their order.
    pub fn add_frame(&mut self, named: &NamedFrame) -> FrameId {
        let location = named.frame.location;
        if !named.name.is_empty() {
            let name = self.names.entry(location.function).or_insert_with(|| named.name.clone());
            if !Arc::ptr_eq(name, &named.name) && named.name < *name {
                *name = named.name.clone();
            }
        }
        let entry = self.locations.entry(location);
        let (id, known) = (LocationId(entry.index() as u32), entry.or_default());
        let is_smaller = |(file, line): &SourceLine| (&named.file, named.line) < (file, *line);
        if (!named.file.is_empty() || named.line != 0) && known.as_ref().is_none_or(is_smaller) {
            *known = Some((named.file.clone(), named.line));
        }
        FrameId::new(id, named.frame.inline)
    }

    pub fn add_call(&mut self, frames: &[FrameId]) -> CallId {
        let known = self.calls.get_index_of(frames);
        let id =
            known.unwrap_or_else(|| self.calls.insert_full(frames.into(), CallInfo::default()).0);
        CallId(id as u32)
    }

    pub fn add_traits(&mut self, call: CallId, traits: CallTraits) {
        self.calls[call.0 as usize].traits |= traits;
    }

    pub fn add_callee(&mut self, call: CallId, rank: u32, callee: Guid) {
        let best = self.calls[call.0 as usize].callees.entry(callee).or_insert(rank);
        *best = rank.min(*best);
    }

    /// The calls in an order that does not depend on how they were met.
    pub fn sorted(&self) -> CallOrder {
        let key = |at: Location| (at.function.0, at.line_offset, at.column);
        let locations = order_by(self.locations.len(), |id| key(self.locations.keys()[id]));
        let location_ids = inverse(&locations);
        let renumber = |frame: &FrameId| {
            let location = LocationId(location_ids[frame.location().0 as usize]);
            u32::store(FrameId::new(location, frame.inline()))
        };
        let frames: Vec<Vec<u32>> =
            self.calls.keys().map(|frames| frames.iter().map(renumber).collect()).collect();
        let calls = order_by(frames.len(), |id| &frames[id]);
        CallOrder { new_ids: inverse(&calls), locations, calls, frames }
    }

    /// Makes an index's head, which lists no shards yet.
    pub fn to_head(&self, order: &CallOrder, data_access: StoredDataAccess) -> Head {
        let files = self.locations.values().filter_map(|line| Some(&*line.as_ref()?.0));
        let mut string_ids: HashMap<&str, u32> =
            self.names.values().map(|name| &**name).chain(files).chain([""]).zip(0..).collect();
        let mut strings: Vec<&str> = string_ids.keys().copied().collect();
        strings.sort_unstable();
        string_ids.extend(strings.iter().copied().zip(0..));

        let location = |&id: &u32| {
            let Location { function, line_offset, column } = self.locations.keys()[id as usize];
            let line = &self.locations[id as usize];
            StoredLocation {
                function: function.0,
                line_offset,
                column,
                name: self.names.get(&function).map_or(0, |name| string_ids[&**name]),
                file: line.as_ref().map_or(0, |(file, _)| string_ids[&**file]),
                line: line.as_ref().map_or(0, |(_, line)| *line),
            }
        };
        let call = |&id: &u32| {
            let CallInfo { traits, callees } = &self.calls[id as usize];
            let mut callees: Vec<_> = callees.iter().map(|(guid, rank)| (*rank, guid.0)).collect();
            callees.sort_unstable();
            let frames = order.frames[id as usize].clone();
            StoredCall { frames, traits: u64::store(*traits), callees }
        };
        let locations = order.locations.iter().map(location).collect();
        let calls = order.calls.iter().map(call).collect();
        let strings = strings.into_iter().map(String::from).collect();
        Head { strings, locations, calls, data_access, shards: Vec::new() }
    }
}

/// How a builder's ids map to an index's.
pub(super) struct CallOrder {
    /// The index's id of each call.
    pub new_ids: Vec<u32>,
    locations: Vec<u32>,
    calls: Vec<u32>,
    /// Each call's frames, under the index's location ids.
    frames: Vec<Vec<u32>>,
}

fn order_by<Key: Ord>(count: usize, key: impl Fn(usize) -> Key) -> Vec<u32> {
    let mut order: Vec<u32> = (0..count as u32).collect();
    order.sort_unstable_by_key(|&id| key(id as usize));
    order
}

fn inverse(order: &[u32]) -> Vec<u32> {
    let mut places = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&id, place)| places[id as usize] = place);
    places
}
