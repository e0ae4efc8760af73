//! Finds where a change alters how a project's tests are run. A command that fails after any edit kills every mutant.

use std::collections::{BTreeSet, HashSet};

use super::change::ReviewedChange;
use crate::config::{CONFIG_FILE, ProjectRule, settings_of};
use crate::discovery::ConfiguredProject;
use crate::model::{ProjectSettings, join};

/// The programs that run a file which their command line need not name.
const IMPLIED_SCRIPTS: &[(&str, &[&str])] = &[
    ("make", &["Makefile", "makefile", "GNUmakefile"]),
    ("just", &["justfile", "Justfile"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml"]),
    ("tox", &["tox.ini"]),
    ("nox", &["noxfile.py"]),
];

/// Describes each way in which the change alters this project's commands. `old_rules` are the `[[project]]` tables at
/// the merge base, and `earlier` its projects.
pub(super) fn altered_commands(
    change: &ReviewedChange,
    configured: &ConfiguredProject,
    old_rules: &[ProjectRule],
    earlier: &[ConfiguredProject],
) -> Vec<String> {
    let (project, path) = (&configured.project, configured.path());
    let keys = altered_keys(&settings_of(old_rules, path, project.language), &project.settings);
    let mut altered = Vec::from_iter(keys.iter().map(|key| format!("{CONFIG_FILE}: `{key}` of `{path}` has changed")));
    if let Some(before) = earlier.iter().find(|it| it.id() == configured.id()).filter(|_| keys.is_empty()) {
        let old: HashSet<&str> = before.tools.unknown_commands().collect();
        let new = configured.tools.unknown_commands().filter(|line| !old.contains(line));
        altered.extend(new.map(|line| format!("`{path}` is now tested by `{line}`")));
    }
    let scripts = changed_scripts(change, configured).into_iter();
    altered.extend(scripts.map(|file| format!("{file} has changed, and a command of `{path}` runs it")));
    altered
}

/// Returns the keys whose new values could make every mutant fail, or leave code out. More features can do neither.
fn altered_keys(old: &ProjectSettings, now: &ProjectSettings) -> Vec<&'static str> {
    let has_lost = |old: &[String], now: &[String]| old.iter().any(|name| !now.contains(name));
    let keys = [
        ("command", now.command.is_some() && now.command != old.command),
        ("build", now.build.is_some() && now.build != old.build),
        ("args", !now.args.is_empty() && now.args != old.args),
        ("env", now.env != old.env),
        ("features", has_lost(&old.features, &now.features)),
        ("profiles", has_lost(&old.profiles, &now.profiles)),
    ];
    keys.into_iter().filter(|(_, is_altered)| *is_altered).map(|(key, _)| key).collect()
}

/// Returns the edited files that the project's commands name, apart from its sources and its tests.
fn changed_scripts(change: &ReviewedChange, configured: &ConfiguredProject) -> BTreeSet<String> {
    let is_separator = |letter: char| letter.is_whitespace() || "\"'`;&|()<>=".contains(letter);
    let words = Vec::from_iter(configured.tools.unknown_commands().flat_map(|line| line.split(is_separator)));
    let implied = IMPLIED_SCRIPTS.iter().filter(|(program, _)| words.contains(program)).flat_map(|(_, files)| *files);
    let files = words.iter().chain(implied).map(|word| join(configured.path(), word));
    let mut files: BTreeSet<String> =
        files.filter(|file| change.change_to(file).is_some_and(|it| it.old.is_some())).collect();
    if !files.is_empty() {
        let (languages, projects) = (change.repository.languages, &change.repository.projects);
        let patterns = languages.test_patterns();
        let is_test = |file: &str| languages.of_file(file).is_some() && patterns.test_file.is_match(file);
        files.retain(|file| !is_test(file) && !projects.iter().any(|it| it.project.sources.contains(file)));
    }
    files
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
