//! The arguments that choose programs, contexts and rows.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use memfleet::Index;
use memfleet::memprof::AllocType;
use memfleet::report::analysis::Selection;
use regex::Regex;

use crate::cli::exit::usage;

const TYPES: [AllocType; 3] = [AllocType::Cold, AllocType::NotCold, AllocType::Hot];

/// The rows of a table, unless `--top` says otherwise.
const TABLE_ROWS: usize = 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectionArgs {
    /// Only this program; may be repeated
    #[arg(long, value_name = "NAME")]
    program: Vec<String>,
    /// Only contexts that pass a function whose name, demangled or not, matches
    #[arg(long, value_name = "REGEX")]
    focus: Option<Regex>,
    /// Only contexts of these types
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', value_parser = alloc_type())]
    types: Vec<AllocType>,
    /// Look past functions and files that match, such as allocation wrappers, to name a caller
    #[arg(long, value_name = "REGEX")]
    skip: Option<Regex>,
    /// List only this many rows, or `all` [default: 20 in a table, else all]
    #[arg(long, value_name = "N", value_parser = row_count)]
    top: Option<usize>,
}

impl SelectionArgs {
    pub fn get(&self, is_table: bool) -> Selection {
        Selection {
            programs: self.program.clone(),
            focus: self.focus.clone(),
            types: self.types.clone(),
            skip: self.skip.clone(),
            sort: None,
            top: self.top.or(is_table.then_some(TABLE_ROWS)),
        }
    }
}

/// The position of the program that `--program` names. An only program need not be named.
pub fn chosen_program(index: &Index, name: Option<&str>) -> anyhow::Result<usize> {
    let several = |names| usage(format!("choose one with --program: {names}"));
    Selection::of_programs(name.map(String::from)).only_program_in(index, several)
}

fn alloc_type() -> impl TypedValueParser<Value = AllocType> {
    let named = |name: String| TYPES.into_iter().find(|it| it.name() == name).ok_or("unknown type");
    PossibleValuesParser::new(TYPES.map(AllocType::name)).try_map(named)
}

pub fn row_count(text: &str) -> Result<usize, &'static str> {
    if text == "all" { Ok(usize::MAX) } else { text.parse().or(Err("expected a number or `all`")) }
}
