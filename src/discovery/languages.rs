//! The set of languages that polymut was built with.

use std::path::Path;

use crate::adapter::{Language, TestPatterns};
use crate::model::LanguageName;
use crate::sandbox::{Conventions, InstalledEnvironment, ToolFolder};

/// The languages that `main.rs` registers.
#[derive(Clone, Copy)]
pub struct Languages(pub &'static [&'static dyn Language]);

impl Languages {
    /// Iterates over the languages in the order of their registration.
    pub fn iter(self) -> impl Iterator<Item = &'static dyn Language> {
        self.0.iter().copied()
    }

    /// Returns the language that has this file's extension.
    pub fn of_file(self, file: &str) -> Option<&'static dyn Language> {
        self.iter().find(|language| language.is_code(file))
    }

    /// Returns the names that `--language` and `polymut.toml` accept.
    pub fn names(self) -> Vec<LanguageName> {
        self.iter().map(Language::name).collect()
    }

    /// Compiles the patterns that match the tests and the test settings of any of the languages.
    pub fn test_patterns(self) -> TestPatterns {
        TestPatterns::new(&Vec::from_iter(self.iter().map(Language::test_conventions)))
    }

    /// Returns the names as a list for a message.
    pub fn listed(self) -> String {
        Vec::from_iter(self.iter().map(|language| language.name().0)).join(", ")
    }
}

impl Conventions for Languages {
    fn folder(&self, path: &Path) -> Option<ToolFolder> {
        self.iter().find_map(|language| language.folder(path))
    }

    fn environment(&self, folder: &Path) -> Option<InstalledEnvironment> {
        self.iter().find_map(|language| language.environment(folder))
    }

    fn download_caches(&self) -> Vec<&'static str> {
        self.iter().flat_map(Language::download_caches).copied().collect()
    }
}
