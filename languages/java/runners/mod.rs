//! Java's test runners. `maven` and `gradle` run a project's own command; `junit` runs its tests for the fast engine.

mod gradle;
mod junit;
mod maven;

pub use gradle::GradleRunner;
pub use maven::MavenRunner;
