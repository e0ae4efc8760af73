//! Python projects: their discovery, their interpreter, and the set-up of a sandbox for them.

mod build_tool;
pub mod bytecode;
mod commands;
mod conventions;
mod dependencies;
mod dependent;
mod discovery;
mod distribution;
mod edit;
mod encoding;
mod environment;
pub mod extensions;
mod file_scan;
mod file_uses;
mod folders;
pub mod guest_package;
mod import_graph;
mod interpreter;
mod test_conventions;
pub mod validity;
mod virtual_env;

pub use build_tool::PythonBuildTool;
pub use commands::{PythonTestCommand, PythonTestTool};
pub use dependent::DependentProject;
pub use discovery::{PythonDependent, PythonLayout, find_projects};
pub use edit::{PythonEdit, offset_in_file};
pub use encoding::declared_encoding;
pub use environment::PythonEnvironment;
pub use import_graph::PACKAGE_FILE;
pub use test_conventions::TEST_CONVENTIONS;
pub use virtual_env::{classify_folder, describe_virtual_env, is_installer_metadata};
