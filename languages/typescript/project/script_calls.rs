//! Reads a step that runs scripts: through npm, pnpm, Yarn, Bun, Node, Lerna, Turborepo, Nx, moon or wsrun.

use super::shell_line::{needs_shell, unquoted};
use super::wrappers::program_name;

/// The options that choose members, and those that leave members out.
const FILTER_OPTIONS: &[&str] =
    &["-F", "--filter", "--filter-prod", "--from", "--include", "--projects", "--scope", "--workspace"];
const EXCLUDING_OPTIONS: &[&str] = &["--exclude", "--ignore"];
const FOLDER_OPTIONS: &[&str] = &["-C", "--cwd", "--dir", "--prefix"];
/// The other options whose value may be a word of its own.
const OTHER_OPTIONS: &str = "-j --base --cache-dir --concurrency --configuration --elide-lines --env-mode --head \
    --jobs --log-order --loglevel --output-logs --output-style --reporter --ui --workspace-concurrency";

/// The commands of a package manager that are neither a script nor an installed program.
const MANAGER_COMMANDS: &[&str] = &["add", "dedupe", "dlx", "i", "install", "link", "pack", "rebuild"];

/// What the name of a task stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum TaskKind {
    #[default]
    Script,
    /// A program, as with `pnpm -r exec`.
    Program,
    /// A program if the package has no such script, as with `yarn jest`.
    ScriptOrProgram,
}

/// A step that runs scripts, in its own package or in others.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct ScriptCall {
    /// The names of the scripts.
    pub tasks: Vec<String>,
    /// The shell text that is added to each script.
    pub arguments: String,
    /// The folder in which the tool starts, relative to the step's own.
    pub folder: Option<String>,
    /// The filters that choose the members in which the scripts run. With none, all do.
    /// It is `None` if they run in one package only.
    pub filters: Option<Vec<String>>,
    /// Whether the workspace's top package counts as a member.
    pub includes_top: bool,
    pub kind: TaskKind,
    /// Whether the tool first runs the tasks that these depend on, as Turborepo and Nx do.
    pub has_task_graph: bool,
}

impl ScriptCall {
    /// Parses the words of a command, without its wrappers. Returns `None` if it runs no scripts.
    pub fn parse(words: &[&str]) -> Option<Self> {
        let (tool, words) = words.split_first()?;
        let (tool, mut call) = (program_name(tool), Self::default());
        let words = match (tool, words) {
            _ if words.iter().any(|word| needs_shell(word) || *word == "--bun") => return None,
            ("node", ["--run", rest @ ..]) => rest,
            ("bun", ["test" | "build", ..]) => return None,
            ("npm" | "pnpm" | "yarn" | "bun", _) => words,
            ("lerna" | "turbo" | "nx" | "moon" | "wsrun", _) => {
                (call.filters, call.has_task_graph) = (Some(Vec::new()), true);
                words
            }
            _ => return None,
        };
        let operands = call.read_options(tool, words);
        call.read_operands(tool, &Vec::from_iter(operands.iter().map(String::as_str)))?;
        let task = call.tasks.first().filter(|task| !MANAGER_COMMANDS.contains(&task.as_str()))?;
        let is_for_one_package = call.filters.is_none() || operands.first().is_some_and(|it| it == "workspace");
        let finds_programs = matches!(tool, "pnpm" | "yarn" | "bun") && is_for_one_package;
        if finds_programs && call.kind == TaskKind::Script && !task.contains(['.', '/', ':']) {
            call.kind = TaskKind::ScriptOrProgram;
        }
        Some(call)
    }

