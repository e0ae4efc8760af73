//! Reads the step of a `test` script that runs tests: which runner it calls, and how.

use std::sync::LazyLock;

use regex::Regex;

use super::shell_line::{self, is_glob, needs_shell, unquoted};
use super::wrappers::{self, program_name};
use crate::model::pattern;

/// Node's flags whose value may be a word of its own.
const NODE_OPTIONS: &[&str] =
    &["-C", "-r", "--conditions", "--env-file", "--experimental-loader", "--import", "--loader", "--require"];

/// A program that configures a runner and then starts it, with all arguments that it does not know itself.
struct RunnerWrapper {
    /// The program's name, and its subcommand if it has one.
    command: &'static [&'static str],
    package: &'static str,
    /// The dependency that makes it start this runner, if it can start others.
    plugin: Option<&'static str>,
    runner: fn(NodeInvocation) -> PackageTestCommand,
}

const RUNNER_WRAPPERS: &[RunnerWrapper] = {
    use PackageTestCommand::{Jest, Mocha};
    &[
        RunnerWrapper { command: &["react-scripts", "test"], package: "react-scripts", plugin: None, runner: Jest },
        RunnerWrapper { command: &["craco", "test"], package: "@craco/craco", plugin: None, runner: Jest },
        RunnerWrapper {
            command: &["react-app-rewired", "test"],
            package: "react-app-rewired",
            plugin: None,
            runner: Jest,
        },
        RunnerWrapper {
            command: &["vue-cli-service", "test:unit"],
            package: "@vue/cli-service",
            plugin: Some("@vue/cli-plugin-unit-jest"),
            runner: Jest,
        },
        RunnerWrapper { command: &["ts-mocha"], package: "ts-mocha", plugin: None, runner: Mocha },
    ]
};

impl RunnerWrapper {
    /// Returns the wrapper that a command calls, in a package with these dependencies.
    fn find(program: &str, arguments: &[String], dependencies: &[String]) -> Option<&'static Self> {
        let called = [program, arguments.first().map_or("", String::as_str)];
        RUNNER_WRAPPERS.iter().find(|wrapper| {
            called.starts_with(wrapper.command)
                && wrapper.plugin.is_none_or(|plugin| dependencies.iter().any(|it| it == plugin))
        })
    }
}

/// The command that runs a package's tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PackageTestCommand {
    Vitest(NodeInvocation),
    Jest(NodeInvocation),
    Mocha(NodeInvocation),
    /// `node --test`. Its arguments are all the other words that follow `node`, in their order.
    NodeTest(NodeInvocation),
    /// Any other command, as a shell line.
    Script(String),
}

/// The environment variables, Node flags and arguments with which a script starts a test runner.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeInvocation {
    /// A value may name other variables, in the forms of [`wrappers::VARIABLE_USE`].
    pub variables: Vec<(String, String)>,
    /// The words of a program such as dotenv, which sets more variables and then starts Node.
    pub launcher: Vec<String>,
    pub node_flags: Vec<String>,
    pub arguments: Vec<String>,
    /// Those of the arguments that are unquoted globs, which the shell would replace with the files that match.
    pub shell_globs: Vec<String>,
    /// The package whose program configures the runner and then starts it, such as `react-scripts`.
    pub wrapper: Option<String>,
}

impl NodeInvocation {
    /// Returns the arguments, with each `--option=value` as two words.
    pub(super) fn argument_words(&self) -> Vec<&str> {
        self.arguments.iter().flat_map(|argument| argument.splitn(2, '=')).collect()
    }
}

impl PackageTestCommand {
    /// Interprets a step that runs tests, in a package with these dependencies.
    pub(super) fn of_step(step: &str, dependencies: &[String]) -> Self {
        direct_call(step, dependencies).unwrap_or_else(|| Self::Script(without_coverage_threshold(step)))
    }

