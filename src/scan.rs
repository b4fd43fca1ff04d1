//! Says what inputs hold and which binaries they need, without symbolizing anything.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use memfleet_ingest::{Binaries, BinaryError, BinaryFile, InputError, Mapped, RawRun};
use memfleet_memprof::BuildId;
use memfleet_model::{Digest, profile_id};
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::index_file::IndexFileError;
use crate::merge::read_profile;
use crate::survey::{SurveyRules, survey};
use crate::{Cause, Fate, IndexFile, Input, InputFile, InputKind, Naming};

/// One run of an input.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ScannedRun {
    /// The same in every copy of the run.
    pub id: Digest,
    /// A hash of all its dumps, which tells equal copies from others. `None` for a profile.
    pub content: Option<Digest>,
    /// How many runs it stands for, with its file's weight.
    pub weight: u64,
    /// What its program is called. An LLVM profile does not say.
    pub program: Option<String>,
    /// Its executable. `None` for a profile.
    pub build: Option<BuildId>,
    /// The other modules that its dumps list.
    pub libraries: BTreeSet<BuildId>,
    /// How many dumps it has.
    pub dumps: u32,
    /// The stacks in those dumps. An index does not say.
    pub stacks: u64,
    /// The bytes of those dumps, after decompression.
    pub size: u64,
}

/// A module that dumps list.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ScannedBuild {
    /// Its build id.
    pub id: BuildId,
    /// Whether it is some run's executable, without which that run cannot be merged.
    pub executable: bool,
    /// Its file name, or its program's name.
    pub name: Option<String>,
    /// Where it was found.
    pub path: Option<String>,
    /// The runs that list it.
    pub runs: u64,
}

/// An input file and its runs.
#[derive(Clone, Debug, Serialize)]
pub struct ScannedInput {
    /// If it is sound, its fate is [`Fate::Unused`].
    #[serde(flatten)]
    pub file: InputFile,
    /// Empty if the file is bad.
    pub runs: Vec<ScannedRun>,
}

/// What a set of inputs holds.
#[derive(Clone, Debug, Serialize)]
pub struct Scan {
    /// In the order they were named or found.
    pub inputs: Vec<ScannedInput>,
    /// The modules that the dumps list, by build id.
    pub builds: Vec<ScannedBuild>,
    /// Every ELF file that was found, whether or not a dump lists it.
    #[serde(serialize_with = "binary_files")]
    pub binaries: Vec<BinaryFile>,
}

impl Scan {
    /// Reads and checks every input, and looks for their binaries under `binaries`.
    pub fn new(
        inputs: &[Input],
        binaries: &[PathBuf],
        naming: &Naming,
    ) -> Result<Self, BinaryError> {
        let binaries = Binaries::search(binaries, false)?;
        let scan_file = |mut file: InputFile| {
            let runs = runs_of(&file, |build| naming.program(build, &binaries));
            let runs = runs.map_err(|cause| file.fate = Fate::Skipped(cause)).unwrap_or_default();
            ScannedInput { file, runs }
        };
        let files = survey(inputs, SurveyRules::default());
        let inputs: Vec<_> = files.into_par_iter().with_max_len(1).map(scan_file).collect();

        let mut builds = BTreeMap::<BuildId, ScannedBuild>::new();
        let dumps = inputs.iter().filter(|input| input.file.kind == Some(InputKind::Dumps));
        for run in dumps.flat_map(|input| &input.runs) {
            for id in run.build.iter().chain(&run.libraries) {
                let build = builds.entry(id.clone()).or_insert_with(|| ScannedBuild {
                    id: id.clone(),
                    name: binaries.name(id).map(String::from),
                    path: binaries.path(id).map(|path| path.display().to_string()),
                    ..ScannedBuild::default()
                });
                build.runs += 1;
                if run.build.as_ref() == Some(id) {
                    (build.executable, build.name) = (true, run.program.clone());
                }
            }
        }
        Ok(Self {
            inputs,
            builds: builds.into_values().collect(),
            binaries: binaries.files().collect(),
        })
    }

    /// The executables that were not found.
    pub fn missing_binaries(&self) -> impl Iterator<Item = &ScannedBuild> {
        self.builds.iter().filter(|build| build.executable && build.path.is_none())
    }
}

fn runs_of(
    file: &InputFile,
    program: impl Fn(&BuildId) -> String,
) -> Result<Vec<ScannedRun>, Cause> {
    match file.kind.filter(|&kind| file.is_sound(kind)) {
        None => Ok(Vec::new()),
        Some(InputKind::Dumps) => Ok(runs_of_dumps(file, program)?),
        Some(InputKind::Index) => Ok(runs_of_index(file)?),
        Some(InputKind::LlvmIndexed | InputKind::LlvmYaml) => {
            let id = profile_id(&read_profile(&file.path)?);
            Ok(vec![ScannedRun { id, weight: file.weight, ..ScannedRun::default() }])
        }
    }
}

fn runs_of_dumps(
    file: &InputFile,
    program: impl Fn(&BuildId) -> String,
) -> Result<Vec<ScannedRun>, InputError> {
    let contents = Mapped::decompressed(&file.path)?;
    contents.populate(&contents);
    let scan = |run: &RawRun| {
        let segments = run.dumps.iter().flat_map(|(_, dump)| &dump.segments);
        let modules = segments.map(|segment| BuildId(segment.build_id.to_vec()));
        let (id, content) = run.digests(None);
        Ok(ScannedRun {
            id,
            content: Some(content),
            weight: file.weight,
            program: Some(program(run.build())),
            build: Some(run.build().clone()),
            libraries: modules.filter(|id| id != run.build() && !id.0.is_empty()).collect(),
            dumps: run.dumps.len() as u32,
            stacks: run.count_records()?,
            size: run.dumps.iter().map(|(_, dump)| dump.header.size).sum(),
        })
    };
    let runs = RawRun::split(&contents).and_then(|runs| runs.iter().map(scan).collect());
    contents.verify()?;
    runs
}

fn runs_of_index(file: &InputFile) -> Result<Vec<ScannedRun>, IndexFileError> {
    let (weight, file) = (file.weight, IndexFile::open(&file.path)?);
    let index = file.index()?;
    let mut runs = Vec::new();
    for (position, program) in index.programs().iter().enumerate() {
        index.load(position)?;
        let weighted = index.runs(position)?.into_iter().map(|run| run.weighted(weight));
        runs.extend(weighted.map(|run| ScannedRun {
            id: run.id,
            content: run.process.as_ref().map(|process| process.content),
            weight: run.weight,
            program: Some(program.name.clone()),
            dumps: run.dumps(),
            build: run.process.map(|process| process.build),
            ..ScannedRun::default()
        }));
    }
    file.verify().map(|()| runs)
}

fn binary_files<S: Serializer>(files: &[BinaryFile], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(files.iter().map(|BinaryFile { path, build, name }| {
        serde_json::json!({"path": path.to_string_lossy(), "build": build, "name": name})
    }))
}
