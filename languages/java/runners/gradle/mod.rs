//! Runs tests with `gradle test`.

mod runner;
mod traced_earlier;

pub use runner::GradleRunner;
