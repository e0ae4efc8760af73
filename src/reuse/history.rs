//! What earlier runs of a project have left for the present one.

use std::collections::HashMap;

use super::outline::{CodeOutline, PackageSearch};
use crate::model::{BaselineRecord, Verdict};

/// A project's present code, and the last verdict on each of its mutants.
pub struct ReuseHistory {
    pub code: CodeOutline,
    pub is_named_by_packages: PackageSearch,
    pub runs: Vec<EarlierRun>,
    /// The verdicts by mutant id.
    pub verdicts: HashMap<String, LastVerdict>,
}

/// An earlier run whose inputs differ from the present ones only in the project's code, and in files that it has not read.
pub struct EarlierRun {
    pub record: BaselineRecord,
    pub unread_files: Vec<UnreadFile>,
    /// The names of the tests that it has found flaky.
    pub flaky_tests: Vec<String>,
}

/// A file other than code that is new or has changed, and that an earlier run has not read.
#[derive(Clone)]
pub struct UnreadFile {
    pub path: String,
    /// Whether it can matter even if no baseline reads it, since a mutant may have looked for it.
    pub may_be_sought: bool,
}

/// The latest verdict on a mutant.
pub struct LastVerdict {
    pub verdict: Verdict,
    /// An index into [`ReuseHistory::runs`], or the reason why the verdict cannot be reused.
    pub run: Result<usize, String>,
}
