//! Lists the steps that a package's script takes, with the package's other scripts that it calls written out.

use std::sync::LazyLock;

use regex::Regex;

use super::package_json::NpmPackage;
use super::script_calls::{ScriptCall, TaskKind};
use super::shell_line::{self, needs_shell, unquoted};
use super::step_kinds;
use super::wrappers::{self, program_name};
use crate::model::{join, pattern};

/// How deeply calls of other scripts are expanded. Scripts may call each other in a cycle.
const MAX_NESTED_CALLS: usize = 6;
/// The options of concurrently whose value may be a word of its own.
const CONCURRENTLY_OPTIONS: &[&str] =
    &["-c", "-m", "-n", "-p", "-s", "--names", "--prefix", "--prefix-colors", "--success"];

/// One command of a script, with no `&&` in it unless its parts need one shell.
pub(super) struct ScriptStep {
    /// The folder in which it starts, relative to the root.
    pub folder: String,
    pub line: String,
    /// What it runs in other packages, with the text of the wrappers that apply there too.
    pub call: Option<(ScriptCall, String)>,
}

/// What a script inherits from the step that calls it.
#[derive(Clone, Copy, Default)]
pub(super) struct ScriptCaller<'a> {
    /// The text of the step's wrappers, such as `cross-env TZ=UTC `.
    pub wrappers: &'a str,
    /// The text that is added to the script's line.
    pub arguments: &'a str,
    depth: usize,
}

impl<'a> ScriptCaller<'a> {
    /// Describes a call from another package.
    pub fn new(wrappers: &'a str, arguments: &'a str) -> Self {
        Self { wrappers, arguments, depth: 0 }
    }
}

/// Returns the steps of a script and of its `pre` and `post` scripts, without those that only check the code.
pub(super) fn of_script(package: &NpmPackage, name: &str, caller: ScriptCaller) -> Vec<ScriptStep> {
    let part = |name: &str, arguments| {
        let line = package.scripts.get(name);
        line.map(|line| of_line(package, &package.folder, line, ScriptCaller { arguments, ..caller }))
            .unwrap_or_default()
    };
    let runs_tests = |step: &ScriptStep| step_kinds::runs_tests(&step.line);
    let mut steps = part(&format!("pre{name}"), "");
    steps.extend(part(name, caller.arguments));
    // After tests, such a script usually cleans up or uploads coverage.
    let has_tests = name == "test" || steps.iter().any(runs_tests);
    steps.extend(part(&format!("post{name}"), "").into_iter().filter(|step| !has_tests || runs_tests(step)));
    steps.retain(|step| !step_kinds::is_check_task(name) || runs_tests(step));
    steps
}

/// Returns the steps of a shell line that starts in `folder`, without those that only check the code.
pub(super) fn of_line(package: &NpmPackage, folder: &str, line: &str, caller: ScriptCaller) -> Vec<ScriptStep> {
    static PROGRAM_PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\(yarn bin ([\w-]+)\)"));
    let line = format!("{} {}", PROGRAM_PATH.replace_all(line, "node_modules/.bin/$1"), caller.arguments);
    let (parts, mut steps) = (shell_line::steps(&line), Vec::new());
    let (mut folder, mut wrappers) = (folder.to_owned(), caller.wrappers.to_owned());
    for (index, part) in parts.iter().enumerate() {
        match shell_line::words(part)[..] {
            ["cd", to] if !needs_shell(to) && !to.starts_with(['/', '-']) => folder = join(&folder, &unquoted(to)),
            ["export", ref set @ ..] if set.iter().all(|word| wrappers::assignment(word).is_some()) => {
                wrappers = format!("{wrappers}{} ", set.join(" "));
            }
            // The later parts need the shell that this one has changed.
            ["cd" | "export" | "set" | "source" | ".", ..] => {
                steps.push(ScriptStep { folder, line: wrappers + &parts[index..].join(" && "), call: None });
                break;
            }
            [group] if let Some(inner) = group.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) => {
                steps.extend(of_line(
                    package,
                    &folder,
                    inner,
                    ScriptCaller { wrappers: &wrappers, arguments: "", ..caller },
                ));
            }
            _ => steps.extend(of_command(package, &folder, format!("{wrappers}{part}"), caller.depth)),
        }
    }
    steps
}

