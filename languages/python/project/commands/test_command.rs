//! A command that runs a project's tests, in a form that can start in another folder and take the user's `args`.

use super::options::{PythonOptionRole, PythonTestTool};
use crate::model::{Project, is_inside, path_and_parents, relative_to};

/// The one option that every tool takes.
const DESELECT: &str = "--deselect=";

/// One argument of a test command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PythonArgument {
    Text(String),
    /// A file or a folder, relative to the root.
    Path(String),
}

/// A test command, without the interpreter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PythonTestCommand {
    pub tool: PythonTestTool,
    /// The folder in which it starts, relative to the root.
    pub folder: String,
    /// The module or script that the interpreter runs, and any subcommand. It is empty for the tool's own module.
    pub program: Vec<PythonArgument>,
    /// Each option, with its value if it has one.
    pub options: Vec<(String, Option<PythonArgument>)>,
    /// The tests to run. With none, the tool searches for them.
    pub targets: Vec<PythonArgument>,
    pub variables: Vec<(String, String)>,
    /// The file that declares the command, unless it follows from conventions.
    pub origin: Option<String>,
    /// The commands that the same task runs afterwards, each in a process of its own.
    pub followed_by: Vec<Self>,
    /// Whether the project's `args` are meant for its tool. If not, it gets only those that leave a test out.
    takes_args: bool,
}

impl PythonTestCommand {
    /// Returns the tool's usual command in a folder.
    pub fn new(tool: PythonTestTool, folder: &str) -> Self {
        let (program, options, targets, variables, followed_by) = Default::default();
        Self {
            tool,
            folder: folder.to_owned(),
            program,
            options,
            targets,
            variables,
            origin: None,
            followed_by,
            takes_args: true,
        }
    }

    /// Returns the command itself for 0, and otherwise one of those that follow it.
    pub fn part(self, number: usize) -> Self {
        number.checked_sub(1).and_then(|place| self.followed_by.get(place).cloned()).unwrap_or(self)
    }

    /// Returns whether it, or a command that follows it, starts a tool.
    pub fn starts(&self, tool: PythonTestTool) -> bool {
        self.followed_by.iter().chain([self]).any(|command| command.tool == tool)
    }

    /// Gives the project's `args` to one tool of a task: pytest if only that has them, and otherwise the first.
    fn assign_args(mut self, args: &[String]) -> Self {
        let specific = Vec::from_iter(args.iter().filter(|it| !it.starts_with(DESELECT)).cloned());
        let tool = if self.starts(PythonTestTool::Pytest) && self.tool.are_pytest_arguments(&specific) {
            PythonTestTool::Pytest
        } else {
            self.tool
        };
        self.takes_args = self.tool == tool;
        self.followed_by.iter_mut().for_each(|command| command.takes_args = command.tool == tool);
        self
    }

    /// Returns the folder in which the tests start, relative to the root.
    pub fn start_folder<'a>(&'a self, project: &'a Project) -> &'a str {
        project.settings.working_directory_or(&self.folder)
    }

    /// Returns the arguments for the framework's guest. Tests that the project's `args` name replace the targets.
    /// The `ignored` paths are relative to the root.
    pub fn arguments(&self, project: &Project, ignored: &[String]) -> Vec<String> {
        let start = self.start_folder(project);
        let own = Vec::from_iter(
            project.settings.args.iter().filter(|it| self.takes_args || it.starts_with(DESELECT)).cloned(),
        );
        let shown = |argument: &PythonArgument| match argument {
            PythonArgument::Text(text) => text.clone(),
            PythonArgument::Path(path) => path_from(start, path),
        };
        let names_tests = !self.tool.split(&own).1.is_empty();
        let is_above = self.folder != start && is_inside(&self.folder, start);
        let whole = Some(PythonArgument::Path(self.folder.clone())).filter(|_| is_above && self.targets.is_empty());
        let mut targets = Vec::from_iter(self.targets.iter().chain(&whole).filter(|_| !names_tests).map(shown));
        let mut arguments = Vec::from_iter(self.program.iter().map(shown));
        let mut options = self.options.clone();
        match self.tool {
            PythonTestTool::Pytest => {
                options
                    .extend(ignored.iter().map(|it| ("--ignore".to_owned(), Some(PythonArgument::Path(it.clone())))));
            }
            PythonTestTool::Unittest if self.program.is_empty() => {
                arguments.extend(["-m", "unittest"].map(str::to_owned));
                if names_tests || !self.targets.is_empty() {
                    options.retain(|(flag, _)| flag == "-k");
                } else {
                    arguments.push("discover".to_owned());
                    let has_start = options.iter().any(|(flag, _)| flag == "-s");
                    options.extend(whole.filter(|_| !has_start).map(|folder| ("-s".to_owned(), Some(folder))));
                    targets.clear();
                }
            }
            PythonTestTool::Django if self.program.is_empty() => {
                arguments.extend(["-m", "django", "test"].map(str::to_owned));
            }
            PythonTestTool::Unittest | PythonTestTool::Django => {}
        }
        for (flag, value) in options {
            match value.as_ref().map(shown) {
                Some(value) if flag.starts_with("--") => arguments.push(format!("{flag}={value}")),
                value => arguments.extend([flag].into_iter().chain(value)),
            }
        }
        [arguments, targets, own].concat()
    }

