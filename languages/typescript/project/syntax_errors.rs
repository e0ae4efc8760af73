//! Finds a mutant that is not valid source, through `guest/syntax_check.cjs`. A runner would report it as a failure.

use anyhow::Result;

use crate::adapter::WorkerEnv;
use crate::model::Mutant;
use crate::system;
use crate::typescript::shared_guest;

/// Returns the syntax error that a mutant causes, as one of the project's own parsers words it.
pub(super) fn of_mutant(env: &WorkerEnv, mutant: &Mutant) -> Result<Option<String>> {
    let (path, edited) = (&mutant.source.path, env.sandbox.scratch().join("edited-source"));
    std::fs::write(&edited, mutant.mutated_file())?;
    let mut command = env.command("node");
    command.arg(shared_guest::install_shared(env)?.join("syntax_check.cjs")).arg(env.path(path)).arg(edited);
    // A user's own command may need no Node at all.
    let error = system::stdout_of(command).unwrap_or_default();
    Ok(Some(error.trim()).filter(|error| !error.is_empty()).map(|error| format!("{path}: {error}")))
}