    /// Returns the program of a known runner, and how it is called.
    pub(super) fn runner_call(&self) -> Option<(&'static str, &NodeInvocation)> {
        match self {
            Self::Vitest(call) => Some(("vitest", call)),
            Self::Jest(call) => Some(("jest", call)),
            Self::Mocha(call) => Some(("mocha", call)),
            Self::NodeTest(call) => Some(("node --test", call)),
            Self::Script(_) => None,
        }
    }
}

/// Parses a step that starts a known runner, if it needs no shell and no unknown program to do so.
fn direct_call(step: &str, dependencies: &[String]) -> Option<PackageTestCommand> {
    let all_words = shell_line::words(step);
    let wrappers = wrappers::read(&all_words);
    let command = &all_words[wrappers.length..];
    if command.iter().any(|word| needs_shell(word)) {
        return None;
    }
    let mut call = NodeInvocation {
        variables: wrappers.variables,
        launcher: wrappers.launcher,
        node_flags: wrappers.preloads.iter().map(|module| format!("--require={module}")).collect(),
        shell_globs: command.iter().filter(|word| is_glob(word)).map(|word| (*word).to_owned()).collect(),
        ..NodeInvocation::default()
    };
    let (mut words, mut is_in_node) = (Vec::from_iter(command.iter().map(|word| unquoted(word))).into_iter(), false);
    while let Some(word) = words.next() {
        let program = program_name(&word);
        if is_in_node && word.starts_with('-') {
            let value = NODE_OPTIONS.contains(&word.as_str()).then(|| words.next()).flatten();
            call.node_flags.extend(Some(word).filter(|flag| !flag.starts_with("--inspect")).into_iter().chain(value));
        } else if matches!(program, "node" | "tsx") && words.as_slice().iter().any(|word| word == "--test") {
            let loader = (program == "tsx").then(|| "--import=tsx".to_owned());
            let arguments = loader.into_iter().chain(words.filter(|word| word != "--test")).collect();
            return Some(PackageTestCommand::NodeTest(NodeInvocation { arguments, ..call }));
        } else if matches!(program, "mocha" | "_mocha" | "mocha.js") {
            return Some(PackageTestCommand::Mocha(NodeInvocation { arguments: words.collect(), ..call }));
        } else if let Some(found) = RunnerWrapper::find(program, words.as_slice(), dependencies) {
            // A wrapper may start the runner in a new process, which Node's flags do not reach as nyc's preloads must.
            let wrapper = Some(found.package.to_owned());
            let call = NodeInvocation { arguments: words.collect(), wrapper, ..call };
            return wrappers.preloads.is_empty().then(|| (found.runner)(call));
        } else if matches!(program, "vitest" | "vitest.mjs") {
            return Some(PackageTestCommand::Vitest(NodeInvocation { arguments: words.collect(), ..call }));
        } else if matches!(program, "jest" | "jest.js") {
            return Some(PackageTestCommand::Jest(NodeInvocation { arguments: words.collect(), ..call }));
        } else if program == "node" {
            is_in_node = true;
        } else {
            return None;
        }
    }
    None
}

/// Turns off coverage thresholds in a step, since missing one is not a test failure.
pub(super) fn without_coverage_threshold(step: &str) -> String {
    static THRESHOLD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\s--(100|check-coverage|test-coverage-(lines|branches|functions)[= ]\d+)(\s|$)"));
    static COVERAGE_TOOL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|\s)(c8|nyc)\s"));
    static COVERAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s--coverage(\s|$)"));
    static RUNNER_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[\s/])(vitest|jest)(\.m?js)?(\s|$)"));
    let mut step = step.to_owned();
    while THRESHOLD.is_match(&step) {
        step = THRESHOLD.replace(&step, " ").into_owned();
    }
    let step = COVERAGE_TOOL.replace(&step, "${0}--check-coverage=false ");
    let flag = match RUNNER_WORD.captures(&step).filter(|_| !step.contains(['|', ';', '&', '>', '('])) {
        Some(runner) if &runner[2] == "vitest" => "--coverage.enabled=false",
        Some(_) => "--coverage=false",
        None => return step.trim_end().to_owned(),
    };
    format!("{} {flag}", COVERAGE.replace(&step, " ").trim_end())
}
