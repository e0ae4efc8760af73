//! Runs tests with `mvn test`.

mod runner;

pub use runner::MavenRunner;
