//! Runs tests with `mvn test` or `mvn verify`.

mod runner;

pub use runner::MavenRunner;
