//! The traits that each language implements. An adapter observes and reports; the engine decides.
//!
//! | trait | one for each | says |
//! |---|---|---|
//! | [`Language`] | language | which files are its own, and which projects they form |
//! | [`BuildTool`] | project | which toolchain it uses, and how a sandbox is set up for it |
//! | [`TestRunner`] | suite | how the suite's own command is run, and what its result means |
//! | [`Instrumenter`] | language | how probes are added, and how each mutant is turned on without a full rebuild |
//! | [`InstrumentedCode`] | project | what became of each mutant in the instrumented build |
//! | [`BaselineTracer`] | runner | what each test does when it runs with no mutant |
//! | [`RunnerFactory`] | suite | how each worker gets its [`TrialRunner`] |
//! | [`TrialRunner`] | runner | what happens when some tests run against one mutant |
//! | [`ExtensionLoader`], [`HostSession`] | suite that loads native extensions | how its tests run on libraries that another language has built |
//!
//! The first three are enough for the plain engine. The fast engine needs the others too.

mod baseline;
mod build_tool;
mod call_log;
mod custom_command;
mod empty_suite;
mod entry_log;
mod example_names;
mod host_commands;
mod host_session;
mod host_suite;
mod instrumenter;
mod language;
mod project_tools;
mod test_conventions;
mod test_runner;
pub mod test_style;
mod toolchain;
mod trial;
mod worker_env;

pub use baseline::{
    BaselineTracer, GroupRun, Hits, Observation, RunMode, RunRequest, SiteFindings, SuiteCosts, SuiteFindings,
    SuiteTrace, TestCost, TestGroup, infection_probe,
};
pub use build_tool::BuildTool;
pub use call_log::{CallRequest, MAX_RECORDED_CALLS, RecordedCall, function_key, parse_calls};
pub use custom_command::{has_own_test_command, new_custom_commands};
pub use empty_suite::EmptySuite;
pub use entry_log::EntryLog;
pub use example_names::ExampleKind;
pub use host_session::{AfterHostTest, HostEnding, HostRun, HostSession, HostStart, HostTest, HostTestResult};
pub use host_suite::{ExtensionLoader, HostLaunch, HostSuite, NativeExtension};
pub use instrumenter::{
    FunctionProbe, InstrumentedCode, Instrumenter, LineProbes, Placement, ProbeId, SiteProbes, downcast,
};
pub use language::{DiscoveredProject, ExtensionUse, FileListing, Language};
pub use project_tools::ProjectTools;
pub use test_conventions::{TestConventions, TestPatterns};
pub use test_runner::{Stage, SuiteResult, TestRunner};
pub use toolchain::{Toolchain, folder_in_home, variable_of, version_of};
pub use trial::{RunnerFactory, StartPoint, StartState, Trial, TrialCode, TrialOutcome, TrialRunner, tick_limit};
pub use worker_env::WorkerEnv;

/// Embeds these files for [`WorkerEnv::install`], each with its name. The folder is relative to the calling file.
macro_rules! embedded {
    ($folder:literal: $($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!($folder, "/", $name)))),*] };
}
pub(crate) use embedded;
