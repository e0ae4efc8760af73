//! Takes shell scripts apart into their simple commands, as far as that is possible without running them.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{join, pattern};

/// A placeholder with a default: the shell's, tox's or Hatch's.
static WITH_DEFAULT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\$\{(?:\w+|@):-([^{}]*)\}|\{(?:posargs|args|env:\w+):([^{}]*)\}"));
/// An expression of a CI service, of Task or of just, which may hold spaces.
static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$?\{\{.*?\}\}"));
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([A-Za-z_]\w*)=(.*)$"));
/// The variables that tell Django its settings. Others that a whole file sets tend to describe a CI service.
const SETTINGS_VARIABLES: [&str; 2] = ["DJANGO_SETTINGS_MODULE", "DJANGO_CONFIGURATION"];
/// How the names of variables start that set up coverage, an installer or the environment, which polymut replaces.
const WRAPPER_VARIABLES: [&str; 8] = ["COV", "PIP_", "UV_", "PATH", "HOME", "TMP", "VIRTUAL_ENV", "PYTEST_ADDOPTS"];

/// Where, and with which variables, a declared command runs.
#[derive(Clone, Debug)]
pub struct PythonShellState {
    /// The folder, relative to the root. It is `None` if a variable names it, as in a loop over a workspace's members.
    pub folder: Option<String>,
    pub variables: Vec<(String, String)>,
    /// The other variables that are set on every path to the command. They count only for a test task.
    pub task_variables: Vec<(String, String)>,
}

impl PythonShellState {
    /// Returns the state in a folder, with no variables.
    pub fn in_folder(folder: &str) -> Self {
        Self { folder: Some(folder.to_owned()), variables: Vec::new(), task_variables: Vec::new() }
    }

    /// Changes the folder as `cd` does.
    pub fn enter(&mut self, folder: &str) {
        self.folder = self.folder.as_ref().filter(|_| is_literal(folder)).map(|present| join(present, folder));
    }

    /// Sets a variable for all later commands, if it tells Django its settings.
    pub fn export(&mut self, name: &str, value: &str) {
        let value = with_defaults(value);
        if SETTINGS_VARIABLES.contains(&name) && is_literal(&value) {
            self.variables.push((name.to_owned(), value.trim_matches(['"', '\'']).to_owned()));
        }
    }

    /// Sets a variable for the later commands of a test task, unless it is computed or concerns a wrapper that is dropped.
    pub fn export_to_task(&mut self, name: &str, value: &str) {
        let is_for_wrapper = WRAPPER_VARIABLES.iter().any(|start| name.starts_with(start));
        self.task_variables.retain(|(other, _)| other != name);
        if is_literal(value) && !is_for_wrapper && !SETTINGS_VARIABLES.contains(&name) {
            self.task_variables.push((name.to_owned(), value.to_owned()));
        }
    }

    /// Returns the words of each simple command in a script, with the state in which it runs.
    pub fn commands(&self, script: &str) -> Vec<(Self, Vec<String>)> {
        // The user's own value would win over a default.
        let has_default = |name: &str| script.contains(&format!("{{{name}:"));
        let script = with_defaults(&script.replace("\r\n", "\n").replace("\\\n", " "));
        let (mut state, mut outer, mut commands) = (self.clone(), Vec::new(), Vec::new());
        let with_line = |line| simple_commands(line).into_iter().map(move |words| (line, words));
        for (line, mut words) in script.lines().flat_map(with_line) {
            // An `export` that is indented, or follows another command, may depend on a condition.
            if line.starts_with("export ") && words.first().is_some_and(|word| word == "export") {
                let assignments = words.iter().filter_map(|word| word.split_once('='));
                assignments
                    .filter(|(name, _)| !has_default(name))
                    .for_each(|(name, value)| state.export_to_task(name, value));
            }
            let starts = words.iter().take_while(|word| ["do", "then", "else", "{"].contains(&word.as_str())).count();
            words.drain(..starts);
            if let Some(first) = words.first_mut().filter(|first| first.starts_with('(')) {
                outer.push(state.clone());
                first.remove(0);
            }
            let is_closing = |word: &&mut String| word.ends_with(')') && !word.contains('(');
            let closes = words.last_mut().filter(is_closing).and_then(String::pop).is_some();
            words.retain(|word| !word.is_empty());
            commands.extend(state.run(words));
            state = outer.pop_if(|_| closes).unwrap_or(state);
        }
        commands
    }

    /// Applies a command that changes the state. Returns any other, with the state in which it runs.
    fn run(&mut self, mut words: Vec<String>) -> Option<(Self, Vec<String>)> {
        let assignment = |word: &String| ASSIGNMENT.captures(word).map(|it| (it[1].to_owned(), it[2].to_owned()));
        match (words.first()?.as_str(), words.get(1)) {
            // A script that enters its own project's folder is already taken to start there.
            ("cd", Some(folder)) if folder.contains("dirname") || folder.contains("${0") => {}
            ("cd" | "pushd", Some(folder)) => self.enter(folder),
            ("export", _) => words.iter().filter_map(assignment).for_each(|(name, value)| self.export(&name, &value)),
            _ => {
                let mut own = self.clone();
                let prefix = words.iter().take_while(|word| *word == "env" || ASSIGNMENT.is_match(word)).count();
                own.variables
                    .extend(words.drain(..prefix).filter_map(|it| assignment(&it)).filter(|it| is_literal(&it.1)));
                return Some((own, words));
            }
        }
        None
    }
}

/// Returns whether a word holds no variable or placeholder.
pub fn is_literal(word: &str) -> bool {
    !word.contains(['$', '{', '`'])
}

fn with_defaults(text: &str) -> String {
    EXPRESSION.replace_all(&WITH_DEFAULT.replace_all(text, "$1$2"), "$$EXPRESSION").into_owned()
}

/// Splits a line at its operators, and leaves out redirections.
fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let mut commands = vec![Vec::new()];
    for word in shlex::split(line).unwrap_or_default() {
        let is_operator = ["&&", "||", "|", ">", ">>", "2>", "2>&1"].contains(&word.as_str());
        let last = commands.len() - 1;
        commands[last].extend((!is_operator).then(|| word.trim_end_matches(';').to_owned()));
        commands.extend((is_operator || word.ends_with(';')).then(Vec::new));
    }
    commands
}
