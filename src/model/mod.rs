//! Plain data that every other module shares.

mod mutant;
mod operator;
mod project;
mod source;
mod trace;
mod verdict;

pub use mutant::{Comparison, Function, Mutant, Shape, Skip};
pub use operator::Operator;
pub use project::{Obstacle, Project, ProjectSettings, is_below, join, parent};
pub use source::{Location, Position, Source, Span};
pub use trace::{Infection, Operands, Reach, Route, Test, TestId, Trace, Warmth};
pub use verdict::{Diagnosis, Engine, Status, TestName, Verdict};
