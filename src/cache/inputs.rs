//! Computes a project's cache inputs from its files, toolchain and environment. When in doubt, an input is included.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::database::CacheInputs;
use super::file_index::{DigestedFile, FileIndex, sibling_folder};
use crate::discovery::ConfiguredProject;
use crate::engine::Timeouts;
use crate::model::{Engine, ProjectSettings, is_inside, name_of, pattern};
use crate::system::{Digester, digest};

const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("POLYMUT_BUILD"));
const LOCALE_VARIABLES: &[&str] = &["LANG", "LC_", "TZ"];
/// Above a project, such files mention every folder without making any test read it.
static OVERVIEW_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\.(md|rst|adoc|lock|log)$|-lock\.|ignore$|^(makefile|justfile|codeowners|\.git.*)$")
});

type InputFiles<'a> = Vec<(&'a str, &'a DigestedFile)>;

/// The settings of a run that can change a verdict.
#[derive(Clone, Copy)]
pub struct TrialSettings {
    pub engine: Engine,
    pub timeouts: Timeouts,
    /// The memory limit for each process of a trial, in bytes.
    pub memory: u64,
}

/// Returns the digest of everything that the project's verdicts depend on.
pub(super) fn cache_inputs(configured: &ConfiguredProject, index: &FileIndex, settings: TrialSettings) -> CacheInputs {
    let (files, root, digester) = (input_files(configured, index), &index.snapshot.root, &index.snapshot.digester);
    let toolchain =
        configured.tools.build_tool.as_ref().map(|tool| tool.toolchain(root, &configured.project)).unwrap_or_default();
    let installed: Vec<String> = toolchain.installed.iter().map(|path| digester.of_installed(path)).collect();
    let mut inputs: CacheInputs =
        files.iter().map(|(path, indexed)| ((*path).to_owned(), indexed.digest.clone())).collect();
    inputs.insert(
        "polymut's version or configuration".to_owned(),
        digest(settings_digest(configured, settings, digester)),
    );
    inputs.insert("the toolchain".to_owned(), digest(&toolchain.versions));
    inputs.insert("an installed package".to_owned(), digest(installed.concat()));

    let code = files.iter().filter(|(path, _)| configured.language.is_code(path));
    let named: BTreeSet<&String> = code.flat_map(|(_, indexed)| &indexed.variables).collect();
    let commands: String = configured.tools.unknown_commands().collect();
    for (name, value) in std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value))) {
        let stands_for_it = |listed: &&str| *listed == name || listed.ends_with('_') && name.starts_with(listed);
        // A command of the user's may start any tool.
        let affects_command = !commands.is_empty() && (name == "PATH" || name.len() > 1 && commands.contains(&name));
        if named.contains(&name)
            || affects_command
            || toolchain.variables.iter().chain(LOCALE_VARIABLES).any(stands_for_it)
        {
            inputs.insert(format!("the variable {name}"), digester.of_content(value.as_encoded_bytes()));
        }
    }
    inputs
}

/// Returns a digest of polymut's version and of the settings that can change the project's verdicts.
pub fn settings_digest(configured: &ConfiguredProject, settings: TrialSettings, digester: &Digester) -> String {
    let own = ProjectSettings { min_score: None, ..configured.project.settings.clone() };
    let text = format!("{VERSION} {:?} {:?} {} {own:?}", settings.engine, settings.timeouts, settings.memory);
    digester.of_content(text.as_bytes())
}

/// Returns the files that the project's verdicts may depend on: those in its folder, those directly in a folder above
/// it, and those in each sibling folder that is hidden, holds code or packages of its language, or is mentioned by any
/// of these files.
pub fn input_files<'a>(configured: &ConfiguredProject, index: &'a FileIndex) -> InputFiles<'a> {
    let project = &configured.project;
    let (mut own, mut siblings) = (Vec::new(), BTreeMap::<&str, Vec<&str>>::new());
    for path in index.paths() {
        sibling_folder(path, &project.path).map_or(&mut own, |folder| siblings.entry(folder).or_default()).push(path);
    }
    let mut files = index.get_all(own);
    let is_other_manifest = |name: &str| {
        name != configured.language.manifest() && index.snapshot.languages.iter().any(|other| other.manifest() == name)
    };
    let may_refer_to_inputs = |path: &str| {
        is_inside(path, &project.path) || !is_other_manifest(name_of(path)) && !OVERVIEW_FILE.is_match(name_of(path))
    };
    let mut named: BTreeSet<&String> =
        files.iter().filter(|(path, _)| may_refer_to_inputs(path)).flat_map(|(_, it)| &it.path_names).collect();
    let settings = format!("{:?}", project.settings);
    loop {
        let matters = |folder: &&str, inside: &mut Vec<&str>| {
            let name = name_of(folder).to_owned();
            name.starts_with('.')
                || configured.language.folder(&index.snapshot.root.join(folder)).is_some()
                || named.contains(&name)
                || settings.contains(&format!("/{name}"))
                || inside.iter().any(|path| configured.language.is_code(path))
        };
        let joining: Vec<(&str, Vec<&str>)> = siblings.extract_if(.., matters).collect();
        if joining.is_empty() {
            return files;
        }
        for (folder, inside) in joining {
            let inside = index.get_all(inside);
            named
                .extend(inside.iter().filter(|_| !name_of(folder).starts_with('.')).flat_map(|(_, it)| &it.path_names));
            files.extend(inside);
        }
    }
}
