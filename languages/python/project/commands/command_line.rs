//! Recognises a declared command that starts a test framework, and keeps what decides which tests run and how.

use std::collections::{BTreeSet, HashMap};

use globset::GlobBuilder;

use super::declarations::PythonDeclaration;
use super::options::{PythonOptionRole, PythonTestTool};
use super::own_options::own_options;
use super::shell::is_literal;
use super::test_command::{PythonArgument, PythonTestCommand};
use crate::adapter::FileListing;
use crate::model::{is_inside, join, name_of, path_and_parents};
use crate::python::project::conventions::PythonConventions;

/// After one of these words, a framework's name is an operand and starts nothing.
const OTHER_VERBS: [&str; 9] = ["install", "uninstall", "add", "echo", "printf", "show", "which", "sync", "-v"];
/// With one of these options, a framework does something other than test.
const OTHER_PURPOSES: [&str; 7] =
    ["--version", "--help", "--collect-only", "--co", "--benchmark-only", "--benchmark-json", "--codspeed"];
/// The usual names of a script that sets Django or unittest up and runs the tests.
pub const TEST_SCRIPTS: [&str; 2] = ["runtests.py", "run_tests.py"];

/// Returns the test command that a declaration starts. `default_folder` stands for a folder that a variable names.
pub fn recognise(
    declared: &PythonDeclaration,
    default_folder: &str,
    listing: &FileListing,
) -> Option<PythonTestCommand> {
    let mut state = declared.state.clone();
    let words = &declared.words[..];
    let (place, tool, is_script) = (0..words.len()).find_map(|place| {
        let (tool, is_script) = tool_at(words, place)?;
        Some((place, tool, is_script))
    })?;
    let before = &words[..place];
    if before.iter().any(|word| OTHER_VERBS.contains(&word.as_str())) {
        return None;
    }
    before.windows(2).filter(|pair| pair[0] == "--directory").for_each(|pair| state.enter(&pair[1]));
    let folder = state.folder.as_deref().unwrap_or(default_folder);
    let mut command = PythonTestCommand::new(tool, folder);
    command.origin = Some(declared.file.clone());
    command.variables = if declared.is_test_task { state.task_variables } else { Vec::new() };
    command.variables.extend(state.variables);
    let mut rest = &words[place + 1..];
    if tool == PythonTestTool::Django {
        rest = &rest[1..];
    }
    if is_script {
        let script = join(folder, &words[place]);
        let text = listing.read(&script)?;
        command.program.push(PythonArgument::Path(script));
        if tool == PythonTestTool::Django {
            command.program.push(PythonArgument::Text("test".to_owned()));
        } else {
            // Only the script knows what its arguments mean.
            command.tool = tool_of_script(&text)?;
            command.program.extend(rest.iter().filter(|word| is_literal(word)).cloned().map(PythonArgument::Text));
            return Some(command);
        }
    }
    let argument = |word: &str| match join(folder, word) {
        path if exists(listing, &path) => PythonArgument::Path(path),
        _ => PythonArgument::Text(word.to_owned()),
    };
    let (mut options, mut operands) = tool.split(rest);
    if options.iter().any(|(flag, _)| OTHER_PURPOSES.contains(flag)) {
        return None;
    }
    if tool == PythonTestTool::Unittest && operands.first() == Some(&"discover") {
        options.extend(["-s", "-p", "-t"].into_iter().zip(operands.drain(..).skip(1).map(Some)));
    }
    // A CI job may turn tests on that only run there.
    let keeps_own = tool == PythonTestTool::Pytest && declared.is_test_task && !options.is_empty();
    let own = if keeps_own { own_options(listing, folder) } else { HashMap::new() };
    let names_tests = !operands.is_empty();
    for (flag, mut value) in options {
        let (mut role, mut has_value) = tool.option(flag);
        if let Some(&takes_value) = own.get(flag) {
            (role, has_value) = (PythonOptionRole::SetsUp, takes_value);
            operands.extend(value.take_if(|_| !takes_value));
        } else if role == PythonOptionRole::Other && names_tests && !["--cov", "--confcutdir"].contains(&flag) {
            // An unknown option may have no value, and then the word after it is one more target.
            let is_apart = |word: &&str| rest.windows(2).any(|pair| pair[0] == flag && pair[1] == *word);
            operands.extend(value.filter(is_apart).filter(|word| holds_tests(listing, &join(folder, word))));
        }
        if role != PythonOptionRole::Other && value.map_or(!has_value, is_literal) {
            let is_path = ["-s", "-t", "-c", "--ignore", "--rootdir", "--pythonpath"].contains(&flag);
            let value = value.map(|it| if is_path { argument(it) } else { PythonArgument::Text(it.to_owned()) });
            command.options.push((flag.to_owned(), value));
        }
    }
    let is_target = |target: &PythonArgument| match target {
        PythonArgument::Path(_) => true,
        PythonArgument::Text(name) => {
            tool != PythonTestTool::Pytest && name.chars().all(|it| it.is_alphanumeric() || "._".contains(it))
        }
    };
    let targets_of = |word: &str| match word.split_once("::") {
        _ if !is_literal(word) => Vec::new(),
        _ if word.contains('*') => matching_paths(listing, &join(folder, word)),
        Some((file, _)) if exists(listing, &join(folder, file)) => vec![PythonArgument::Path(join(folder, word))],
        _ => vec![argument(word)],
    };
    command.targets = operands.into_iter().flat_map(targets_of).filter(is_target).collect();
    Some(command)
}

