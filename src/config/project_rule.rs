//! The `[[project]]` tables of `polymut.toml`, and the projects to which they apply.

use crate::model::{LanguageName, ProjectSettings};

/// One validated `[[project]]` table.
pub struct ProjectRule {
    /// The project's folder, relative to the root.
    pub path: String,
    /// The language to which the table is limited. `None` stands for every project in the folder.
    pub language: Option<LanguageName>,
    pub settings: ProjectSettings,
}

impl ProjectRule {
    /// Returns whether the table applies to a project of this language in its folder.
    pub fn allows_language(&self, language: LanguageName) -> bool {
        self.language.is_none_or(|own| own == language)
    }

    /// Returns whether the table applies to the project of this language at `path`.
    pub fn applies_to(&self, path: &str, language: LanguageName) -> bool {
        self.path == path && self.allows_language(language)
    }

    /// Returns whether both tables name the same folder and language.
    pub fn has_same_project(&self, other: &Self) -> bool {
        (&self.path, self.language) == (&other.path, other.language)
    }
}

/// Returns a project's settings. A table that names the language wins over one that does not.
pub fn settings_of(rules: &[ProjectRule], path: &str, language: LanguageName) -> ProjectSettings {
    let own = rules.iter().filter(|rule| rule.applies_to(path, language));
    own.max_by_key(|rule| rule.language.is_some()).map(|rule| rule.settings.clone()).unwrap_or_default()
}
