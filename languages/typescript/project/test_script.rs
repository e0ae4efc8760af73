//! Reads a package's `test` script: which runner it calls and how, without the linters around it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::pattern;

/// How deeply calls of other scripts are expanded. Scripts may call each other in a cycle.
const MAX_NESTED_CALLS: usize = 6;

/// The command that runs a package's tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PackageTestCommand {
    Vitest(NodeInvocation),
    Jest(NodeInvocation),
    /// Any other command, as a shell line.
    Script(String),
}

/// The environment variables, Node flags and arguments with which a script starts vitest or Jest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeInvocation {
    pub variables: Vec<(String, String)>,
    pub node_flags: Vec<String>,
    pub arguments: Vec<String>,
}

/// What a package's `test` script does.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum TestScript {
    /// There is no such script, or it runs no tests.
    Missing,
    /// It runs the test scripts of a workspace's members.
    Delegates,
    Runs(PackageTestCommand),
}

/// A step that lints, checks types or enforces a coverage threshold.
static STATIC_CHECK: LazyLock<Regex> = LazyLock::new(|| {
    let tools = "eslint|tslint|oxlint|xo|standard|ts-standard|jshint|biome|prettier|dprint|stylelint|markdownlint\
        |tsd|tstyche|attw|publint|knip|size-limit|vue-tsc|svelte-check|flow";
    let others = r"tsc\b.*--noEmit\b|(c8|nyc) (check-coverage|report)\b|vitest\b.*--typecheck\.only";
    pattern(&format!(r"^((npx|pnpm|pnpm exec|yarn) )?(({tools})(\s|$)|{others})"))
});
/// A step that runs a script in each member of a workspace.
static DELEGATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(npx )?(turbo|lerna|nx|moon|wsrun)\s|^yarn workspaces?\s|^npm\s.*\s-(ws?|-workspaces?)\b|^pnpm\s(.*\s)?-(r|F|-recursive|-filter)\b",
    )
});
static RUNNER_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[\s/])(vitest|jest)(\.m?js)?(\s|$)"));

/// Interprets the `test` script among the `scripts` of a `package.json`.
pub(super) fn read(scripts: &BTreeMap<String, String>) -> TestScript {
    if scripts.get("test").is_none_or(|line| line.contains("no test specified")) {
        return TestScript::Missing;
    }
    let mut steps = steps_of(scripts, "test", 0);
    steps.retain(|step| !STATIC_CHECK.is_match(step) && !step.starts_with("echo ") && step != "exit 0");
    let mut calls = steps.iter().filter(|step| RUNNER_WORD.is_match(step));
    let only_call = calls.next().filter(|_| calls.next().is_none());
    // What follows the runner may be more tests; what comes before it is a build or a type check.
    match only_call.filter(|call| steps.last() == Some(call)).and_then(|call| direct_call(call)) {
        Some(runner) if !steps.iter().any(|step| step.starts_with("cd ")) => TestScript::Runs(runner),
        _ if steps.is_empty() => TestScript::Missing,
        _ if steps.iter().any(|step| DELEGATION.is_match(step)) => TestScript::Delegates,
        _ => {
            let steps: Vec<String> = steps.iter().map(|step| without_coverage_threshold(step)).collect();
            TestScript::Runs(PackageTestCommand::Script(steps.join(" && ")))
        }
    }
}

/// Returns the commands of a script and of its `pre` script, with calls of other scripts expanded.
fn steps_of(scripts: &BTreeMap<String, String>, name: &str, depth: usize) -> Vec<String> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:npm run(?:-script)?|pnpm(?: run)?|yarn(?: run)?|node --run)(?: -s| --silent)? ([\w:.-]+)(?: --)?( .*)?$",
        )
    });
    let is_script = |name: &str| depth < MAX_NESTED_CALLS && scripts.contains_key(name);
    let lines = [format!("pre{name}"), name.to_owned()].into_iter().filter_map(|name| scripts.get(&name));
    let mut steps = Vec::new();
    for step in lines.flat_map(|line| split(line)) {
        if let Some(call) = CALL.captures(step).filter(|call| is_script(&call[1]) && !DELEGATION.is_match(step)) {
            let mut called = steps_of(scripts, &call[1], depth + 1);
            if let (Some(last), Some(arguments)) = (called.last_mut(), call.get(2)) {
                last.push_str(arguments.as_str());
            }
            steps.extend(called);
        } else if let Some(names) = scripts_run_by(step, scripts).filter(|_| depth < MAX_NESTED_CALLS) {
            steps.extend(
                names.into_iter().filter(|other| *other != name).flat_map(|other| steps_of(scripts, other, depth + 1)),
            );
        } else {
            steps.push(step.to_owned());
        }
    }
    steps
}

