//! Reads a package's `test` script: what it builds, which runner it calls and how, without the linters around it.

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
    Mocha(NodeInvocation),
    /// `node --test`. Its arguments are all the other words that follow `node`, in their order.
    NodeTest(NodeInvocation),
    /// Any other command, as a shell line.
    Script(String),
}

/// The environment variables, Node flags and arguments with which a script starts a test runner.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeInvocation {
    pub variables: Vec<(String, String)>,
    pub node_flags: Vec<String>,
    pub arguments: Vec<String>,
    /// Those of the arguments that are unquoted globs, which the shell would replace with the files that match.
    pub shell_globs: Vec<String>,
    /// The package whose program configures the runner and then starts it, such as `react-scripts`.
    pub wrapper: Option<String>,
}

/// What a package's `test` script does.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct TestScript {
    /// The shell line of the steps before any tests. A [`PackageTestCommand::Script`] has them in its own line too.
    pub build: Option<String>,
    /// The scripts that it runs in a workspace's members in order to test them.
    pub delegated_tasks: Vec<String>,
    /// The command for the package's own tests, if it runs any.
    pub command: Option<PackageTestCommand>,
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

/// A step that starts a known test runner, or a script that is named like a test.
static TEST_STEP: LazyLock<Regex> = LazyLock::new(|| {
    let runners = "vitest|jest|mocha|ava|tape?|uvu|jasmine|karma|(playwright|bun|deno) test|cypress run|--test";
    pattern(&format!(r"(^|[\s/])({runners})(\.m?js)?(\s|$)|^(node|tsx|ts-node)\s.*\b(test|spec|smoke)s?(\.\w+)?(\s|$)"))
});
/// A step that starts a known compiler or bundler, or a script that is named like a build.
static BUILD_STEP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|[\s/(])(tsc|esbuild|rollup|tsup|tsdown|babel|swc|webpack|unbuild|build)\b"));
/// A step that changes the shell in which the later ones run.
static SHELL_CHANGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(cd|export|set|source|\.)\s"));
static TEST_TASK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(tests?|spec|unit|e2e|vitest|jest|coverage)([:_-]|$)"));
static BUILD_TASK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(build|compile|bundle|codegen|generate)([:_-]|$)"));
static CHECK_TASK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(lint|format|type-?check|check|types)([:_-]|$)"));

/// Interprets the `test` script among the `scripts` of a `package.json`, which may be that of a workspace's top.
pub(super) fn read(scripts: &BTreeMap<String, String>, has_members: bool) -> TestScript {
    let Some(whole) = scripts.get("test").filter(|line| !line.contains("no test specified")) else {
        return TestScript::default();
    };
    let mut steps = steps_before_post(scripts, "test", 0);
    steps.extend(steps_of(scripts, "posttest", 0).into_iter().filter(|step| TEST_STEP.is_match(step)));
    steps.retain(|step| is_needed(step));

    let runs_no_known_tests = !steps.iter().any(|step| TEST_STEP.is_match(step) || has_task(step, &TEST_TASK));
    let last = steps.last().cloned().filter(|last| runs_no_known_tests && DELEGATION.is_match(last));
    let is_delegation = |step: &String| has_task(step, &TEST_TASK) || Some(step) == last.as_ref();
    let Some(end) = steps.iter().rposition(is_delegation) else { return of_own_steps(&steps) };
    if !has_members {
        return TestScript { command: Some(PackageTestCommand::Script(whole.clone())), ..TestScript::default() };
    }
    let named = steps.iter().filter(|step| is_delegation(step)).flat_map(|step| tasks_of(step));
    let known = named.filter(|task| TEST_TASK.is_match(task) || BUILD_TASK.is_match(task));
    let delegated_tasks = std::iter::once("test".to_owned()).chain(known).collect();
    let own = |steps: &[String]| Vec::from_iter(steps.iter().filter(|step| !is_delegation(step)).cloned());
    match own(&steps) {
        own if own.iter().any(|step| TEST_STEP.is_match(step)) => TestScript { delegated_tasks, ..of_own_steps(&own) },
        _ => TestScript { build: joined(&own(&steps[..end])), delegated_tasks, command: None },
    }
}

/// Returns the shell line of a script that builds, without its linters, or `None` if nothing is left of it.
pub(super) fn build_line(scripts: &BTreeMap<String, String>, name: &str) -> Option<String> {
    joined(&Vec::from_iter(steps_of(scripts, name, 0).into_iter().filter(|step| is_needed(step))))
}

/// Returns whether a script of this name neither tests nor checks.
pub(super) fn is_build_task(name: &str) -> bool {
    !TEST_TASK.is_match(name) && !CHECK_TASK.is_match(name)
}

/// Interprets steps of which none runs the members' tests.
fn of_own_steps(steps: &[String]) -> TestScript {
    let Some((last, earlier)) = steps.split_last() else { return TestScript::default() };
    let is_build = |step: &String| !TEST_STEP.is_match(step) && !SHELL_CHANGE.is_match(step);
    if let Some(runner) = direct_call(last).filter(|_| earlier.iter().all(is_build)) {
        return TestScript { build: joined(earlier), command: Some(runner), ..TestScript::default() };
    }
    // Any other step may be a test, so only those up to the last compiler are known to build.
    let leading = &earlier[..earlier.iter().take_while(|step| is_build(step)).count()];
    let build = leading.iter().rposition(|step| BUILD_STEP.is_match(step)).and_then(|end| joined(&leading[..=end]));
    let steps: Vec<String> = steps.iter().map(|step| without_coverage_threshold(step)).collect();
    TestScript { build, command: Some(PackageTestCommand::Script(steps.join(" && "))), ..TestScript::default() }
}

