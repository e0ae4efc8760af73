//! Finds where a change alters how a project's tests are run. A command that fails after any edit kills every mutant.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::change::ReviewedChange;
use crate::adapter::new_custom_commands;
use crate::config::{CONFIG_FILE, ProjectRule, settings_of};
use crate::discovery::ConfiguredProject;
use crate::model::{ProjectSettings, join, parent, parent_folders, pattern};

/// The programs that run a file which their command line need not name.
const IMPLIED_SCRIPTS: &[(&str, &[&str])] = &[
    ("make", &["Makefile", "makefile", "GNUmakefile"]),
    ("just", &["justfile", "Justfile"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml"]),
    ("tox", &["tox.ini"]),
    ("nox", &["noxfile.py"]),
];

/// The words after which a shell line names the folder in which a program starts.
const FOLDER_CHANGES: &[&str] = &["cd", "pushd", "-C", "--directory"];

/// Describes each way in which the change alters this project's commands. `old_rules` are the `[[project]]` tables at
/// the merge base.
pub(super) fn altered_commands(
    change: &ReviewedChange,
    configured: &ConfiguredProject,
    old_rules: &[ProjectRule],
) -> Result<Vec<String>> {
    let (project, path, language) = (&configured.project, configured.path(), configured.language);
    let keys = altered_keys(&settings_of(old_rules, path, project.language), &project.settings);
    let mut altered = Vec::from_iter(keys.iter().map(|key| format!("{CONFIG_FILE}: `{key}` of `{path}` has changed")));
    let starts = std::iter::once(path).chain(project.settings.working_directory.as_deref());
    let mut scripts = BTreeSet::from_iter(
        starts.flat_map(|start| changed_scripts(change, start, configured.tools.unknown_commands())),
    );
    let folders = folders_with_changes(change, configured).into_iter();
    for (folder, name) in folders.flat_map(|folder| language.script_files().iter().map(move |name| (folder, name))) {
        let manifest = join(folder, name);
        let Ok(content) = std::fs::read(change.tree().join(&manifest)) else { continue };
        let lines = language.test_scripts(name, &String::from_utf8_lossy(&content));
        if let Some(edit) = change.change_to(&manifest).filter(|edit| edit.old.is_some() && !lines.is_empty())
            && language.test_scripts(name, &edit.old_text()?) != lines
        {
            altered.push(format!("{manifest}: its test script has changed"));
        }
        scripts.extend(changed_scripts(change, folder, lines.iter().map(String::as_str)));
    }
    altered.extend(scripts.iter().map(|file| format!("{file} has changed, and a command of `{path}` runs it")));
    Ok(altered)
}

/// Returns the project's folder, and those in it that hold a changed file and lie in no other project of its language.
fn folders_with_changes<'a>(change: &'a ReviewedChange, configured: &'a ConfiguredProject) -> BTreeSet<&'a str> {
    let is_project = |folder: &&str| {
        change
            .repository
            .projects
            .iter()
            .any(|it| it.path() == *folder && it.project.language == configured.project.language)
    };
    let own =
        change.changes.changed_files().filter(|file| parent_folders(file).find(is_project) == Some(configured.path()));
    let inner = own.flat_map(|file| parent_folders(file).take_while(|folder| *folder != configured.path()));
    inner.chain([configured.path()]).collect()
}

/// Returns the keys whose new values could make every mutant fail, or leave code out. More features can do neither.
fn altered_keys(old: &ProjectSettings, now: &ProjectSettings) -> Vec<&'static str> {
    let has_lost = |old: &[String], now: &[String]| old.iter().any(|name| !now.contains(name));
    let keys = [
        ("args", !now.args.is_empty() && now.args != old.args),
        ("env", now.env != old.env),
        ("working-directory", now.working_directory != old.working_directory),
        ("features", has_lost(&old.features, &now.features)),
        ("profiles", has_lost(&old.profiles, &now.profiles)),
    ];
    let others = keys.into_iter().filter(|(_, is_altered)| *is_altered).map(|(key, _)| key);
    new_custom_commands(old, now).into_iter().chain(others).collect()
}

/// Returns the edited files that shell lines in this folder name, apart from sources, tests and the tools' settings.
fn changed_scripts<'a>(
    change: &ReviewedChange,
    folder: &str,
    lines: impl Iterator<Item = &'a str>,
) -> BTreeSet<String> {
    let mut words = Vec::from_iter(lines.flat_map(words_in).map(str::to_owned));
    let script_folders = add_words_of_scripts(change.tree(), folder, &mut words);
    let words = Vec::from_iter(words.iter().map(String::as_str));
    let folders = &folders_entered(folder, &words) | &script_folders;
    let edited = |name: &&str| {
        let files = folders.iter().map(|folder| join(folder, name));
        Vec::from_iter(files.filter(|file| change.change_to(file).is_some_and(|it| it.old.is_some())))
    };
    let mut files: BTreeSet<String> = words.iter().flat_map(edited).collect();
    if !files.is_empty() {
        let (languages, projects) = (change.repository.languages, &change.repository.projects);
        let patterns = languages.test_patterns();
        let is_test = |file: &str| languages.of_file(file).is_some() && patterns.test_file.is_match(file);
        let is_settings = |file: &str| file.ends_with(".json") || patterns.settings_file.is_match(file);
        files.retain(|file| {
            !is_test(file) && !is_settings(file) && !projects.iter().any(|it| it.project.sources.contains(file))
        });
    }
    let implied = IMPLIED_SCRIPTS.iter().filter(|(program, _)| words.contains(program)).flat_map(|(_, files)| *files);
    files.extend(implied.flat_map(edited));
    files
}

fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| letter.is_whitespace() || "\"'`;&|()<>=".contains(letter)).filter(|word| !word.is_empty())
}

/// Adds the words of the shell scripts that these words name, directly or not, and returns the folders of those scripts.
fn add_words_of_scripts(tree: &Path, start: &str, words: &mut Vec<String>) -> BTreeSet<String> {
    // A script often names its neighbours through a variable, or through `$(dirname "$0")`.
    static COMPUTED_FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\$[^/]*)?/"));
    let (mut scripts, mut folders, mut next) = (BTreeSet::new(), BTreeSet::from([start.to_owned()]), 0);
    while let Some(word) = words.get(next).cloned() {
        next += 1;
        for script in Vec::from_iter(folders.iter().map(|folder| join(folder, &word))) {
            let Ok(text) = std::fs::read_to_string(tree.join(&script)) else { continue };
            let has_shell = text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("sh"));
            if (has_shell || script.ends_with(".sh")) && scripts.insert(script.clone()) {
                folders.insert(parent(&script).to_owned());
                let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
                words.extend(code.flat_map(words_in).map(|word| COMPUTED_FOLDER.replace(word, "").into_owned()));
            }
        }
    }
    folders
}

/// Returns the folder in which these words start, and those that they may go on to. A step leads on from the one
/// before it, or from the start if that was made in a subshell or by another line.
fn folders_entered(start: &str, words: &[&str]) -> BTreeSet<String> {
    let (mut folders, mut latest) = (BTreeSet::from([start.to_owned()]), start.to_owned());
    for step in words.windows(2).filter(|pair| FOLDER_CHANGES.contains(&pair[0])) {
        latest = join(&latest, step[1]);
        folders.extend([latest.clone(), join(start, step[1])]);
    }
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_value_needs_review_but_the_usual_runner_and_more_features_do_not() {
        let own = ProjectSettings {
            command: Some("make check".to_owned()),
            build: Some("make".to_owned()),
            args: vec!["-x".to_owned()],
            features: vec!["night".to_owned()],
            profiles: vec!["night".to_owned()],
            ..ProjectSettings::default()
        };
        assert_eq!(altered_keys(&ProjectSettings::default(), &own), ["command", "build", "args"]);
        assert_eq!(altered_keys(&own, &ProjectSettings::default()), ["features", "profiles"]);
        let env = [("MODE".to_owned(), "strict".to_owned())].into();
        assert_eq!(altered_keys(&own, &ProjectSettings { env, serial: true, ..own.clone() }), ["env"]);
    }
}
