//! Finds Maven and Gradle projects, starts those tools, and asks them how they compile and test a project.

mod build_info;
mod built_classes;
mod class_cache;
mod discovery;
mod encoding;
mod examples;
mod gradle;
mod gradle_builds;
mod gradle_inspection;
mod gradle_records;
mod gradle_scripts;
mod inspection;
mod java_build;
mod javac_arguments;
pub mod jvm_options;
mod launcher;
mod layout;
mod leftovers;
mod loaded_classes;
mod maven;
mod maven_extension;
mod maven_records;
mod pom;
mod properties;
mod reports;
mod source_sets;
mod test_conventions;
mod test_order;
#[cfg(test)]
mod tests;

pub use build_info::{JavaBuildInfo, JavaCompilation, TestFramework, TestJvmSpec};
pub use class_cache::compile_cached;
pub use discovery::{JavaProject, discover};
pub use encoding::declared_encoding;
pub use gradle::{EXCLUDE_TESTS_OPTION, Gradle, GradleTestLog};
pub use gradle_builds::{GRADLE_SCRIPTS, GradleInvocation};
pub use inspection::maven_source_sets;
pub use java_build::JavaBuild;
pub use leftovers::set_aside_archives;
pub use maven::Maven;
pub use reports::{XmlTestReports, test_name};
pub use source_sets::files_below;
pub use test_conventions::TEST_CONVENTIONS;