    /// Takes in the options and the scripts' arguments, and returns the other words.
    fn read_options(&mut self, tool: &str, words: &[&str]) -> Vec<String> {
        let (mut operands, mut words) = (Vec::<String>::new(), words.iter().peekable());
        while let Some(word) = words.next().filter(|word| **word != "--").map(|word| unquoted(word)) {
            let (option, attached) = word.split_once('=').map_or((&*word, None), |(name, value)| (name, Some(value)));
            let option = match (tool, option) {
                ("npm", "-w") => "--workspace",
                ("nx" | "wsrun", "-p") => "--projects",
                ("nx", "-t" | "--targets") => "--target",
                ("pnpm", "--parallel") => "--recursive",
                ("nx", "-c") => "--configuration",
                _ => option,
            };
            let mut values = || {
                let mut values = Vec::from_iter(attached.map(str::to_owned));
                while let Some(next) = words.next_if(|it| !it.starts_with('-') && (values.is_empty() || tool == "nx")) {
                    values.push(unquoted(next));
                }
                let listed = values.iter().flat_map(|value| value.split(|it| it == ',' && !value.contains('{')));
                Vec::from_iter(listed.map(str::to_owned))
            };
            match option {
                _ if !word.starts_with('-') => {
                    operands.push(word.clone());
                    // These tools give the script all that follows its name.
                    if matches!(tool, "pnpm" | "yarn" | "bun" | "node") && names_a_task(&operands) {
                        words.next_if_eq(&&"--");
                        break;
                    }
                }
                "--target" => self.tasks.extend(values()),
                "-r" | "--recursive" | "-ws" | "--ws" | "--workspaces" => _ = self.filters.get_or_insert_default(),
                "--include-workspace-root" => self.includes_top = true,
                _ if FILTER_OPTIONS.contains(&option) => self.filters.get_or_insert_default().extend(values()),
                _ if EXCLUDING_OPTIONS.contains(&option) => {
                    self.filters.get_or_insert_default().extend(values().iter().map(|value| format!("!{value}")));
                }
                _ if FOLDER_OPTIONS.contains(&option) => self.folder = values().pop(),
                _ if OTHER_OPTIONS.split(' ').any(|other| other == option) => drop(values()),
                _ => {}
            }
        }
        self.arguments = Vec::from_iter(words.copied()).join(" ");
        operands
    }

    fn read_operands(&mut self, tool: &str, operands: &[&str]) -> Option<()> {
        let tasks: &[&str] = match (tool, operands) {
            ("yarn", ["workspace", member, rest @ ..]) => {
                self.filters = Some(vec![(*member).to_owned()]);
                return self.read_operands(tool, rest);
            }
            ("yarn", ["workspaces", "foreach", rest @ ..] | ["workspaces", rest @ ..]) => {
                self.filters.get_or_insert_default();
                return self.read_operands(tool, rest);
            }
            (_, ["exec", program @ ..]) => {
                let line = [program, &[&self.arguments]].concat().join(" ");
                let (program, arguments) = line.split_once(' ').unwrap_or((&line, ""));
                (self.tasks, self.arguments, self.kind) =
                    (vec![program.to_owned()], arguments.to_owned(), TaskKind::Program);
                &[]
            }
            ("nx", ["run-many" | "affected", ..]) => &[],
            ("nx" | "moon", ["run", target, ..]) => {
                let (member, task) = target.split_once(':')?;
                self.filters.get_or_insert_default().extend(Some(member.to_owned()).filter(|it| !it.is_empty()));
                &[task]
            }
            ("nx", [task, member]) => {
                self.filters = Some(vec![(*member).to_owned()]);
                &[task]
            }
            ("turbo", ["run", tasks @ ..] | tasks) => tasks,
            ("lerna", ["run", tasks, ..]) => &Vec::from_iter(tasks.split(',')),
            ("npm" | "pnpm", ["t" | "test", ..]) => &["test"],
            ("npm", ["run" | "run-script", task, more @ ..]) => {
                self.arguments = [more, &[&self.arguments]].concat().join(" ").trim().to_owned();
                &[task]
            }
            ("npm" | "lerna" | "nx" | "moon", _) => return None,
            (_, ["run" | "run-script", task, ..] | [task, ..]) => &[task],
            _ => return None,
        };
        self.tasks.extend(tasks.iter().map(|task| (*task).to_owned()));
        Some(())
    }
}

/// Returns whether the last of a package manager's operands is the name of a script or a program.
fn names_a_task(operands: &[String]) -> bool {
    let is_command =
        |word: &str| matches!(word, "run" | "run-script" | "exec" | "workspace" | "workspaces" | "foreach");
    !matches!(operands, [.., last] if is_command(last)) && !matches!(operands, [command, _] if command == "workspace")
}
