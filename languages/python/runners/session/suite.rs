//! What the baseline hands over to the trial runners.

use std::sync::Arc;
use std::time::Duration;

use super::activation::PythonActivation;
use super::invocation::PythonInvocation;
use crate::model::Test;
use crate::python::instrument::InstrumentedPython;

/// All that the workers need to run trials of one suite.
pub struct PythonSuite {
    pub invocation: Arc<PythonInvocation>,
    pub code: Arc<InstrumentedPython>,
    /// The activation of each mutant.
    pub activations: Vec<PythonActivation>,
    pub tests: Vec<Test>,
    /// For each test, whether it may run the project's code in a new interpreter, whose functions no trial records.
    pub starts_interpreter: Vec<bool>,
    /// The fingerprint of each test's parameters.
    pub fingerprints: Vec<u32>,
    /// What the suite loads, as the guest reported it.
    pub profile: serde_json::Value,
    /// Whether simple tests may be called without the framework's whole protocol.
    pub shortcuts: bool,
    /// Whether the project has hooks that run at the end of a session.
    pub has_finish_hooks: bool,
    /// Whether warm trials share the session's fixtures. A fresh one sets them up anew, since they may reset a server.
    pub shares_fixtures: bool,
    /// Whether trials can run in forks of a process that has collected the tests.
    pub can_fork: bool,
    /// Whether Python has `os.fork` at all.
    pub has_fork: bool,
    pub collection_time: Duration,
    /// The time of the code that runs only once, which any test may spend when it runs without the others.
    pub one_time_cost: Duration,
}