/// Returns the steps of one command: the command itself, or those of the package's scripts that it runs.
fn of_command(package: &NpmPackage, folder: &str, line: String, depth: usize) -> Vec<ScriptStep> {
    let words = shell_line::words(&line);
    let (before, command) = words.split_at(wrappers::read(&words).length);
    let wrappers: String = before.iter().map(|word| format!("{word} ")).collect();
    let caller = ScriptCaller { wrappers: &wrappers, arguments: "", depth: depth + 1 };
    let step = |call| vec![ScriptStep { folder: folder.to_owned(), line: line.clone(), call }];
    if step_kinds::only_checks(&line) {
        return Vec::new();
    } else if depth == MAX_NESTED_CALLS {
        return step(None);
    } else if let Some(lines) = lines_run_by(command, package) {
        return lines.iter().flat_map(|line| of_line(package, folder, line, caller)).collect();
    }
    match ScriptCall::parse(command) {
        None => step(None),
        Some(call) if call.filters.is_some() || call.folder.is_some() || folder != package.folder => {
            step(Some((call, wrappers.clone())))
        }
        Some(call) if call.kind != TaskKind::Program && package.scripts.contains_key(&call.tasks[0]) => {
            of_script(package, &call.tasks[0], ScriptCaller { arguments: &call.arguments, ..caller })
        }
        Some(_) if command.contains(&"--if-present") => Vec::new(),
        Some(call) if call.kind == TaskKind::Script => step(None),
        Some(call) => of_line(package, folder, &call.tasks[0], ScriptCaller { arguments: &call.arguments, ..caller }),
    }
}

/// Returns the lines of a command that runs several: npm-run-all, concurrently, or pnpm with a pattern.
fn lines_run_by(command: &[&str], package: &NpmPackage) -> Option<Vec<String>> {
    let matching = |pattern: &str, arguments: &str| {
        let pattern = Regex::new(pattern).ok()?;
        let names = package.scripts.keys().filter(|name| *name != "test" && pattern.is_match(name));
        Some(Vec::from_iter(names.map(|name| format!("npm run {name} -- {arguments}")))).filter(|it| !it.is_empty())
    };
    let of_glob = |task: &str, star: &str| {
        let (glob, arguments) = task.split_once(' ').unwrap_or((task, ""));
        let pattern = format!("^{}$", regex::escape(glob).replace(r"\*\*", ".*").replace(r"\*", star));
        matching(&pattern, arguments.trim_start_matches("-- "))
    };
    let (tool, words) = command.split_first()?;
    static KILLS_OTHERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(-[a-z]*k[a-z]*|--kill-others)$"));
    // With these, one command is a server that runs until another has ended.
    let ends_others = match program_name(tool) {
        "concurrently" => words.iter().any(|word| KILLS_OTHERS.is_match(word)),
        "run-p" | "npm-run-all" | "npm-run-all2" => words.iter().any(|word| matches!(*word, "-r" | "--race")),
        _ => false,
    };
    if ends_others {
        return None;
    }
    let mut operands = Vec::new();
    for (index, word) in words.iter().enumerate().filter(|(_, word)| !word.starts_with('-')) {
        let is_value = |option: &str| match program_name(tool) {
            "concurrently" => CONCURRENTLY_OPTIONS.contains(&option),
            _ => option == "--max-parallel",
        };
        operands.extend((index == 0 || !is_value(words[index - 1])).then(|| unquoted(word)));
    }
    let of_concurrent = |line: &String| match line.split_once(':') {
        Some(("npm" | "pnpm" | "yarn" | "bun", task)) => of_glob(task, ".*"),
        _ => Some(vec![line.clone()]),
    };
    let lines: Option<Vec<Vec<String>>> = match program_name(tool) {
        "run-s" | "run-p" | "npm-run-all" | "npm-run-all2" => operands.iter().map(|it| of_glob(it, "[^:]*")).collect(),
        "concurrently" => operands.iter().map(of_concurrent).collect(),
        "pnpm" if ScriptCall::parse(command)?.filters.is_none() => {
            Some(vec![matching(operands.last()?.strip_prefix('/')?.strip_suffix('/')?, "")?])
        }
        _ => None,
    };
    lines.map(|lines| lines.concat())
}
