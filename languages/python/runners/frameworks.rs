//! Gives each test command the framework that runs it.

use std::path::Path;

use super::pytest::PYTEST;
use super::session::framework::PythonFramework;
use super::session::invocation::PythonInvocation;
use super::unittest::{DJANGO, UNITTEST};
use crate::model::Project;
use crate::python::project::{PythonTestCommand, PythonTestTool};

/// Returns the framework that runs a tool's tests.
pub fn framework_of(tool: PythonTestTool) -> &'static PythonFramework {
    match tool {
        PythonTestTool::Pytest => &PYTEST,
        PythonTestTool::Unittest => &UNITTEST,
        PythonTestTool::Django => &DJANGO,
    }
}

/// Describes how a project's tests are run, without those in the `ignored` paths, which are relative to the root.
pub fn invocation_of(
    command: PythonTestCommand,
    python: &Path,
    project: &Project,
    ignored: &[String],
) -> PythonInvocation {
    let is_open = |(name, _): &(String, String)| name == "PYTHONPATH" || !project.settings.env.contains_key(name);
    PythonInvocation {
        framework: framework_of(command.tool),
        python: python.to_owned(),
        arguments: command.arguments(project, ignored),
        folder: command.start_folder(project).to_owned(),
        variables: command.variables.into_iter().filter(is_open).collect(),
        dependent: None,
    }
}
