//! `cargo bench --bench generate`: multiplies real dumps into a fleet.

pub mod support;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use memfleet::memprof::raw::Header;
use memfleet::report::output::text::units::counted;
use memfleet_ingest::Binaries;

use crate::support::corpus::Workload;
use crate::support::fleet::Recipe;
use crate::support::{files, map, named, parse_args, table, total_size};

/// Multiplies real dumps into a fleet with new load addresses, counters, build ids and names
#[derive(clap::Parser)]
#[command(bin_name = "cargo bench --bench generate --")]
struct Args {
    /// Uncompressed dumps, and directories that hold only such dumps
    #[arg(value_name = "DUMP", required = true)]
    dumps: Vec<PathBuf>,
    /// Their executables, with debug info, or directories to search for them
    #[arg(short, long, value_name = "PATH", required = true)]
    binaries: Vec<PathBuf>,
    /// A new directory, which gets dumps/ and binaries/
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    recipe: Recipe,
}

fn main() -> Result<()> {
    let args: Args = parse_args();
    let fleet = args.recipe.generate(&workloads(&args)?, &args.output)?;
    for (noun, directory) in [("dump", &fleet.dumps), ("build", &fleet.binaries)] {
        let files = files(directory)?;
        let (count, size) = (counted(files.len() as u128, noun), table::size(total_size(&files)?));
        println!("{}: {count}, {size}", directory.display());
    }
    Ok(())
}

/// One for each build among the dumps, in the order of names.
fn workloads(args: &Args) -> Result<Vec<Workload>> {
    let binaries = Binaries::search(&args.binaries, false)?;
    let mut by_build = BTreeMap::<_, Vec<_>>::new();
    for root in &args.dumps {
        for dump in files(root)? {
            let header = Header::parse(&map(&dump)?).with_context(|| named(&dump))?;
            by_build.entry(header.build).or_default().push(dump);
        }
    }
    let mut workloads = Vec::new();
    for (build, dumps) in by_build {
        let (name, binary) = (binaries.name(&build).zip(binaries.path(&build)))
            .with_context(|| format!("{}: no binary has build id {build}", named(&dumps[0])))?;
        workloads.push(Workload { name: name.into(), binary: binary.into(), dumps });
    }
    workloads.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(workloads)
}
