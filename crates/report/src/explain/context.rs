//! One context: its verdict, its counters against the thresholds, and its stack.

use std::io;
use std::sync::Arc;

use memfleet_memprof::{AllocType, Means, Thresholds};
use memfleet_merge::{FrameId, Measurement};
use memfleet_model::ContextId;

use super::Page;
use crate::names::SourceLocation;
use crate::output::text::units::{count, counted, size};
use crate::output::text::{Cell, Column, Label, table, write_wrapped};
use crate::views::{hint_name, source_column, spot_columns};
use memfleet_hints::{Decision, Verdict};

impl Page<'_> {
    pub(super) fn context(&mut self, context: ContextId) -> io::Result<()> {
        let (program, prediction) = (self.analysis.program(), self.analysis.prediction());
        let decision = prediction.decision(program, context);
        let frames: Vec<_> = program.frames(context).collect();
        self.title(&format!("context {}", program.context_hash(context)))?;
        self.verdict(prediction.verdict(context), &decision, &frames)?;
        self.built(context)?;
        self.counters(context)?;
        self.clones(&[context])?;
        self.trie(context, decision.deciding_frame)?;
        self.stack(context, &frames, &decision)
    }

    fn verdict(
        &mut self,
        verdict: Verdict,
        decision: &Decision,
        frames: &[FrameId],
    ) -> io::Result<()> {
        let Verdict { alloc_type, hint, reported, reason, guessed } = verdict;
        let frame = |number: usize| format!("#{number}, {}", self.place(frames[number].location()));
        let mut facts = vec![
            ("Type", alloc_type.name().to_owned()),
            ("Hint", hint_name(hint).to_owned()),
            ("Reason", format!("{}: {}", reason.name(), reason.describe())),
        ];
        facts.extend((reported != hint).then(|| ("In the log", hint_name(reported).to_owned())));
        facts.extend(decision.deciding_frame.map(|number| ("Decided at", frame(number))));
        facts.extend(decision.blocker.map(|blocker| ("Blocked at", frame(blocker.frame))));
        let cure = reason.cure().filter(|_| verdict.is_missed());
        facts.extend(cure.map(|cure| ("Cure", cure.to_owned())));
        if verdict.is_wrongly_cold() {
            facts.push(("Beware", "it is not cold, and runs with a cold hint".into()));
        }
        if guessed {
            facts.push(("Guessed", "a build that inlines otherwise gives it another hint".into()));
        }
        self.facts(&facts)
    }

    fn counters(&mut self, context: ContextId) -> io::Result<()> {
        let (program, thresholds) = (self.analysis.program(), self.analysis.thresholds());
        let (measured, figures) = (program.measurement(context), self.analysis.figures(context));
        let (usage, sizes) = (measured.usage, program.counters(context).size_span);
        let mut allocated =
            format!("{} bytes in {}", count(usage.bytes), counted(usage.allocations, "block"));
        match (sizes.min.into(), sizes.max.into()) {
            (min, max) if min == max => allocated += &format!(" of {}", size(max)),
            (min, max) if min < max => allocated += &format!(" of {} to {}", size(min), size(max)),
            _ => {}
        }
        let mut facts = vec![("Allocated", allocated)];
        if program.summary().process_weight > 0 {
            let (live, fleet) = (size(figures.live.all), size(figures.fleet_live.all));
            facts.push(("Live", format!("{live} per process, {fleet} in the fleet")));
        }
        facts.extend(against_thresholds(usage.means(), thresholds));
        facts.push(("Hosts", hosts(&measured, program.summary().runs, thresholds)));
        writeln!(self.out)?;
        self.facts(&facts)
    }

    pub(super) fn facts(&mut self, facts: &[(&str, String)]) -> io::Result<()> {
        facts.iter().try_for_each(|(name, text)| {
            write_wrapped(self.out, &format!("{name:12}"), text, self.width)
        })
    }

    fn stack(
        &mut self,
        context: ContextId,
        frames: &[FrameId],
        decision: &Decision,
    ) -> io::Result<()> {
        type FrameRow = (usize, Label, Arc<SourceLocation>, Label);
        let copies = self.copies(context);
        let row = |(number, frame): (usize, &FrameId)| {
            let notes = [
                (frame.inline(), "inlined"),
                (decision.deciding_frame == Some(number), "decides"),
                (decision.blocker.is_some_and(|blocker| blocker.frame == number), "blocks"),
            ];
            let notes: Vec<_> = notes.iter().filter_map(|&(is, note)| is.then_some(note)).collect();
            let spot = self.analysis.names().spot(frame.location()).clone();
            (
                number,
                Label::new(notes.join(", ")),
                spot,
                copies.get(number).cloned().unwrap_or_default(),
            )
        };
        let rows: Vec<FrameRow> = frames.iter().enumerate().map(row).collect();
        let mut columns = vec![
            Column::aside("frame", |row: &FrameRow| Cell::Count(row.0 as u128)),
            Column::aside("note", |row: &FrameRow| Cell::Text(&row.1)),
            source_column(|row: &FrameRow| &row.2).ranked(0),
        ];
        columns.extend(
            (!copies.is_empty())
                .then(|| Column::aside("runs in", |row: &FrameRow| Cell::Text(&row.3))),
        );
        columns.extend(spot_columns(|row: &FrameRow| &row.2));
        writeln!(self.out, "\nStack, from the allocation outwards:")?;
        table::write(self.out, &columns, &rows, self.width)
    }
}

fn against_thresholds(means: Means, thresholds: &Thresholds) -> [(&'static str, String); 2] {
    let side = |means| if thresholds.is_cold(means) { "meets" } else { "fails" };
    let lifetime = format!(
        "{} on average, which {} the cold threshold of {} s or more",
        seconds(means.lifetime),
        side(Means { density: f32::NEG_INFINITY, ..means }),
        thresholds.ave_lifetime_cold_threshold,
    );
    let mut density = format!(
        "{} accesses per byte and second, which {} the cold threshold of under {}",
        means.density,
        side(Means { lifetime: f32::INFINITY, ..means }),
        thresholds.lifetime_access_density_cold_threshold,
    );
    if thresholds.use_hot_hints {
        let hot = thresholds.min_ave_lifetime_access_density_hot_threshold;
        density += &format!("; over {hot} is hot");
    }
    [("Lifetime", lifetime), ("Density", density)]
}

/// How the runs disagree. The index keeps only the least cold of their means.
fn hosts(measured: &Measurement, all_runs: u64, thresholds: &Thresholds) -> String {
    let is_cold = thresholds.classify(measured.usage) == AllocType::Cold;
    let agreement = match (is_cold, thresholds.is_cold(measured.worst)) {
        (true, true) => ", and cold on every host that has it",
        (true, false) => ", which disagree: it is cold in sum, but not on every host",
        (false, _) => "",
    };
    format!(
        "in {} of {}{agreement}. The least mean lifetime of any run is {}, and the greatest \
         density {}",
        measured.runs,
        counted(all_runs.into(), "run"),
        seconds(measured.worst.lifetime),
        measured.worst.density,
    )
}

fn seconds(milliseconds: f32) -> String {
    format!("{:.3} s", f64::from(milliseconds) / 1000.0)
}
