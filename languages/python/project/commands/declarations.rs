//! Reads the commands that task files, tox, scripts and CI workflows declare.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::shell::PythonShellState;
use super::test_command::path_from;
use crate::adapter::FileListing;
use crate::model::{join, name_of, parent, pattern};
use crate::python::project::conventions::ini_section;

/// The names of the tasks that run a project's usual tests.
const TEST_TASKS: [&str; 5] = ["test", "tests", "pytest", "runtests", "env_run_base"];
/// The keys below which TOML, JSON and YAML files hold commands, and those which never hold one.
const COMMAND_KEYS: [&str; 9] = ["run", "script", "scripts", "command", "commands", "cmd", "cmds", "tasks", "sequence"];
const PROSE_KEYS: [&str; 8] = ["name", "description", "desc", "help", "deps", "dependencies", "if", "with"];
const FOLDER_KEYS: [&str; 6] = ["working-directory", "working_directory", "working_dir", "dir", "cwd", "change_dir"];
const VARIABLE_KEYS: [&str; 5] = ["env", "environment", "variables", "set_env", "env-vars"];
/// How deep the variables of a Makefile may refer to each other.
const EXPANSIONS: usize = 4;

static MAKE_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(export[ \t]+)?([\w-]+)[ \t]*[:?]*=[ \t]*(.*)$"));
static MAKE_REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$[({]([\w-]+)[)}]|\{\{ *(\w+) *\}\}"));
/// A rule of make or just: its first name, its prerequisites, and its recipe.
static MAKE_RULE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^@?([\w-]+)[^:\n]*:([^=\n][^\n]*)?\n((?:(?:[ \t#][^\n]*)?\n)*)"));
static TOX_FACTORS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:[\w!,{}.-]+:[ \t]+)?-?[ \t]*"));
static TOX_VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*\w+\s*="));
/// The start of a function, or a list of strings and what follows it, in Python or JavaScript.
static SCRIPT_PART: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\b(?:def|function) +(\w+)|((?:(?:"[^"\n]*"|'[^'\n]*')\s*,\s*)*(?:"[^"\n]*"|'[^'\n]*'))(\s*\+)?"#)
});
static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#""([^"\n]*)"|'([^'\n]*)'"#));

/// One simple command in a file that declares how things are run.
#[derive(Clone, Debug)]
pub struct PythonDeclaration {
    /// The file, relative to the root.
    pub file: String,
    pub state: PythonShellState,
    pub words: Vec<String>,
    /// Whether it belongs to a task that is named as the project's tests. Any other may run only a special part of them.
    pub is_test_task: bool,
    /// Whether it belongs to a CI job that starts servers, which this machine may not have.
    pub needs_services: bool,
    /// Whether a program adds more words to it, which may name the tests.
    pub is_incomplete: bool,
}

/// Returns the commands that the files of these folders declare. Those of outer folders come first, and within a folder
/// those of task files come before those of CI.
pub fn declarations(listing: &FileListing, folders: &HashSet<&str>) -> Vec<PythonDeclaration> {
    let kinds = listing.files.iter().filter_map(|file| Some((kind_of(file)?, file)));
    let mut files = Vec::from_iter(kinds.filter(|((folder, _), _)| folders.contains(folder)));
    files.sort_by_key(|((folder, kind), _)| (*folder != ".", folder.matches('/').count(), *kind));
    let mut found = Vec::new();
    for ((folder, kind), file) in files {
        let text = listing.read(file).unwrap_or_default().replace("\r\n", "\n") + "\n";
        let state = PythonShellState::in_folder(folder);
        let is_test_task = matches!(kind, DeclaringFile::Make | DeclaringFile::Tox | DeclaringFile::Shell);
        let (file, words, needs_services, is_incomplete) = (file.clone(), Vec::new(), false, false);
        let start = PythonDeclaration { file: file.clone(), state, words, is_test_task, needs_services, is_incomplete };
        found.extend(match kind {
            DeclaringFile::Make => start.in_makefile(&text),
            DeclaringFile::Tox => start.in_tox_settings(&text, folder),
            DeclaringFile::Program => start.in_program(&text),
            DeclaringFile::Shell => start.in_script(&text),
            DeclaringFile::Tasks | DeclaringFile::Workflow => {
                start.in_document(&document(&file, &text), "", false, kind == DeclaringFile::Tasks)
            }
        });
    }
    found
}

/// The kinds of file that declare commands, from the most to the least telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum DeclaringFile {
    Make,
    Tasks,
    Shell,
    Tox,
    Program,
    Workflow,
}

/// Returns the folder in which a file's commands start, and its kind.
fn kind_of(file: &str) -> Option<(&str, DeclaringFile)> {
    let (folder, name) = (parent(file), name_of(file));
    let is_yaml = name.ends_with(".yml") || name.ends_with(".yaml");
    Some(match name {
        "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" | ".justfile" => {
            (folder, DeclaringFile::Make)
        }
        "pyproject.toml" | "hatch.toml" | "tox.toml" | "pixi.toml" | "mise.toml" | "Pipfile" | "package.json"
        | "Taskfile.yml" | "Taskfile.yaml" => (folder, DeclaringFile::Tasks),
        "tox.ini" | "setup.cfg" => (folder, DeclaringFile::Tox),
        "noxfile.py" | "tasks.py" | "gulpfile.js" => (folder, DeclaringFile::Program),
        "test" | "test.sh" | "tests.sh" | "runtests.sh" | "run_tests.sh" | "run-tests.sh" => {
            let is_aside = ["scripts", "script", "bin"].contains(&name_of(folder));
            (if is_aside { parent(folder) } else { folder }, DeclaringFile::Shell)
        }
        ".gitlab-ci.yml" | ".travis.yml" | "azure-pipelines.yml" | "bitbucket-pipelines.yml" => {
            (folder, DeclaringFile::Workflow)
        }
        _ if is_yaml && name_of(folder) == ".circleci" => (parent(folder), DeclaringFile::Workflow),
        _ if is_yaml && folder.ends_with("/workflows") => (parent(parent(folder)), DeclaringFile::Workflow),
        _ => return None,
    })
}

/// Parses a TOML, JSON or YAML file. One that cannot be parsed declares nothing.
fn document(file: &str, text: &str) -> Value {
    let parsed = match file.rsplit('.').next() {
        Some("json") => serde_json::from_str(text).ok(),
        Some("yml" | "yaml") => serde_yaml_ng::from_str(text).ok(),
        _ => toml::from_str(text).ok(),
    };
    parsed.unwrap_or_default()
}

impl PythonDeclaration {
    fn in_script(&self, script: &str) -> Vec<Self> {
        self.state.commands(script).into_iter().map(|(state, words)| Self { state, words, ..self.clone() }).collect()
    }

    /// Reads the rule for the tests, and the rules that it depends on.
    fn in_makefile(mut self, text: &str) -> Vec<Self> {
        let text = text.replace("\\\n", " ");
        let assignments = Vec::from_iter(MAKE_VARIABLE.captures_iter(&text));
        let values: HashMap<_, _> = assignments.iter().map(|it| (&it[2], it[3].trim().trim_matches('"'))).collect();
        let value_of = |reference: &Captures| {
            let name = reference.get(1).or(reference.get(2)).map_or("", |name| name.as_str());
            values.get(name).copied().unwrap_or(&reference[0]).to_owned()
        };
        let expanded = |line: &str| {
            (0..EXPANSIONS).fold(line.to_owned(), |line, _| MAKE_REFERENCE.replace_all(&line, value_of).into_owned())
        };
        assignments.iter().filter(|it| it.get(1).is_some()).for_each(|it| self.state.export(&it[2], &expanded(&it[3])));

        let rules = Vec::from_iter(MAKE_RULE.captures_iter(&text));
        let tests = Vec::from_iter(rules.iter().filter(|rule| TEST_TASKS.contains(&&rule[1])));
        let prerequisites =
            Vec::from_iter(tests.iter().filter_map(|rule| rule.get(2)).flat_map(|it| it.as_str().split(' ')));
        let needed = rules.iter().filter(|rule| prerequisites.contains(&&rule[1]));
        let lines = tests.iter().copied().chain(needed).flat_map(|rule| rule[3].lines());
        lines.flat_map(|line| self.in_script(&expanded(line.trim_start().trim_start_matches(['@', '-'])))).collect()
    }

    fn in_tox_settings(mut self, text: &str, folder: &str) -> Vec<Self> {
        let settings = ini_section(text, &["testenv"]).unwrap_or_default();
        let setting = |names: &[&str]| names.iter().find_map(|name| settings.get(*name)).map_or("", |it| it.trim());
        let from_file = |value: &str, start: &str| {
            let top = path_from(start, folder);
            TOX_FACTORS.replace_all(value, "").replace("{toxinidir}", &top).replace("{tox_root}", &top)
        };
        // A folder that only tox has, such as its temporary one, serves to hide the sources.
        let start = from_file(setting(&["changedir", "change_dir"]), folder);
        let start = join(folder, if start.contains('{') { "." } else { &start });
        self.state.folder = Some(start.clone());
        for (name, value) in
            from_file(setting(&["setenv", "set_env"]), &start).lines().filter_map(|it| it.split_once('='))
        {
            self.state.export(name.trim(), value.trim());
        }
        // A line with a factor applies only to some environments.
        for line in setting(&["setenv", "set_env"]).lines().filter(|line| TOX_VARIABLE.is_match(line)) {
            if let Some((name, value)) = from_file(line, &start).split_once('=') {
                self.state.export_to_task(name.trim(), value.trim());
            }
        }
        self.in_script(&from_file(&setting(&["commands"]).replace("\\\n", " "), &start))
    }

    /// Reads the commands that a Python or JavaScript program has as strings, or as lists of them.
    fn in_program(mut self, text: &str) -> Vec<Self> {
        let mut found = Vec::new();
        for part in SCRIPT_PART.captures_iter(text) {
            if let Some(function) = part.get(1) {
                self.is_test_task = TEST_TASKS.contains(&function.as_str());
                continue;
            }
            let strings = STRING.captures_iter(&part[2]).map(|it| it.extract::<1>().1[0].to_owned());
            match &Vec::from_iter(strings)[..] {
                [line] if part.get(3).is_some() => {
                    found.extend(Self { is_incomplete: true, ..self.clone() }.in_script(line));
                }
                _ if part.get(3).is_some() => {}
                [line] if line.contains(' ') => found.extend(self.in_script(line)),
                // A single word is as likely a package to install.
                [_] if !text[..part.get_match().start()].trim_end().ends_with("run(") => {}
                _ if text[..part.get_match().start()].trim_end().ends_with("install(") => {}
                words => found.push(Self { words: words.to_vec(), ..self.clone() }),
            }
        }
        found
    }

    /// Reads the commands in a value of a document, which stands under `key`.
    fn in_document(mut self, value: &Value, key: &str, holds_commands: bool, has_tasks: bool) -> Vec<Self> {
        let holds_commands = holds_commands || COMMAND_KEYS.contains(&key);
        self.is_test_task |= has_tasks && TEST_TASKS.contains(&key);
        match value {
            Value::String(script) if holds_commands => self.in_script(script),
            Value::Array(parts) => {
                let strings = Vec::from_iter(parts.iter().filter_map(Value::as_str).filter(|_| holds_commands));
                // An array in an array has the words of one command, as has one under `cmd`.
                if key == "cmd" {
                    return vec![Self { words: strings.into_iter().map(str::to_owned).collect(), ..self }];
                }
                let inner = |part: &Value| {
                    self.clone().in_document(part, if part.is_array() { "cmd" } else { "" }, holds_commands, has_tasks)
                };
                let others = parts.iter().filter(|part| !part.is_string()).flat_map(inner);
                self.in_script(&strings.join("\n")).into_iter().chain(others).collect()
            }
            Value::Object(entries) => {
                let defaults = value.pointer("/defaults/run/working-directory");
                if let Some(folder) = FOLDER_KEYS.iter().find_map(|key| entries.get(*key)).or(defaults) {
                    // It replaces an outer one.
                    self.state.folder = kind_of(&self.file).map(|(top, _)| top.to_owned());
                    self.state.enter(folder.as_str().filter(|it| !it.starts_with(['~', '/'])).unwrap_or("."));
                }
                for (name, value) in VARIABLE_KEYS.iter().filter_map(|key| entries.get(*key)?.as_object()).flatten() {
                    self.state.export(name, value.as_str().unwrap_or("$"));
                    self.state.export_to_task(name, value.as_str().unwrap_or("$"));
                }
                self.needs_services |= entries.contains_key("services");
                let inner = entries.iter().filter(|(key, _)| !PROSE_KEYS.contains(&key.as_str()));
                inner.flat_map(|(key, value)| self.clone().in_document(value, key, holds_commands, has_tasks)).collect()
            }
            _ => Vec::new(),
        }
    }
}
