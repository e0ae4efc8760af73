//! pytest, which polymut drives through the plugins in `guest/`.

use super::session::framework::{PlainPurpose, PythonFramework};
use crate::adapter::embedded;
use crate::model::RunnerName;

/// The [`PythonFramework`] for `python -m pytest`.
pub static PYTEST: PythonFramework = PythonFramework {
    name: RunnerName("pytest"),
    package: "polymut_pytest",
    files: embedded!["guest":
        "__init__.py", "__main__.py", "collected_suite.py", "django_fixtures.py", "item_runner.py", "options.py",
        "plugins.py", "run_log.py", "session.py", "session_fixtures.py", "teardown_failures.py"
    ],
    plain_arguments,
    argument_to_leave_out,
};

fn plain_arguments(purpose: PlainPurpose) -> Vec<&'static str> {
    // The second plugin imports the first, and pytest warns of a plugin that is already imported.
    let start = ["-m", "pytest", "-q", "-p", "polymut_pytest.options", "-p", "polymut_pytest.run_log"];
    let options: &[&str] = match purpose {
        PlainPurpose::Collect => &["--collect-only", "--tb=short"],
        PlainPurpose::Baseline => &["--tb=short"],
        PlainPurpose::FirstFailure => &["-x", "--tb=no"],
        PlainPurpose::AllFailures => &["--tb=no"],
    };
    [&start, options].concat()
}

fn argument_to_leave_out(test: &str) -> String {
    // A name without `::` is a file that could not be collected.
    format!("--{}={test}", if test.contains("::") { "deselect" } else { "ignore" })
}
