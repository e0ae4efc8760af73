//! The names of the default output folder and of the reports in it.

/// The folder at the root that a run writes into, unless `--out` names another.
pub const DEFAULT_FOLDER: &str = ".polymut";
/// The JSON report, which later commands read.
pub const REPORT_FILE: &str = "report.json";
/// The HTML report.
pub const PAGE_FILE: &str = "report.html";
