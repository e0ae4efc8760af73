//! Reads the settings of Turborepo and Nx: which tasks a task depends on, and the commands of Nx's targets.
//!
//! polymut runs those tasks' scripts itself, so that no cache can supply stale files.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::build_steps::path_between;
use crate::adapter::FileListing;
use crate::model::{join, name_of, path_and_parents, pattern};

/// What the task runners' settings in one package's folder say.
#[derive(Default)]
pub(super) struct TaskSettings {
    /// The objects that map a task's name to its settings.
    tables: Vec<Value>,
    /// The package's entry as a project of Nx, or null.
    pub nx_project: Value,
}

impl TaskSettings {
    /// Reads the settings in a folder whose `package.json` is `manifest`.
    pub fn read(listing: &FileListing, folder: &str, manifest: &Value) -> Self {
        let file = |name: &str| read_json(listing, &join(folder, name));
        let turbo = file("turbo.json").or_else(|| file("turbo.jsonc")).unwrap_or_default();
        let nx_project = file("project.json").unwrap_or_else(|| manifest["nx"].clone());
        let nx = file("nx.json").unwrap_or_default();
        let tables = [&turbo["tasks"], &turbo["pipeline"], &nx_project["targets"], &nx["targetDefaults"]];
        Self { tables: tables.into_iter().cloned().collect(), nx_project }
    }

    /// Returns the tasks that this one depends on, if these settings say that. They are spelled as in Turborepo:
    /// `^build` runs in a package's dependencies, and `web#build` in the package of that name.
    pub fn prerequisites(&self, task: &str) -> Option<Vec<String>> {
        let spell = |entry: &Value| {
            let Some(target) = entry["target"].as_str() else {
                return Vec::from_iter(entry.as_str().map(str::to_owned));
            };
            match &entry["projects"] {
                Value::Array(names) => {
                    names.iter().filter_map(|it| Some(format!("{}#{target}", it.as_str()?))).collect()
                }
                projects if projects == "dependencies" || entry["dependencies"] == true => vec![format!("^{target}")],
                _ => vec![target.to_owned()],
            }
        };
        let entries = self.tables.iter().find_map(|table| table[task]["dependsOn"].as_array())?;
        Some(entries.iter().flat_map(spell).collect())
    }

    /// Returns whether one of Nx's targets has the executor for Jest or vitest.
    pub fn has_runner_target(&self) -> bool {
        let targets = self.nx_project["targets"].as_object().into_iter().flatten();
        let mut executors = targets.filter_map(|(_, target)| target["executor"].as_str()?.split_once('/'));
        executors.any(|(_, name)| matches!(name, "jest:jest" | "vite:test" | "vitest:test"))
    }

    /// Returns the targets of Nx that run a command or tests, each as a script of the package in `folder`.
    pub fn target_scripts(&self, listing: &FileListing, folder: &str) -> Vec<(String, String)> {
        let Some(top) = nx_root(listing, folder) else { return Vec::new() };
        let own_path = path_between(top, folder);
        let script = |(name, target): (&String, &Value)| {
            let options = &target["options"];
            let config = |key: &str| options[key].as_str().map(|file| format!(" --config \"{file}\""));
            let line = match target["executor"].as_str().unwrap_or_default().split_once('/').map(|(_, name)| name) {
                Some("jest:jest") => format!("jest{}", config("jestConfig")?),
                Some("vite:test" | "vitest:test") => {
                    config("configFile").map_or(format!("vitest --root \"{own_path}\""), |it| format!("vitest{it}"))
                }
                // Only Nx can run another executor. The redirection makes the line one for the shell, which is not followed.
                Some(other)
                    if name == "test" && !matches!(other, "workspace:run-commands" | "workspace:run-script") =>
                {
                    format!(
                        "nx run \"{}:test\" --skip-nx-cache 2>&1",
                        self.nx_project["name"].as_str().unwrap_or(name_of(folder))
                    )
                }
                _ => {
                    let listed = options["commands"].as_array().into_iter().flatten();
                    let commands = [&target["command"], &options["command"]].into_iter().chain(listed);
                    Vec::from_iter(commands.filter_map(|it| it.as_str().or(it["command"].as_str()))).join(" && ")
                }
            };
            let filled = |text: &str| text.replace("{projectRoot}", &own_path).replace("{workspaceRoot}", ".");
            let start = path_between(folder, &join(top, &filled(options["cwd"].as_str().unwrap_or("."))));
            (!line.is_empty()).then(|| (name.clone(), format!("cd \"{start}\" && {}", filled(&line))))
        };
        self.nx_project["targets"].as_object().into_iter().flatten().filter_map(script).collect()
    }
}

/// Describes what a settings file with this text has the test tasks run, with the tasks that they depend on.
pub fn test_task_lines(text: &str) -> Vec<String> {
    let settings = parse_json(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let tables = ["/tasks", "/pipeline", "/targets", "/targetDefaults", "/nx/targets"];
    let mut others = Vec::from_iter(tables.iter().filter_map(|table| settings.pointer(table)?.as_object()).flatten());
    let mut lines = Vec::<String>::new();
    let is_needed = |name: &str, lines: &[String]| {
        let task = name.rsplit('#').next().unwrap_or(name);
        task.contains("test") || lines.iter().any(|line| line.contains(&format!("{task}\"")))
    };
    while let Some(next) = others.iter().position(|(name, _)| is_needed(name, &lines)) {
        let (name, task) = others.remove(next);
        let parts = ["dependsOn", "executor", "command", "options"].map(|key| task[key].to_string());
        lines.push(format!("{name}: {}", parts.join(" ")));
    }
    lines
}

/// Returns the globs of the settings from which the Nx workspace in `top` infers targets for `jest` or `vite`.
/// Each plugin for that runner has a list, in which a `!` marks what it leaves out.
pub(super) fn plugin_globs(listing: &FileListing, top: &str, runner: &str) -> Vec<Vec<String>> {
    let nx = read_json(listing, &join(top, "nx.json")).unwrap_or_default();
    let is_for_runner =
        |plugin: &&Value| plugin.as_str().or(plugin["plugin"].as_str()).is_some_and(|name| name.contains(runner));
    let globs_of = |plugin: &Value| {
        let list = |key: &str| Vec::from_iter(plugin[key].as_array().into_iter().flatten().filter_map(Value::as_str));
        let included = if list("include").is_empty() { vec!["**"] } else { list("include") };
        let globs =
            included.into_iter().map(str::to_owned).chain(list("exclude").into_iter().map(|it| format!("!{it}")));
        Vec::from_iter(globs)
    };
    nx["plugins"].as_array().into_iter().flatten().filter(is_for_runner).map(globs_of).collect()
}

/// Returns the top folder of the Nx workspace that holds this folder.
pub(super) fn nx_root<'a>(listing: &FileListing, folder: &'a str) -> Option<&'a str> {
    let has_settings = |above: &&str| listing.files.binary_search(&join(above, "nx.json")).is_ok();
    path_and_parents(folder).find(has_settings)
}

/// Reads a JSON file that may have comments and trailing commas.
pub(super) fn read_json(listing: &FileListing, file: &str) -> Option<Value> {
    parse_json(&listing.read(file)?)
}

fn parse_json(text: &str) -> Option<Value> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/"#));
    static LAST_COMMA: LazyLock<Regex> = LazyLock::new(|| pattern(r#"("(?:\\.|[^"\\])*")|,(\s*[\]}])"#));
    serde_json::from_str(&LAST_COMMA.replace_all(&COMMENT.replace_all(text, "$1"), "$1$2")).ok()
}
