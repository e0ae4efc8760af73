//! Decides in which folders no language looks for sources.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::languages::Languages;
use super::scope::MutantScope;
use crate::config::ProjectRule;
use crate::model::{is_inside, name_of, parent};
use crate::sandbox::Conventions;

const THIRD_PARTY: &[&str] =
    &["third_party", "third-party", "vendored", "_vendor", "bower_components", "site-packages"];
const GENERATED: &[&str] = &["generated", "__generated__", "generated-sources"];
const TEST_DATA: &[&str] = &["__fixtures__", "testdata", "test-data", "test_data", "test-fixtures", "test_fixtures"];
const OUTPUT: &[&str] = &["build", "dist", "out", "target", "coverage"];
const TOOL_SETTINGS: &[&str] = &[
    ".buildkite",
    ".changeset",
    ".ci",
    ".circleci",
    ".devcontainer",
    ".github",
    ".gitlab",
    ".husky",
    ".mvn",
    ".storybook",
    ".vitepress",
    ".vscode",
    ".yarn",
];

/// Why a folder is skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FolderSkip {
    /// A language knows it as the folder of installed packages or of a tool's output.
    OfTool,
    ToolSettings,
    Hidden,
    ThirdParty,
    Generated,
    /// Git's attributes mark one of its files as generated, and only that file is skipped.
    MarkedAsGenerated,
    TestData,
    Output,
}

/// The rules by which the folders of one tree are skipped.
#[derive(Clone)]
pub(super) struct FolderRules {
    tree: PathBuf,
    languages: Languages,
    /// The PATH arguments and the paths of the `[[project]]` tables.
    named: Vec<String>,
    /// For each folder that has been asked about, the outermost skipped folder that it is or lies in.
    known: HashMap<String, Option<(String, FolderSkip)>>,
}

impl FolderRules {
    /// Makes the rules. A folder that a PATH or a `[[project]]` table names is not skipped for its name.
    pub fn new(tree: &Path, languages: Languages, scope: &MutantScope, rules: &[ProjectRule]) -> Self {
        let named = scope.paths.iter().map(|it| &it.path).chain(rules.iter().map(|rule| &rule.path));
        Self { tree: tree.to_owned(), languages, named: named.cloned().collect(), known: HashMap::new() }
    }

    /// Returns the outermost skipped folder above a path, if there is one.
    pub fn skip_above(&mut self, path: &str) -> Option<(String, FolderSkip)> {
        let folder = Some(parent(path)).filter(|folder| *folder != ".")?;
        if let Some(known) = self.known.get(folder) {
            return known.clone();
        }
        let skip = self.skip_above(folder).or_else(|| Some((folder.to_owned(), self.skip_of(folder)?)));
        self.known.insert(folder.to_owned(), skip.clone());
        skip
    }

    /// Returns why this folder is skipped, whatever lies above it.
    pub fn skip_of(&self, folder: &str) -> Option<FolderSkip> {
        let (name, full_path, languages) = (name_of(folder), self.tree.join(folder), self.languages);
        if languages.folder(&full_path).is_some() {
            return Some(if TOOL_SETTINGS.contains(&name) { FolderSkip::ToolSettings } else { FolderSkip::OfTool });
        }
        let is_module = |path: &Path| {
            languages.iter().filter_map(|language| language.package_file()).any(|file| path.join(file).is_file())
        };
        // Users' own modules have some of these names too.
        let is_among_sources =
            || folder.split('/').any(|part| part == "src") || full_path.parent().is_some_and(is_module);
        let is_package = || {
            let has_manifest = languages.iter().any(|language| full_path.join(language.manifest()).is_file());
            is_module(&full_path) || has_manifest && full_path.join("src").is_dir()
        };
        let skip = match name {
            _ if TOOL_SETTINGS.contains(&name) => FolderSkip::ToolSettings,
            _ if name.starts_with('.') => FolderSkip::Hidden,
            _ if THIRD_PARTY.contains(&name) || name == "vendor" && !is_among_sources() => FolderSkip::ThirdParty,
            _ if GENERATED.contains(&name) => FolderSkip::Generated,
            _ if TEST_DATA.contains(&name) || name == "fixtures" && !is_among_sources() => FolderSkip::TestData,
            _ if OUTPUT.contains(&name) && !is_among_sources() && !is_package() => FolderSkip::Output,
            _ => return None,
        };
        (!self.named.iter().any(|path| is_inside(path, folder))).then_some(skip)
    }
}
