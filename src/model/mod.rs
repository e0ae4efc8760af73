//! Plain data that every other module shares.

mod coverage;
mod decision;
mod event;
mod extent;
mod file;
mod gates;
mod matrix;
mod mutant;
mod operator;
mod path;
mod project;
mod reaches;
mod reading;
mod regexes;
mod results;
#[cfg(test)]
pub mod sample;
mod source;
mod tally;
mod timings;
mod trace;
mod verdict;

pub use coverage::{Coverage, Lines};
pub use decision::{Class, Decision, Exclusions};
pub use event::Event;
pub use extent::{Extent, ShardMark};
pub use file::{FileResult, Routine};
pub use gates::{Gates, Miss, Thresholds};
pub use matrix::{Funnel, Kills, Matrix, Smell, Worth};
pub use mutant::{Comparison, Function, Mutant, SKIPPED, Shape, Skip, by_file, by_file_among};
pub use operator::Operator;
pub use path::{above, is_below, join, name_of, parent, seen_from, upwards};
pub use project::{Obstacle, Project, ProjectSettings};
pub use reaches::Reaches;
pub use reading::{FileReading, Part, Pattern, Reading, crap};
pub use regexes::{byte_pattern, pattern};
pub use results::{Before, Change, Disagreement, FileNote, Judged, Origin, ProjectResult, Results};
pub use source::{Location, Source, Span};
pub use tally::Tally;
pub use timings::{Phase, TestTime, Timings};
pub use trace::{Infection, Operands, Reach, Route, Test, TestId, Trace, Warmth};
pub use verdict::{Diagnosis, Engine, Status, TestName, Verdict};
