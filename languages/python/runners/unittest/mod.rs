//! unittest, and Django's test command, which builds on it. The guest in `guest/` runs the project's own command.

use super::session::framework::{PlainPurpose, PythonFramework};
use crate::adapter::embedded;
use crate::model::RunnerName;

/// The [`PythonFramework`] for `python -m unittest`, and for a script that starts unittest.
pub static UNITTEST: PythonFramework = PythonFramework {
    name: RunnerName("unittest"),
    package: "polymut_unittest",
    files: embedded!["guest":
        "__init__.py", "__main__.py", "cases.py", "collected_suite.py", "plain_run.py", "program.py", "results.py",
        "sessions.py"
    ],
    plain_arguments,
    argument_to_leave_out: |test| format!("--deselect={test}"),
};

/// The [`PythonFramework`] for `manage.py test`.
pub static DJANGO: PythonFramework = PythonFramework { name: RunnerName("django"), ..UNITTEST };

fn plain_arguments(purpose: PlainPurpose) -> Vec<&'static str> {
    vec!["-m", UNITTEST.package, if purpose == PlainPurpose::Collect { "collect" } else { "run" }]
}
