//! Chooses a project's test commands: what the repository declares for it, or else what its files suggest.

use std::collections::BTreeSet;

use super::command_line::{TEST_SCRIPTS, exists, recognise, tool_of_script};
use super::declarations::PythonDeclaration;
use super::options::PythonTestTool::{self, Django, Pytest, Unittest};
use super::test_command::PythonArgument::{self, Path, Text};
use super::test_command::PythonTestCommand;
use crate::adapter::FileListing;
use crate::model::{is_inside, join, name_of, parent, parent_folders, path_and_parents, relative_to};
use crate::python::project::conventions::{MANAGE_FILE, PythonConventions, TEST_MODULE};
use crate::python::project::file_scan::PythonFileScan;

/// What is known about a project's tests. All paths are relative to the root.
pub struct PythonTestFacts<'a> {
    pub listing: &'a FileListing,
    pub folder: &'a str,
    /// All of the project's Python files.
    pub files: &'a [&'a str],
    /// Those that are test code.
    pub tests: Vec<(&'a str, &'a PythonFileScan)>,
    /// The folders of the projects inside it.
    pub nested: &'a [String],
    pub packages: &'a BTreeSet<&'a str>,
    /// Whether it, or a folder above it, lists pytest among its dependencies.
    pub requires_pytest: bool,
}

/// Returns the commands that can run a project's tests, the best first. There is at least one.
pub fn test_commands(facts: &PythonTestFacts, declarations: &[PythonDeclaration]) -> Vec<PythonTestCommand> {
    let declared = facts.declared(declarations);
    let pytest = match (declared.clone().filter(|it| it.tool == Pytest), facts.outer_pytest()) {
        // Settings that name a member's tests outrank a command that only the member declares.
        (Some(own), Some((outer, true))) if own.origin.as_ref().is_some_and(|it| is_inside(it, facts.folder)) => outer,
        (Some(command), _) | (None, Some((command, _))) => command,
        (None, None) => PythonTestCommand::new(Pytest, facts.folder),
    };
    // A task that starts pytest after another tool has said which tests need it.
    if let Some(task) = declared.as_ref().filter(|it| it.tool != Pytest && it.starts(Pytest)) {
        return vec![task.clone()];
    }
    if facts.tests.iter().any(|(_, scan)| scan.imports_pytest) {
        return vec![pytest];
    }
    let prefers_pytest = declared.as_ref().map(|it| it.tool == Pytest);
    let other = declared.filter(|it| it.tool != Pytest).or_else(|| facts.django()).or_else(|| facts.unittest());
    match other {
        Some(other) if prefers_pytest.unwrap_or_else(|| facts.suggests_pytest(other.tool)) => vec![pytest, other],
        other => vec![other.unwrap_or(pytest)],
    }
}

