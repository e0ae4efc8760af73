//! The kill matrix: which test kills which mutant.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::trace::TestId;
use super::verdict::TestName;

/// The tests that reach and kill each mutant of one project. Only `polymut tests` measures it.
#[derive(Debug, Default)]
pub struct KillMatrix {
    /// All tests, in the suite's order. A [`TestId`] is an index into this list.
    pub tests: Vec<Arc<TestName>>,
    /// The tests that have both passed and failed with no mutant.
    pub flaky_ids: BTreeSet<TestId>,
    /// The tests that were run five more times to check for flakiness.
    pub repeated: BTreeSet<TestId>,
    /// The row of each mutant, by its id.
    pub rows: HashMap<String, Kills>,
}

/// One mutant's row in a [`KillMatrix`].
#[derive(Debug, Default)]
pub struct Kills {
    pub reaching: BTreeSet<TestId>,
    pub killing: BTreeSet<TestId>,
    /// Whether tests other than those in `killing` may kill the mutant too.
    pub is_incomplete: bool,
}
