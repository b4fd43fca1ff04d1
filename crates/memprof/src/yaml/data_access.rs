//! Reads the value of `DataAccessProfiles`.

use super::YamlError;
use super::events::{Events, error_at, excerpt};
use crate::{DataAccess, DataId, SampledData};

pub(super) fn read(events: &mut Events, data: &mut DataAccess) -> Result<(), YamlError> {
    let mut hashes = Vec::new();
    let keys = ["SampledRecords", "KnownColdSymbols", "KnownColdStrHashes"];
    events.mapping(&keys, 0, |events, key| {
        events.list(|events| match key {
            0 => sampled(events).map(|record| data.sampled.push(record)),
            1 => symbol(events).map(|id| data.known_cold.push(id)),
            _ => hash(events).map(|id| hashes.push(id)),
        })
    })?;
    data.known_cold.extend(hashes);
    Ok(())
}

fn sampled(events: &mut Events) -> Result<SampledData, YamlError> {
    let (mut accesses, mut by_symbol, mut by_hash, mut locations) = (0, None, None, Vec::new());
    let start = events.mark;
    events.mapping(
        &["AccessCount", "Symbol", "Hash", "Locations"],
        1,
        |events, key| match key {
            0 => events.integer(u64::MAX).map(|count| accesses = count.into()),
            1 => symbol(events).map(|id| by_symbol = Some(id)),
            2 => hash(events).map(|id| by_hash = Some(id)),
            _ => events.list(|events| location(events).map(|location| locations.push(location))),
        },
    )?;
    let missing = || error_at(start, "Symbol or Hash is missing");
    Ok(SampledData { id: by_symbol.or(by_hash).ok_or_else(missing)?, accesses, locations })
}

fn location(events: &mut Events) -> Result<(String, u32), YamlError> {
    let (mut file, mut line) = (String::new(), 0);
    events.mapping(&["FileName", "Line"], 0, |events, key| match key {
        0 => {
            let name = events.scalar("a file name")?;
            storable(events, &name).map(|name| file = name)
        }
        _ => events.u32().map(|number| line = number),
    })?;
    Ok((file, line))
}

fn symbol(events: &mut Events) -> Result<DataId, YamlError> {
    let name = events.name("a symbol")?;
    storable(events, &name).map(DataId::Symbol)
}

fn hash(events: &mut Events) -> Result<DataId, YamlError> {
    events.integer(u64::MAX).map(DataId::StringHash)
}

/// Indexed profiles end each name with byte 1, so no profile may have that in a name.
fn storable(events: &Events, name: &str) -> Result<String, YamlError> {
    if name.contains('\x01') {
        return Err(events.error(format!("{} has a byte that LLVM cannot store", excerpt(name))));
    }
    Ok(name.into())
}
