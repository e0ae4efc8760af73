//! Reads which files the repository itself marks as generated, in its `.gitattributes` files.
//!
//! `linguist-vendored` does not count, since teams also set it only to change the language that their repository shows.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::languages::Languages;
use super::scope::MutantScope;
use crate::model::{is_inside, name_of, parent, relative_to};

/// The name of the files in which git finds attributes.
pub const ATTRIBUTES_FILE: &str = ".gitattributes";

/// The patterns that set or unset `linguist-generated`, each with the folder of its file. Inner folders come first.
pub(super) struct GeneratedPatterns(Vec<(String, Gitignore)>);

impl GeneratedPatterns {
    /// Reads the attribute files among these files of the tree at `root`.
    pub fn read<'a>(root: &Path, files: impl Iterator<Item = &'a String>) -> Self {
        let of_file = |file: &String| {
            let text = std::fs::read_to_string(root.join(file)).ok()?;
            Some((parent(file).to_owned(), patterns_in(&text)?))
        };
        let mut all = Vec::from_iter(files.filter(|file| name_of(file) == ATTRIBUTES_FILE).filter_map(of_file));
        all.sort_by_key(|(folder, _)| (folder == ".", std::cmp::Reverse(folder.len())));
        Self(all)
    }

    /// Returns whether a file is code that is marked as generated, and no PATH names it or its folder.
    pub fn skips(&self, file: &str, languages: Languages, scope: &MutantScope) -> bool {
        let is_named = || scope.paths.iter().any(|it| it.path != "." && [file, parent(file)].contains(&&*it.path));
        self.marks(file) && languages.of_file(file).is_some() && !is_named()
    }

    fn marks(&self, file: &str) -> bool {
        let around = self.0.iter().filter(|(folder, _)| is_inside(file, folder));
        let mut matches = around.map(|(folder, patterns)| patterns.matched(relative_to(file, folder), false));
        matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
    }
}

fn patterns_in(text: &str) -> Option<Gitignore> {
    let mut patterns = GitignoreBuilder::new("");
    for line in text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#')) {
        let words = shlex::split(line).unwrap_or_default();
        let Some(attribute) = words.iter().skip(1).rfind(|word| word.contains("linguist-generated")) else { continue };
        let is_set = matches!(attribute.as_str(), "linguist-generated" | "linguist-generated=true");
        // Git passes over a pattern that is not valid too.
        let _ = patterns.add_line(None, &format!("{}{}", if is_set { "" } else { "!" }, words[0]));
    }
    patterns.build().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_line_of_the_innermost_file_decides() {
        let outer = "/static/** linguist-generated\r\nstatic/own.js -linguist-generated\n*.js linguist-vendored\n\
            \"my api/*.py\" text linguist-generated=true";
        let inner = patterns_in("*.js linguist-generated=false").unwrap();
        let patterns = GeneratedPatterns(vec![("static/a".into(), inner), (".".into(), patterns_in(outer).unwrap())]);
        let files = ["static/b/c.js", "my api/a.py", "static/own.js", "static/a/b.js", "web/static/a.js"];
        assert_eq!(files.map(|file| patterns.marks(file)), [true, true, false, false, false]);
    }
}
