//! Profiles for pprof: one sample per context, with a value for each of five measures.
//!
//! The file is written as a stream: each program's samples, then its locations and functions, and
//! the strings of all programs last. Samples are encoded while earlier ones are compressed.

mod proto;

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use indexmap::IndexSet;
use memfleet_hints::{Reason, Verdict};
use memfleet_memprof::{AllocType, Thresholds};
use memfleet_merge::{Index, LocationId};
use memfleet_model::{CallId, ContextId};
use prost::Message;

use self::proto::{Function, Label, Line, Location, Mapping, Profile, Sample, ValueType};
use super::chunks::write_chunks;
use crate::analysis::{Analysis, Measure, ReportError, Selection, for_each_program};
use crate::names::printable;
use crate::stacks::outline_functions;

const TYPES: [AllocType; 3] = [AllocType::Cold, AllocType::NotCold, AllocType::Hot];

/// The sample types. The first is the default.
const MEASURES: [Measure; 5] =
    [Measure::BYTES, Measure::COLD, Measure::HINTED, Measure::LIVE, Measure::HINTED_LIVE];

/// Writes the selected contexts as one gzipped profile.
pub fn write(
    index: &Index,
    thresholds: &Thresholds,
    selection: &Selection,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    check_size(index, &selection.programs_in(index)?)?;
    let mut out = GzEncoder::new(out, Compression::fast());
    let mut tables = SharedTables::new();
    for_each_program::<ReportError>(index, thresholds, selection, |analysis| {
        let first_location = tables.locations + 1;
        let labels = SampleLabels::new(&mut tables, analysis.name());
        let mut code = Vec::new();
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| code = tables.add_code(&analysis).encode_to_vec());
            write_chunks(&mut out, analysis.selected(), |encoded, _, contexts| {
                encode_samples(&analysis, contexts, &labels, first_location, encoded);
            })
        })?;
        Ok(out.write_all(&code)?)
    })?;
    out.write_all(&tables.finish().encode_to_vec())?;
    Ok(out.try_finish()?)
}

/// pprof sums in signed 64-bit numbers, and would show a larger total wrapped.
fn check_size(index: &Index, programs: &[usize]) -> io::Result<()> {
    let sizes = programs.iter().map(|&position| index.programs()[position].bytes);
    match sizes.fold(0, u128::saturating_add) {
        total if i64::try_from(total).is_ok() => Ok(()),
        total => Err(io::Error::other(format!(
            "{total} bytes are more than pprof can count; merge with smaller weights"
        ))),
    }
}

fn encode_samples(
    analysis: &Analysis,
    contexts: &[ContextId],
    labels: &SampleLabels,
    first_location: u64,
    encoded: &mut Vec<u8>,
) {
    let mut one = Profile { sample: vec![Sample::default()], ..Profile::default() };
    for &context in contexts {
        let (sample, figures) = (&mut one.sample[0], analysis.figures(context));
        let calls = analysis.program().stack(context).map(|step| u64::from(step.call().0));
        sample.clear();
        sample.location_id.extend(calls.map(|call| first_location + call));
        sample.value.extend(MEASURES.map(|measure| measure.key(&figures) as i64));
        sample.label.extend(labels.of(analysis.verdict(context)));
        one.encode(encoded).expect("a Vec has room for any message");
    }
}

/// Every label that a program's samples can have.
struct SampleLabels {
    program: Label,
    types: [Label; 3],
    hints: [Label; 3],
    no_hint: Label,
    reasons: HashMap<Reason, Label>,
}

impl SampleLabels {
    fn new(tables: &mut SharedTables, program: &str) -> Self {
        let mut label = |key, value| Label { key: tables.string(key), str: tables.string(value) };
        Self {
            program: label("program", program),
            types: TYPES.map(|alloc_type| label("type", alloc_type.name())),
            hints: TYPES.map(|hint| label("hint", hint.name())),
            no_hint: label("hint", "none"),
            reasons: Reason::ALL.iter().map(|&why| (why, label("reason", why.name()))).collect(),
        }
    }

    fn of(&self, verdict: Verdict) -> [Label; 4] {
        let hint = verdict.hint.map_or(self.no_hint, |hint| self.hints[hint as usize]);
        [self.program, self.types[verdict.alloc_type as usize], hint, self.reasons[&verdict.reason]]
    }
}

/// The strings and ids that all programs share.
#[derive(Default)]
struct SharedTables {
    strings: IndexSet<String, foldhash::fast::RandomState>,
    mappings: u64,
    locations: u64,
    functions: u64,
}

impl SharedTables {
    fn new() -> Self {
        let mut tables = Self::default();
        tables.string("");
        tables
    }

    /// pprof prints strings to the terminal as they are, so they are made printable here.
    fn string(&mut self, text: &str) -> i64 {
        self.strings.insert_full(printable(text).into_owned()).0 as i64
    }

    /// A mapping for the program, and a location for each of its calls, in their order.
    fn add_code(&mut self, analysis: &Analysis) -> Profile {
        let program = analysis.program();
        self.mappings += 1;
        let mut code = Profile::default();
        code.mapping.push(Mapping {
            id: self.mappings,
            filename: self.string(&program.summary().name),
            has_functions: true,
            has_filenames: true,
            has_line_numbers: true,
            has_inline_frames: true,
        });
        let lines = self.add_functions(analysis, &mut code.function);
        for call in (0..program.calls() as u32).map(|call| program.call(CallId(call))) {
            self.locations += 1;
            code.location.push(Location {
                id: self.locations,
                mapping_id: self.mappings,
                line: call.frames.iter().map(|frame| lines[frame.location().0 as usize]).collect(),
            });
        }
        code
    }

    /// Lists each function once for every file that it has lines in. Returns each location's line.
    fn add_functions(&mut self, analysis: &Analysis, listed: &mut Vec<Function>) -> Vec<Line> {
        let (program, functions) = (analysis.program(), outline_functions(analysis));
        let mut ids = HashMap::default();
        let line = |location| {
            let (function, place) = (program.function_of(location), program.place(location));
            let function_id = *ids.entry((function, place.file)).or_insert_with(|| {
                self.functions += 1;
                listed.push(Function {
                    id: self.functions,
                    name: self.string(&functions[function].name),
                    system_name: self.string(functions[function].linkage_name),
                    filename: self.string(place.file),
                });
                self.functions
            });
            let column = program.location(location).column.into();
            Line { function_id, line: place.line.into(), column }
        };
        (0..program.locations() as u32).map(LocationId).map(line).collect()
    }

    fn finish(mut self) -> Profile {
        let unit = self.string("bytes");
        let value_type = |measure: Measure| ValueType { r#type: self.string(measure.name()), unit };
        let sample_type = MEASURES.map(value_type).into();
        let default_sample_type = self.string(MEASURES[0].name());
        let string_table = self.strings.into_iter().collect();
        Profile { sample_type, string_table, default_sample_type, ..Profile::default() }
    }
}
