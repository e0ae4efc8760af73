//! Finds Maven and Gradle projects, starts those tools, and asks Maven how it compiles and tests a project.

mod build_info;
mod class_cache;
mod discovery;
mod gradle;
mod inspection;
pub mod jvm_options;
mod launcher;
mod maven;
mod maven_extension;
mod maven_records;
mod pom;
mod properties;
mod reports;
mod test_conventions;

pub use build_info::{JavaBuildInfo, JavaCompilation, TestJvmSpec};
pub use class_cache::compile_cached;
pub use discovery::{GRADLE_SCRIPTS, JavaProject, discover_gradle, discover_maven};
pub use gradle::Gradle;
pub use inspection::inspect_maven_build;
pub use maven::Maven;
pub use reports::{XmlTestReports, test_name};
pub use test_conventions::TEST_CONVENTIONS;
