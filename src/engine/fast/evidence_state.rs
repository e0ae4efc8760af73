//! What a project and a worker keep from one survivor's evidence to the next.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::adapter::{CallRequest, RecordedCall, StartState};
use crate::engine::evidence::TestFiles;
use crate::model::TestId;

/// The calls that each test has made in one trial.
pub(super) type CallsByTest = HashMap<TestId, Vec<RecordedCall>>;

/// What the workers of one project share to collect evidence.
pub(super) struct EvidenceCollector {
    pub test_files: TestFiles,
    pub private_tests: HashSet<TestId>,
    /// The time that evidence has taken.
    pub spent: Mutex<Duration>,
}

/// A worker's last recording of the original code. The next survivor is often in the same function.
pub(super) struct OriginalCalls {
    pub of: (CallRequest, Vec<TestId>, StartState),
    pub calls: Arc<CallsByTest>,
}
