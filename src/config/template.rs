//! The `polymut.toml` that `polymut init` writes.

use super::file::VERSION;
use crate::model::Project;

const COMMENTED_SETTINGS: &str = r#"
# Globs from the root. One with no slash inside it matches at any depth.
# include = ["src/**"]
# exclude = ["migrations", "**/*_pb2.py"]

# operators = ["boundary", "comparison", "condition"]  # in place of the default ones
# arid = true    # also judge logging, sleeps, messages and the like
# memory = 4096  # megabytes for each process of a trial

# break = 70     # fail a run whose score is below this
# max-crap = 30  # or in which a function is this complex for its coverage
# high = 80      # a score is green from here,
# low = 60       # and yellow from here

# A trial may take factor × its tests' time with no mutant, plus grace seconds.
# [timeouts]
# factor = 3
# grace = 1

# A project may have these keys:
#   args = ["…"]          more arguments for its test runner
#   env = { NAME = "…" }  variables for its tests
#   features = ["…"]      Cargo features
#   profiles = ["…"]      Maven profiles
#   serial = true         never run its tests in two workers at once
#   break = 90            fail a run in which its own score is below this
#   command = "…"         run its tests with this shell command
#   build = "…"           and build with this one first
"#;

/// Returns a configuration in which every setting, and a table for each of these projects, is commented out.
pub fn template<'a>(projects: impl IntoIterator<Item = &'a Project>) -> String {
    let table = |project: &Project| {
        let folder = toml::Value::from(project.path.as_str());
        format!("\n# [[project]]\n# path = {folder}\n# language = \"{}\"\n", project.language)
    };
    let tables: String = projects.into_iter().map(table).collect();
    format!(
        "# All of this is optional: polymut runs with no configuration.\nversion = {VERSION}\n{COMMENTED_SETTINGS}{tables}"
    )
}
