//! Lists what a `package.json` has polymut run, so that a change to it can be held for review.

use std::collections::BTreeMap;

use serde_json::Value;

use super::test_script::{self, NodeInvocation, PackageTestCommand, TestScript};

/// Returns the shell lines with which the `test` script in this text of a `package.json` builds and tests.
pub fn test_script_lines(manifest: &str) -> Vec<String> {
    let manifest: Value = serde_json::from_str(manifest.trim_start_matches('\u{feff}')).unwrap_or_default();
    let scripts = manifest["scripts"].as_object().into_iter().flatten();
    let scripts: BTreeMap<String, String> =
        scripts.filter_map(|(name, line)| Some((name.clone(), line.as_str()?.to_owned()))).collect();
    let TestScript { build, command, .. } = test_script::read(&scripts, false);
    let call = |runner: &str, NodeInvocation { variables, node_flags, arguments, .. }| {
        let variables = variables.into_iter().map(|(name, value)| format!("{name}={value}"));
        Vec::from_iter(variables.chain(node_flags).chain([runner.to_owned()]).chain(arguments)).join(" ")
    };
    let test = command.map(|command| match command {
        PackageTestCommand::Vitest(invocation) => call("vitest", invocation),
        PackageTestCommand::Jest(invocation) => call("jest", invocation),
        PackageTestCommand::Mocha(invocation) => call("mocha", invocation),
        PackageTestCommand::NodeTest(invocation) => call("node --test", invocation),
        PackageTestCommand::Script(line) => line,
    });
    build.into_iter().chain(test).collect()
}
