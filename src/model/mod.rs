//! The types that all modules share, and the calculations on them that need no I/O.

mod coverage;
mod encoding;
mod event;
mod evidence;
#[cfg(test)]
pub mod example_results;
mod excerpt;
mod file;
mod file_reach;
mod footprint;
mod gate_checks;
mod gates;
mod inputs;
mod kill_matrix;
mod metrics;
mod mutant;
mod mutant_result;
mod names;
mod omission;
mod operator;
mod path;
mod project;
mod regexes;
mod results;
mod run_scope;
mod source;
mod status_counts;
mod test_value;
mod timings;
mod trace;
mod triage;
mod unjudged;
mod verdict;

pub use coverage::{Coverage, LineCoverage};
pub use event::Event;
pub use evidence::Evidence;
pub use excerpt::{excerpt, shorten_error};
pub use file::{FileResult, FunctionResult};
pub use file_reach::FileReach;
pub use footprint::{
    BaselineRecord, CodeFile, CodePart, FailurePlace, Footprint, IndexSet, NameScope, PartKind, RecordedTest,
};
pub use gate_checks::MissedGate;
pub use gates::{Gates, Thresholds};
pub use inputs::{Input, InputReader, ObservedInputs};
pub use kill_matrix::{KillMatrix, Kills};
pub use metrics::{FileMetrics, FunctionMetrics, Metrics, RiskPattern};
pub use mutant::{Comparison, Function, Mutant, SKIPPED_PREFIX, Shape, Skip, by_file, by_file_including};
pub use mutant_result::{Change, MutantResult};
pub use names::{FallbackReason, LanguageName, RunnerName};
pub use omission::Omission;
pub use operator::Operator;
pub use path::{is_inside, join, name_of, parent, parent_folders, path_and_parents, relative_to};
pub use project::{Project, ProjectError, ProjectSettings};
pub use regexes::{byte_pattern, pattern, word_pattern};
pub use results::{BaselineSummary, Disagreement, FileNote, ProjectResult, Results, RunOrigin};
pub use run_scope::{RunScope, ShardIdentity};
pub use source::{DecodeError, Location, Source, Span};
pub use status_counts::StatusCounts;
pub use test_value::{NewTestCheck, TestSmell, TestValue};
pub use timings::{Phase, TestTime, Timings};
pub use trace::{
    Infection, Operands, ProcessReuse, Reach, RequiredStartState, Route, Test, TestId, Trace, TracedSuite,
    UntracedTests,
};
pub use triage::{AlteredCommand, Exclusions, TriageClass, TriageDecision};
pub use unjudged::{Unjudged, UnjudgedKind};
pub use verdict::{Diagnosis, Engine, Status, TestName, Verdict};
