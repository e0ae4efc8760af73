//! Finds a mutant that is not valid source, through `guest/syntax_check.cjs`. A runner would report it as a failure.

use anyhow::Result;

use crate::adapter::WorkerEnv;
use crate::model::{Mutant, Source, parent, path_and_parents};
use crate::system;
use crate::typescript::shared_guest;
use crate::typescript::syntax::components::{code_extension, code_of, is_component};

/// Returns the syntax error that a mutant causes, as one of the project's own parsers words it.
pub(super) fn of_mutant(env: &WorkerEnv, mutant: &Mutant) -> Result<Option<String>> {
    let (path, edited) = (&mutant.source.path, env.sandbox.scratch().join("edited-source"));
    let (mut command, mut original) = (env.command("node"), env.path(path));
    if is_component(path) {
        // The parsers know only a component's scripts, and must be found from where their copy is.
        original = env.sandbox.scratch().join(format!("original-source.{}", code_extension(&mutant.source)));
        std::fs::write(&original, code_of(&mutant.source))?;
        std::fs::write(&edited, code_of(&Source::new(path, mutant.mutated_text())))?;
        let packages = path_and_parents(parent(path)).map(|folder| env.path(folder).join("node_modules"));
        command.env("NODE_PATH", std::env::join_paths(packages)?);
    } else {
        std::fs::write(&edited, mutant.mutated_file())?;
    }
    command.arg(shared_guest::install_shared(env)?.join("syntax_check.cjs")).arg(original).arg(edited);
    // A user's own command may need no Node at all.
    let error = system::stdout_of(command).unwrap_or_default();
    Ok(Some(error.trim()).filter(|error| !error.is_empty()).map(|error| format!("{path}: {error}")))
}
