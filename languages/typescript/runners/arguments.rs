//! Prepares the arguments that a `test` script gives its runner.

use anyhow::Result;

use super::node::NodeSuite;
use crate::adapter::WorkerEnv;
use crate::system;

/// Returns the suite's arguments, with each unquoted glob replaced by what the shell makes of it.
pub(super) fn expanded(env: &WorkerEnv, suite: &NodeSuite) -> Result<Vec<String>> {
    let mut arguments = Vec::new();
    for argument in suite.arguments(env) {
        if cfg!(unix) && suite.invocation.shell_globs.contains(&argument) {
            let mut shell = env.shell(&format!(r"printf '%s\n' {argument}"), &[]);
            shell.current_dir(suite.node(env).get_current_dir().unwrap_or(&env.folder()));
            arguments.extend(system::stdout_of(shell)?.lines().map(str::to_owned));
        } else {
            arguments.push(argument);
        }
    }
    Ok(arguments)
}

/// Removes options that take a value, whether it follows an equals sign or is the next word.
pub(super) fn remove_options(arguments: &mut Vec<String>, is_unwanted: impl Fn(&str) -> bool) {
    let mut words = std::mem::take(arguments).into_iter();
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((option, _)) if is_unwanted(option) => {}
            None if is_unwanted(&word) => drop(words.next()),
            _ => arguments.push(word),
        }
    }
}