/// Returns the scripts of a step that runs several: by name or glob with npm-run-all, or by a pattern with pnpm.
fn scripts_run_by<'a>(step: &str, scripts: &'a BTreeMap<String, String>) -> Option<Vec<&'a str>> {
    let words: Vec<String> = shlex::split(step)?.into_iter().filter(|word| !word.starts_with('-')).collect();
    let of_glob = |glob: &String| format!("^{}$", regex::escape(glob).replace(r"\*\*", ".*").replace(r"\*", "[^:]*"));
    let patterns: Vec<String> = match &words[..] {
        [tool, globs @ ..] if matches!(&**tool, "run-s" | "run-p" | "npm-run-all") => {
            globs.iter().map(of_glob).collect()
        }
        [tool, .., last] if tool == "pnpm" && !DELEGATION.is_match(step) => {
            vec![last.strip_prefix('/')?.strip_suffix('/')?.to_owned()]
        }
        _ => return None,
    };
    let matching = |pattern: &String| {
        let pattern = Regex::new(pattern).ok()?;
        let names: Vec<&str> = scripts.keys().map(String::as_str).filter(|name| pattern.is_match(name)).collect();
        (!names.is_empty()).then_some(names)
    };
    Some(patterns.iter().map(matching).collect::<Option<Vec<_>>>()?.concat()).filter(|names| !names.is_empty())
}

/// Splits a shell line at each `&&` that is outside quotes and parentheses.
fn split(line: &str) -> Vec<&str> {
    let (mut steps, mut start, mut quote, mut depth) = (Vec::new(), 0, None, 0);
    let mut characters = line.char_indices();
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => drop(characters.next()),
            (None, '"' | '\'') => quote = Some(character),
            (None, '(') => depth += 1,
            (None, ')') => depth -= 1,
            (None, '&') if depth == 0 && at >= start && line[at..].starts_with("&&") => {
                steps.push(line[start..at].trim());
                start = at + 2;
            }
            _ => {}
        }
    }
    steps.push(line[start..].trim());
    steps.retain(|step| !step.is_empty());
    steps
}

/// Parses a step that starts vitest or Jest, if it needs no shell and no other program to do so.
fn direct_call(step: &str) -> Option<PackageTestCommand> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"'[^']*'|"[^"$`]*""#));
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)^([A-Za-z_]\w*)=(.*)$"));
    if QUOTED.replace_all(step, "").contains(['$', '`', '|', ';', '&', '<', '>', '*', '(', '~']) {
        return None;
    }
    let mut words = shlex::split(step)?.into_iter();
    let mut call = NodeInvocation::default();
    while let Some(word) = words.next() {
        let program = word.rsplit('/').next().unwrap_or_default();
        if let Some(variable) = VARIABLE.captures(&word) {
            call.variables.push((variable[1].to_owned(), variable[2].to_owned()));
        } else if word.starts_with("--experimental") || word.starts_with("--max-old") || word == "--expose-gc" {
            call.node_flags.push(word);
        } else if matches!(program, "vitest" | "vitest.mjs") {
            return Some(PackageTestCommand::Vitest(NodeInvocation { arguments: words.collect(), ..call }));
        } else if matches!(program, "jest" | "jest.js") {
            return Some(PackageTestCommand::Jest(NodeInvocation { arguments: words.collect(), ..call }));
        } else if !matches!(program, "cross-env" | "env" | "npx" | "pnpm" | "yarn" | "exec" | "node" | "--no-warnings")
        {
            return None;
        }
    }
    None
}

/// Turns off coverage thresholds in a step, since missing one is not a test failure.
fn without_coverage_threshold(step: &str) -> String {
    static THRESHOLD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\s--(100|check-coverage|test-coverage-(lines|branches|functions)[= ]\d+)(\s|$)"));
    static COVERAGE_TOOL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|\s)(c8|nyc)\s"));
    static COVERAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s--coverage(\s|$)"));
    let mut step = step.to_owned();
    while THRESHOLD.is_match(&step) {
        step = THRESHOLD.replace(&step, " ").into_owned();
    }
    let step = COVERAGE_TOOL.replace(&step, "${0}--check-coverage=false ");
    let flag = match RUNNER_WORD.captures(&step).filter(|_| !step.contains(['|', ';', '>', '('])) {
        Some(runner) if &runner[2] == "vitest" => "--coverage.enabled=false",
        Some(_) => "--coverage=false",
        None => return step.trim_end().to_owned(),
    };
    format!("{} {flag}", COVERAGE.replace(&step, " ").trim_end())
}
