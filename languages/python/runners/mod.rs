//! Python's test runners, one folder for each tool.

mod pytest;

pub use pytest::{DependentPytestRunner, PytestRunner};
