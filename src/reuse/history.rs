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
    /// The files other than code that are new or have changed, and that it has not read.
    pub unread_files: Vec<String>,
    /// The names of the tests that it has found flaky.
    pub flaky_tests: Vec<String>,
}

/// The latest verdict on a mutant.
pub struct LastVerdict {
    pub verdict: Verdict,
    /// An index into [`ReuseHistory::runs`], or the reason why the verdict cannot be reused.
    pub run: Result<usize, String>,
}