/// Returns the files and folders that a shell would put in the place of a glob.
fn matching_paths(listing: &FileListing, glob: &str) -> Vec<PythonArgument> {
    let Ok(glob) = GlobBuilder::new(glob).literal_separator(true).build() else { return Vec::new() };
    let matcher = glob.compile_matcher();
    let paths = listing.files.iter().filter_map(|file| path_and_parents(file).find(|path| matcher.is_match(path)));
    BTreeSet::from_iter(paths).into_iter().map(|path| PythonArgument::Path(path.to_owned())).collect()
}

/// Returns whether a path is a file with the name of a test, or a folder that has one.
fn holds_tests(listing: &FileListing, path: &str) -> bool {
    let conventions = PythonConventions::default();
    listing.files.iter().any(|file| is_inside(file, path) && conventions.is_test(file))
}

/// Returns the tool that the word at this place starts, and whether that word is a script.
fn tool_at(words: &[String], place: usize) -> Option<(PythonTestTool, bool)> {
    let previous = place.checked_sub(1).map_or("", |place| words[place].as_str());
    let runs_tests = words.get(place + 1).is_some_and(|next| next == "test");
    match name_of(&words[place]) {
        _ if ["--with", "--group", "--extra", "-e", "-s"].contains(&previous) => None,
        "pytest" | "py.test" => Some((PythonTestTool::Pytest, false)),
        "unittest" if previous == "-m" => Some((PythonTestTool::Unittest, false)),
        "django" | "django-admin" | "django-admin.py" if runs_tests => Some((PythonTestTool::Django, false)),
        "manage.py" if runs_tests => Some((PythonTestTool::Django, true)),
        name => TEST_SCRIPTS.contains(&name).then_some((PythonTestTool::Unittest, true)),
    }
}

/// Returns the framework that a test script starts, unless that is pytest, which needs no script.
pub fn tool_of_script(text: &str) -> Option<PythonTestTool> {
    let tools = [("django", PythonTestTool::Django), ("unittest", PythonTestTool::Unittest)];
    tools.into_iter().find(|(name, _)| text.contains(name) && !text.contains("pytest")).map(|(_, tool)| tool)
}

/// Returns whether the listing has a file or a folder at this path.
pub fn exists(listing: &FileListing, path: &str) -> bool {
    let has =
        |start: &str| listing.files.get(listing.files.partition_point(|file| **file < *start)).map(String::as_str);
    let folder = format!("{path}/");
    path == "." || has(path) == Some(path) || has(&folder).is_some_and(|file| file.starts_with(&folder))
}
