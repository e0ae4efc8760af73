//! Runs tests with `gradle test`.

mod runner;

pub use runner::GradleRunner;
