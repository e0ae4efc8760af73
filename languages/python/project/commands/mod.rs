//! Finds the command with which a project runs its tests.
//!
//! [`declarations`] reads the commands in task files and CI workflows, [`shell`] takes their lines apart, and
//! [`command_line`] recognises those that start a test framework. [`choice`] prefers them to the conventions.

mod choice;
mod command_line;
mod declarations;
mod options;
mod own_options;
mod shell;
mod test_command;

pub use choice::{PythonTestFacts, test_commands};
pub use declarations::{PythonDeclaration, declarations};
pub use options::PythonTestTool;
pub use test_command::{PythonTestCommand, choose};

#[cfg(test)]
mod tests;