impl PythonTestFacts<'_> {
    /// Returns what the first file to declare a command for the project says. A task's commands stay apart,
    /// and those of CI jobs are joined.
    fn declared(&self, declarations: &[PythonDeclaration]) -> Option<PythonTestCommand> {
        let has_default_settings = self.has_default_settings();
        let of_file = |declared: &[PythonDeclaration], is_test_task: bool| {
            let usable = declared.iter().filter(|it| it.is_test_task == is_test_task);
            let usable = usable.filter(|it| !(it.needs_services && has_default_settings));
            let command_of = |it: &PythonDeclaration| self.narrowed(recognise(it, self.folder, self.listing)?);
            let mut commands = usable.clone().filter(|it| !it.is_incomplete).filter_map(command_of);
            let mut joined = commands.next()?;
            if is_test_task {
                commands.for_each(|other| joined.append(other));
                // Whichever tests such a command names, the only ones that are new are those that the first leaves out.
                if joined.followed_by.is_empty()
                    && usable.filter(|it| it.is_incomplete).any(|it| command_of(it).is_some())
                {
                    joined.followed_by.extend(joined.for_excluded_tests());
                }
                return Some(joined);
            }
            let tool = joined.tool;
            let mut others = commands.filter(|other| other.tool == tool);
            (others.all(|other| joined.include(&other)) && self.runs_most_tests(&joined)).then_some(joined)
        };
        let files = || declarations.chunk_by(|one, other| one.file == other.file);
        [true, false].into_iter().find_map(|is_test_task| files().find_map(|file| of_file(file, is_test_task)))
    }

    /// Returns the part of a command that runs this project's tests, if it runs any.
    fn narrowed(&self, mut command: PythonTestCommand) -> Option<PythonTestCommand> {
        let is_own = |path: &str| is_inside(path, self.folder) && !self.nested.iter().any(|it| is_inside(path, it));
        let starts_above = command.folder != self.folder && is_inside(self.folder, &command.folder);
        if !(is_own(&command.folder) || starts_above && !self.has_own_environment()) {
            return None;
        }
        if command.tool != Pytest {
            let start = command.options.iter().filter(|(flag, _)| flag == "-s").filter_map(|(_, value)| value.as_ref());
            let named = command.program.iter().chain(start).chain(&command.targets).find_map(path_of);
            return is_own(named.unwrap_or(&command.folder)).then_some(command);
        }
        if command.targets.is_empty() {
            let outer = PythonConventions::of(self.listing, &command.folder);
            return if starts_above { self.started_in(command, &outer) } else { Some(command) };
        }
        let own_part = |target: &PythonArgument| match path_of(target)? {
            path if is_own(path) => Some(target.clone()),
            path => is_inside(self.folder, path).then(|| Path(self.folder.to_owned())),
        };
        command.targets = command.targets.iter().filter_map(own_part).collect();
        (!command.targets.is_empty()).then_some(command)
    }

    /// Returns whether a command, which may be one of several CI jobs, is the one for the project's usual tests.
    fn runs_most_tests(&self, command: &PythonTestCommand) -> bool {
        let picks_some = |(flag, value): &(String, Option<PythonArgument>)| {
            let excludes = matches!(value, Some(Text(expression)) if expression.starts_with("not "));
            ["-m", "-k", "-o", "--tag"].contains(&flag.as_str()) && !excludes
        };
        let start = command.options.iter().filter(|(flag, _)| flag == "-s").filter_map(|(_, value)| value.as_ref());
        let targets = Vec::from_iter(command.targets.iter().chain(start));
        let is_named = |file: &&str| {
            targets.iter().any(|target| match target {
                Path(path) => is_inside(file, path),
                Text(name) => file.contains(&name.replace('.', "/")),
            })
        };
        let tests = Vec::from_iter(self.tests.iter().filter(|(_, scan)| scan.has_tests).map(|(file, _)| *file));
        let named = tests.iter().copied().filter(is_named).count();
        !command.options.iter().any(picks_some) && (targets.is_empty() || 2 * named >= tests.len())
    }

    /// Returns the command of the nearest folder above whose pytest settings run the project's tests, and whether
    /// those settings name them. A project with settings or an environment of its own needs no others.
    fn outer_pytest(&self) -> Option<(PythonTestCommand, bool)> {
        let mut outer = parent_folders(self.folder).map(|it| (it, PythonConventions::of(self.listing, it)));
        let (folder, conventions) = outer.find(|(_, conventions)| conventions.file.is_some())?;
        let is_named = !conventions.test_paths.is_empty();
        let is_configured = PythonConventions::of(self.listing, self.folder).file.is_some();
        if self.has_own_environment() || is_configured && !is_named {
            return None;
        }
        Some((self.started_in(PythonTestCommand::new(Pytest, folder), &conventions)?, is_named))
    }

    /// Narrows pytest's search from a folder above the project, which has these settings, to the project.
    fn started_in(&self, mut command: PythonTestCommand, outer: &PythonConventions) -> Option<PythonTestCommand> {
        let paths = outer.test_paths_in(relative_to(self.folder, &command.folder));
        let paths = paths.iter().map(|path| join(&command.folder, path)).filter(|path| exists(self.listing, path));
        command.targets = paths.map(Path).collect();
        // pytest would otherwise take the settings that are nearest to the targets.
        let settings = outer.file.clone().filter(|_| !command.options.iter().any(|(flag, _)| flag == "-c"));
        command.options.extend(settings.map(|file| ("-c".to_owned(), Some(Path(file)))));
        (!command.targets.is_empty()).then_some(command)
    }

    fn has_own_environment(&self) -> bool {
        [".venv", "venv"].iter().any(|name| self.listing.root.join(self.folder).join(name).is_dir())
    }

    /// Returns whether the project's files show that it runs under pytest what this tool could run too.
    fn suggests_pytest(&self, other: PythonTestTool) -> bool {
        let around = || path_and_parents(self.folder);
        let has_conftest = self.files.iter().any(|file| name_of(file) == "conftest.py")
            || around().any(|folder| exists(self.listing, &join(folder, "conftest.py")));
        let settings = Vec::from_iter(around().map(|folder| PythonConventions::of(self.listing, folder)));
        if self.has_only_test_modules() {
            return settings.iter().any(|it| it.names_other_tests || !it.test_paths.is_empty());
        }
        has_conftest
            || match other {
                Django => settings.iter().any(|it| it.names_django_settings),
                _ => {
                    let has_plain_classes = self.tests.iter().any(|(_, scan)| scan.has_plain_test_classes);
                    self.requires_pytest || has_plain_classes || settings.iter().any(|it| it.file.is_some())
                }
            }
    }

    /// Returns the outermost `manage.py` that is not part of an example.
    fn manage_file(&self) -> Option<&str> {
        let is_example = |file: &&str| {
            let own = relative_to(file, self.folder);
            own.contains("example") || own.contains("demo") || PythonConventions::is_auxiliary(own, false)
        };
        let files = self.files.iter().copied().filter(|file| name_of(file) == MANAGE_FILE && !is_example(file));
        let is_djangos = |file: &&str| self.listing.read(file).is_some_and(|text| text.contains("django"));
        files.filter(is_djangos).min_by_key(|file| file.matches('/').count())
    }

    fn has_default_settings(&self) -> bool {
        let manage = self.manage_file().and_then(|file| self.listing.read(file));
        manage.is_some_and(|text| text.contains("DJANGO_SETTINGS_MODULE"))
            || PythonConventions::of(self.listing, self.folder).names_django_settings
    }

    /// Returns Django's command for a site, or for a reusable app with a script or settings for its tests.
    fn django(&self) -> Option<PythonTestCommand> {
        if self.tests.iter().any(|(_, scan)| scan.has_test_functions) && !self.has_cases() {
            return None;
        }
        let mut command = PythonTestCommand::new(Django, self.folder);
        let script = TEST_SCRIPTS
            .iter()
            .map(|name| join(self.folder, name))
            .find(|script| self.listing.read(script).is_some_and(|text| tool_of_script(&text) == Some(Django)));
        if let Some(manage) = self.manage_file() {
            // Django searches the folder in which it starts.
            let holds_tests = self.tests.iter().all(|(file, _)| is_inside(file, parent(manage)));
            command.folder = if holds_tests { parent(manage) } else { self.folder }.to_owned();
            command.program = vec![Path(manage.to_owned()), Text("test".to_owned())];
        } else if let Some(script) = script {
            command.program = vec![Path(script)];
        } else {
            let is_settings = |module: &&str| {
                let file = join(self.folder, &format!("{}.py", module.replace('.', "/")));
                self.listing.read(&file).is_some_and(|text| text.contains("INSTALLED_APPS"))
            };
            let module = ["tests.settings", "tests.test_settings", "test_settings"].into_iter().find(is_settings)?;
            command.options.push(("--settings".to_owned(), Some(Text(module.to_owned()))));
        }
        Some(command)
    }

    /// Returns whether pytest would find none of the tests by itself.
    fn has_only_test_modules(&self) -> bool {
        let mut files = self.tests.iter().filter(|(_, scan)| scan.has_tests).peekable();
        files.peek().is_some() && files.all(|(file, _)| name_of(file) == TEST_MODULE)
    }

    fn has_cases(&self) -> bool {
        self.tests.iter().any(|(_, scan)| scan.has_test_cases)
    }

    /// Returns the command with which unittest finds every test, if there is one.
    fn unittest(&self) -> Option<PythonTestCommand> {
        if !self.has_cases() || self.tests.iter().any(|(_, scan)| scan.has_test_functions) {
            return None;
        }
        let with_tests = self.tests.iter().filter(|(file, scan)| scan.has_tests && name_of(file).contains("test"));
        let mut files = Vec::from_iter(with_tests.map(|(file, _)| *file));
        if !self.has_only_test_modules() {
            files.retain(|file| name_of(file) != TEST_MODULE);
        }
        // unittest searches only packages below the folder in which it starts.
        let start_of = |file: &&'_ str| {
            parent_folders(file).find(|it| *it == self.folder || !self.packages.contains(it)).map(str::to_owned)
        };
        let starts: BTreeSet<String> = files.iter().filter_map(start_of).collect();
        let [start] = &Vec::from_iter(starts)[..] else { return None };
        let mut command = PythonTestCommand::new(Unittest, self.folder);
        if start != self.folder {
            command.options.push(("-s".to_owned(), Some(Path(start.clone()))));
        }
        if files.iter().any(|file| file.ends_with("_test.py") && !name_of(file).starts_with("test")) {
            let has_both = files.iter().any(|file| name_of(file).starts_with("test"));
            let pattern = if has_both { "*test*.py" } else { "*_test.py" };
            command.options.push(("-p".to_owned(), Some(Text(pattern.to_owned()))));
        }
        Some(command)
    }
}

fn path_of(argument: &PythonArgument) -> Option<&str> {
    if let Path(path) = argument { Some(path) } else { None }
}