/// Returns whether a step can do more than check the code or print.
fn is_needed(step: &str) -> bool {
    let only_checks = has_task(step, &CHECK_TASK) && !has_task(step, &TEST_TASK) && !BUILD_STEP.is_match(step);
    let only_prints = step.starts_with("echo ") && !step.contains('>');
    !STATIC_CHECK.is_match(step) && !only_checks && !only_prints && step != "exit 0"
}

/// Returns the words that may be names of scripts, in a step that runs scripts in a workspace's members.
fn tasks_of(step: &str) -> Vec<String> {
    static SELECTION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\s(-w|-F|-p|(--)?workspace|--(filter|scope|projects|exclude))[ =]\S+|\s--\s.*"));
    let without_members = SELECTION.replace_all(step, "");
    let words = without_members.split([' ', ',', '=']).filter(|_| DELEGATION.is_match(step));
    words.map(|word| word.trim_matches(['"', '\'']).to_owned()).collect()
}

fn has_task(step: &str, name: &Regex) -> bool {
    tasks_of(step).iter().any(|task| name.is_match(task))
}

/// Joins steps into a line that leaves its shell as it was.
fn joined(steps: &[String]) -> Option<String> {
    let line = (!steps.is_empty()).then(|| steps.join(" && "))?;
    Some(if steps.iter().any(|step| SHELL_CHANGE.is_match(step)) { format!("({line})") } else { line })
}

/// Returns the commands of a script with those of its `pre` and `post` scripts.
fn steps_of(scripts: &BTreeMap<String, String>, name: &str, depth: usize) -> Vec<String> {
    [steps_before_post(scripts, name, depth), steps_before_post(scripts, &format!("post{name}"), depth)].concat()
}

/// Returns the commands of a script and of its `pre` script, with calls of other scripts expanded.
fn steps_before_post(scripts: &BTreeMap<String, String>, name: &str, depth: usize) -> Vec<String> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:npm run(?:-script)?|pnpm(?: run)?|yarn(?: run)?|node --run)(?: -s| --silent)? ([\w:.-]+)(?: --)?( .*)?$",
        )
    });
    let is_script = |name: &str| depth < MAX_NESTED_CALLS && scripts.contains_key(name);
    let names = [format!("pre{name}"), name.to_owned()];
    let mut steps = Vec::new();
    // Each script has a shell of its own.
    let in_own_shell = |name: &str, line: &String| match split(line).iter().any(|step| SHELL_CHANGE.is_match(step)) {
        true if name != "test" && !TEST_STEP.is_match(line) => format!("({line})"),
        _ => line.clone(),
    };
    let lines = Vec::from_iter(names.iter().filter_map(|name| Some(in_own_shell(name, scripts.get(name)?))));
    for step in lines.iter().flat_map(|line| split(line)) {
        if let Some(call) = CALL.captures(step).filter(|call| is_script(&call[1]) && !DELEGATION.is_match(step)) {
            let mut called = steps_before_post(scripts, &call[1], depth + 1);
            if let (Some(last), Some(arguments)) = (called.last_mut(), call.get(2)) {
                last.push_str(arguments.as_str());
            }
            // After tests, such a script usually cleans up or uploads coverage.
            let has_tests = called.iter().any(|step| TEST_STEP.is_match(step));
            let post = steps_of(scripts, &format!("post{}", &call[1]), depth + 1);
            steps.extend(
                called.into_iter().chain(post.into_iter().filter(|step| !has_tests || TEST_STEP.is_match(step))),
            );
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

/// Parses a step that starts a known runner, if it needs no shell and no other program to do so.
fn direct_call(step: &str) -> Option<PackageTestCommand> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"'[^']*'|"[^"$`]*""#));
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)^([A-Za-z_]\w*)=(.*)$"));
    let unquoted = QUOTED.replace_all(step, "");
    if unquoted.contains(['$', '`', '|', ';', '&', '<', '>', '(', '~']) {
        return None;
    }
    let shell_globs = unquoted.split_whitespace().filter(|word| word.contains('*')).map(str::to_owned).collect();
    let mut words = shlex::split(step)?.into_iter();
    let mut call = NodeInvocation { shell_globs, ..NodeInvocation::default() };
    while let Some(word) = words.next() {
        let program = word.rsplit('/').next().unwrap_or_default();
        if let Some(variable) = VARIABLE.captures(&word) {
            call.variables.push((variable[1].to_owned(), variable[2].to_owned()));
        } else if word.starts_with("--experimental") || word.starts_with("--max-old") || word == "--expose-gc" {
            call.node_flags.push(word);
        } else if matches!(program, "node" | "tsx") && words.as_slice().iter().any(|word| word == "--test") {
            let loader = (program == "tsx").then(|| "--import=tsx".to_owned());
            let arguments = loader.into_iter().chain(words.filter(|word| word != "--test")).collect();
            return Some(PackageTestCommand::NodeTest(NodeInvocation { arguments, ..call }));
        } else if matches!(program, "mocha" | "_mocha" | "mocha.js") {
            return Some(PackageTestCommand::Mocha(NodeInvocation { arguments: words.collect(), ..call }));
        } else if program == "react-scripts" && words.as_slice().first().is_some_and(|word| word == "test") {
            let wrapper = Some(program.to_owned());
            return Some(PackageTestCommand::Jest(NodeInvocation { arguments: words.collect(), wrapper, ..call }));
        } else if matches!(program, "vitest" | "vitest.mjs") && call.shell_globs.is_empty() {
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
