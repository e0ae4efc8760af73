//! Python projects: their discovery, their interpreter, and the set-up of a sandbox for them.

mod build_tool;
pub mod bytecode;
mod conventions;
mod discovery;
mod encoding;
pub mod guest_package;
mod interpreter;
mod test_conventions;
mod virtual_env;

pub use build_tool::PythonBuildTool;
pub use discovery::{PACKAGE_FILE, PythonLayout, find_projects};
pub use encoding::declared_encoding;
pub use test_conventions::TEST_CONVENTIONS;
pub use virtual_env::{classify_folder, describe_virtual_env, is_installer_metadata};
