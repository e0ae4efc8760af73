//! Reads a package's `test` script: which runner it calls and how, without the linters around it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::pattern;

/// Scripts may call each other in a ring.
const DEEPEST_CALL: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Runner {
    Vitest(Call),
    Jest(Call),
    /// A line for the shell.
    Script(String),
}

/// How a script calls vitest or Jest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    pub variables: Vec<(String, String)>,
    pub node_flags: Vec<String>,
    pub arguments: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum TestScript {
    Missing,
    /// It runs the test scripts of a workspace's members.
    Delegates,
    Runs(Runner),
}

static CHECK: LazyLock<Regex> = LazyLock::new(|| {
    let tools = "eslint|tslint|oxlint|xo|standard|ts-standard|jshint|biome|prettier|dprint|stylelint|markdownlint\
        |tsd|tstyche|attw|publint|knip|size-limit|vue-tsc|svelte-check|flow";
    let others = r"tsc\b.*--noEmit\b|(c8|nyc) (check-coverage|report)\b|vitest\b.*--typecheck\.only";
    pattern(&format!(r"^((npx|pnpm|pnpm exec|yarn) )?(({tools})(\s|$)|{others})"))
});
static DELEGATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(npx )?(turbo|lerna|nx|moon|wsrun)\s|^yarn workspaces?\s|^npm\s.*\s-(ws?|-workspaces?)\b|^pnpm\s(.*\s)?-(r|F|-recursive|-filter)\b",
    )
});
static RUNNER_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[\s/])(vitest|jest)(\.m?js)?(\s|$)"));

pub(super) fn read(scripts: &BTreeMap<String, String>) -> TestScript {
    if scripts.get("test").is_none_or(|line| line.contains("no test specified")) {
        return TestScript::Missing;
    }
    let mut steps = steps_of(scripts, "test", 0);
    steps.retain(|step| !CHECK.is_match(step) && !step.starts_with("echo ") && step != "exit 0");
    let mut calls = steps.iter().filter(|step| RUNNER_WORD.is_match(step));
    let only_call = calls.next().filter(|_| calls.next().is_none());
    // What follows the runner may be more tests; what comes before it is a build or a type check.
    match only_call.filter(|call| steps.last() == Some(call)).and_then(|call| direct_call(call)) {
        Some(runner) if !steps.iter().any(|step| step.starts_with("cd ")) => TestScript::Runs(runner),
        _ if steps.is_empty() => TestScript::Missing,
        _ if steps.iter().any(|step| DELEGATION.is_match(step)) => TestScript::Delegates,
        _ => {
            let steps: Vec<String> = steps.iter().map(|step| without_coverage_gate(step)).collect();
            TestScript::Runs(Runner::Script(steps.join(" && ")))
        }
    }
}

/// The commands of a script and of its `pre` script, with calls of other scripts written out.
fn steps_of(scripts: &BTreeMap<String, String>, name: &str, depth: usize) -> Vec<String> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:npm run(?:-script)?|pnpm(?: run)?|yarn(?: run)?|node --run)(?: -s| --silent)? ([\w:.-]+)(?: --)?( .*)?$",
        )
    });
    let is_script = |name: &str| depth < DEEPEST_CALL && scripts.contains_key(name);
    let lines = [format!("pre{name}"), name.to_owned()].into_iter().filter_map(|name| scripts.get(&name));
    let mut steps = Vec::new();
    for step in lines.flat_map(|line| split(line)) {
        if let Some(call) = CALL.captures(step).filter(|call| is_script(&call[1]) && !DELEGATION.is_match(step)) {
            let mut called = steps_of(scripts, &call[1], depth + 1);
            if let (Some(last), Some(arguments)) = (called.last_mut(), call.get(2)) {
                last.push_str(arguments.as_str());
            }
            steps.extend(called);
        } else if let Some(names) = scripts_run_by(step, scripts).filter(|_| depth < DEEPEST_CALL) {
            steps.extend(
                names.into_iter().filter(|other| *other != name).flat_map(|other| steps_of(scripts, other, depth + 1)),
            );
        } else {
            steps.push(step.to_owned());
        }
    }
    steps
}

/// For a step that runs several scripts: by name or glob with npm-run-all, or by a pattern with pnpm.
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

/// Splits at each `&&` that is outside quotes and parentheses.
fn split(line: &str) -> Vec<&str> {
    let (mut steps, mut start, mut quote, mut depth) = (Vec::new(), 0, None, 0);
    let mut letters = line.char_indices();
    while let Some((at, letter)) = letters.next() {
        match (quote, letter) {
            (Some(open), _) if open == letter => quote = None,
            (None | Some('"'), '\\') => drop(letters.next()),
            (None, '"' | '\'') => quote = Some(letter),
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

/// The runner, if the step needs no shell and no other program to start it.
fn direct_call(step: &str) -> Option<Runner> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"'[^']*'|"[^"$`]*""#));
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)^([A-Za-z_]\w*)=(.*)$"));
    if QUOTED.replace_all(step, "").contains(['$', '`', '|', ';', '&', '<', '>', '*', '(', '~']) {
        return None;
    }
    let mut words = shlex::split(step)?.into_iter();
    let mut call = Call::default();
    while let Some(word) = words.next() {
        let program = word.rsplit('/').next().unwrap_or_default();
        if let Some(variable) = VARIABLE.captures(&word) {
            call.variables.push((variable[1].to_owned(), variable[2].to_owned()));
        } else if word.starts_with("--experimental") || word.starts_with("--max-old") || word == "--expose-gc" {
            call.node_flags.push(word);
        } else if matches!(program, "vitest" | "vitest.mjs") {
            return Some(Runner::Vitest(Call { arguments: words.collect(), ..call }));
        } else if matches!(program, "jest" | "jest.js") {
            return Some(Runner::Jest(Call { arguments: words.collect(), ..call }));
        } else if !matches!(program, "cross-env" | "env" | "npx" | "pnpm" | "yarn" | "exec" | "node" | "--no-warnings")
        {
            return None;
        }
    }
    None
}

fn without_coverage_gate(step: &str) -> String {
    static GATE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\s--(100|check-coverage|test-coverage-(lines|branches|functions)[= ]\d+)(\s|$)"));
    static MEASURER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|\s)(c8|nyc)\s"));
    static COVERAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s--coverage(\s|$)"));
    let mut step = step.to_owned();
    while GATE.is_match(&step) {
        step = GATE.replace(&step, " ").into_owned();
    }
    let step = MEASURER.replace(&step, "${0}--check-coverage=false ");
    let switch = match RUNNER_WORD.captures(&step).filter(|_| !step.contains(['|', ';', '>', '('])) {
        Some(runner) if &runner[2] == "vitest" => "--coverage.enabled=false",
        Some(_) => "--coverage=false",
        None => return step.trim_end().to_owned(),
    };
    format!("{} {switch}", COVERAGE.replace(&step, " ").trim_end())
}