    /// Adds a command that the same task runs, unless that only repeats the tests, as with other settings.
    pub fn append(&mut self, other: Self) {
        let selection = |command: &Self| {
            let selects = |flag: &str| flag == "-s" || command.tool.option(flag).0 == PythonOptionRole::Selects;
            let options = Vec::from_iter(command.options.iter().filter(|(flag, _)| selects(flag)).cloned());
            (command.tool, command.folder.clone(), options, command.targets.clone())
        };
        let runs_all = selection(self) == (other.tool, other.folder.clone(), Vec::new(), Vec::new());
        if !runs_all && self.followed_by.iter().chain([&*self]).all(|known| selection(known) != selection(&other)) {
            self.followed_by.push(other);
        }
    }

    /// Returns the command for the tests that this one leaves out by a tag or a marker, if it does.
    pub fn for_excluded_tests(&self) -> Option<Self> {
        let inverse = |(flag, value): &(String, Option<PythonArgument>)| match (flag.as_str(), value) {
            ("--exclude-tag", _) => ("--tag".to_owned(), value.clone()),
            ("-m", Some(PythonArgument::Text(markers))) => {
                (flag.clone(), Some(PythonArgument::Text(format!("not ({markers})"))))
            }
            _ => (flag.clone(), value.clone()),
        };
        let options = Vec::from_iter(self.options.iter().map(inverse));
        (options != self.options).then(|| Self { options, ..self.clone() })
    }

    /// Widens the command so that it also runs the tests of another, and returns whether that is possible.
    pub fn include(&mut self, other: &Self) -> bool {
        let selects = |flag: &str| self.tool.option(flag).0 == PythonOptionRole::Selects;
        let start = |command: &Self| command.options.iter().find(|(flag, _)| flag == "-s").cloned();
        if self.folder != other.folder || start(self) != start(other) {
            return false;
        }
        self.options.retain(|option| !selects(&option.0) || other.options.contains(option));
        if other.targets.is_empty() {
            self.targets.clear();
        } else if !self.targets.is_empty() {
            let new = Vec::from_iter(other.targets.iter().filter(|it| !self.targets.contains(it)).cloned());
            self.targets.extend(new);
        }
        true
    }
}

/// Returns the first of a project's commands whose tool is installed, or else the first of all.
/// An option in the project's `args` that only pytest has selects pytest.
pub fn choose(
    commands: &[PythonTestCommand],
    project: &Project,
    is_installed: impl Fn(PythonTestTool) -> bool,
) -> PythonTestCommand {
    let first = commands.iter().find(|command| is_installed(command.tool)).or(commands.first());
    let is_usable = |command: &&PythonTestCommand| {
        command.starts(PythonTestTool::Pytest) || !command.tool.are_pytest_arguments(&project.settings.args)
    };
    let usable = first.filter(is_usable).map(|command| command.clone().assign_args(&project.settings.args));
    usable.unwrap_or_else(|| PythonTestCommand::new(PythonTestTool::Pytest, &project.path))
}

/// Returns the relative path that leads from a folder to a path. Both are relative to the root.
pub fn path_from(folder: &str, path: &str) -> String {
    let climbs = path_and_parents(folder).enumerate().find(|(_, above)| is_inside(path, above));
    let (levels, above) = climbs.unwrap_or((0, "."));
    let rest = Some(relative_to(path, above)).filter(|rest| !["", "."].contains(rest));
    let parts = Vec::from_iter(std::iter::repeat_n("..", levels).chain(rest));
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}
