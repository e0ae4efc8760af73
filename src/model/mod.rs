//! Plain data that every other module shares.

mod coverage;
mod decision;
mod event;
mod extent;
mod file;
mod file_reach;
mod gates;
mod kill_matrix;
mod metrics;
mod mutant;
mod names;
mod operator;
mod path;
mod project;
mod regexes;
mod results;
#[cfg(test)]
pub mod sample;
mod source;
mod status_counts;
mod timings;
mod trace;
mod verdict;

pub use coverage::{Coverage, LineCoverage};
pub use decision::{Exclusions, TriageClass, TriageDecision};
pub use event::Event;
pub use extent::{RunScope, ShardMark};
pub use file::{FileResult, FunctionResult};
pub use file_reach::FileReach;
pub use gates::{Gates, MissedGate, Thresholds};
pub use kill_matrix::{KillMatrix, Kills, NewTestCheck, TestSmell, TestValue};
pub use metrics::{FileMetrics, FunctionMetrics, Metrics, RiskPattern, crap};
pub use mutant::{Comparison, Function, Mutant, SKIPPED, Shape, Skip, by_file, by_file_among};
pub use names::{FallbackReason, LanguageName, RunnerName};
pub use operator::Operator;
pub use path::{above, is_below, join, name_of, parent, seen_from, upwards};
pub use project::{Project, ProjectError, ProjectSettings};
pub use regexes::{byte_pattern, pattern};
pub use results::{BaselineSummary, Change, Disagreement, FileNote, MutantResult, ProjectResult, Results, RunOrigin};
pub use source::{Location, Source, Span};
pub use status_counts::StatusCounts;
pub use timings::{Phase, TestTime, Timings};
pub use trace::{
    IS_TEST_CODE, Infection, Operands, ProcessReuse, Reach, RequiredIsolation, Route, Test, TestId, Trace, TracedSuite,
};
pub use verdict::{Diagnosis, Engine, Status, TestName, Verdict};
