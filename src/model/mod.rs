//! Plain data that every other module shares.

mod event;
mod extent;
mod gates;
mod mutant;
mod operator;
mod project;
mod reaches;
mod results;
mod source;
mod tally;
mod timings;
mod trace;
mod verdict;

pub use event::Event;
pub use extent::{Extent, ShardMark};
pub use gates::{Gates, Miss, Thresholds};
pub use mutant::{Comparison, Function, Mutant, Shape, Skip, by_file};
pub use operator::Operator;
pub use project::{Obstacle, Project, ProjectSettings, is_below, join, parent};
pub use reaches::Reaches;
pub use results::{Before, Change, Disagreement, FileNote, Judged, ProjectResult, Results};
pub use source::{Location, Source, Span};
pub use tally::Tally;
pub use timings::{Phase, TestTime, Timings};
pub use trace::{Infection, Operands, Reach, Route, Test, TestId, Trace, Warmth};
pub use verdict::{Diagnosis, Engine, Status, TestName, Verdict};
