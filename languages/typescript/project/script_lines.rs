//! Lists what a `package.json` has polymut run, so that a change to it can be held for review.

use super::package_json::NpmPackage;
use super::script_steps::{self, ScriptCaller, ScriptStep};
use super::test_script::PackageTestCommand;

/// Returns the shell lines with which the `test` script in this text of a `package.json` builds and tests.
pub fn test_script_lines(manifest: &str) -> Vec<String> {
    let package = NpmPackage::of_manifest(
        ".",
        &serde_json::from_str(manifest.trim_start_matches('\u{feff}')).unwrap_or_default(),
    );
    let steps = package.test_script().map(|name| script_steps::of_script(&package, name, ScriptCaller::default()));
    let shown = |step: ScriptStep| {
        let command = PackageTestCommand::of_step(&step.line, &package.dependencies);
        let line = command.runner_call().map_or(step.line, |(runner, call)| {
            let variables = Vec::from_iter(call.variables.iter().map(|(name, value)| format!("{name}={value}")));
            [
                &variables[..],
                &call.launcher,
                &call.node_flags,
                &[call.wrapper.clone().unwrap_or(runner.to_owned())],
                &call.arguments,
            ]
            .concat()
            .join(" ")
        });
        if step.folder == package.folder { line } else { format!("cd {} && {line}", step.folder) }
    };
    steps.into_iter().flatten().map(shown).collect()
}
