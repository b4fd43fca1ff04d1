//! Reports: the funnel, and rows by program, context, site, caller or symbol.

mod advice;
mod built;
mod contexts;
pub(crate) mod cures;
mod funnel;
mod funnel_text;
mod log_totals;
mod logs;
mod places;
mod rehinted;
mod report;
mod shortfall;
mod summary;
mod symbols;

pub use advice::write_advice;
pub use built::BuiltFunnel;
pub use contexts::ContextRow;
pub use funnel::{Funnel, Miss};
pub use log_totals::{BuildLogs, LogView, write_logs};
pub use places::{PlaceRow, Places};
pub use rehinted::write_rehinted;
pub use report::{Findings, HintedBinaries, Report, View};
pub use shortfall::Shortfall;
pub(crate) use {
    contexts::{Layout, hint_name},
    places::{caller_columns, source_column, spot_columns},
};
