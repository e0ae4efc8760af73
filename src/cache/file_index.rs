//! Reads each file of the snapshot at most once, for its digest and for the paths and variables that it mentions.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::OnceLock;

use anyhow::Result;
use rayon::prelude::*;
use regex::bytes::Regex;

use super::snapshot::RepositorySnapshot;
use crate::discovery::MutantSet;
use crate::model::{is_inside, name_of, parent};
use crate::sandbox::Content;
use crate::system::MAX_TEXT_BYTES;

/// Variables that describe one machine or that polymut sets. They are no cache inputs.
const MACHINE_VARIABLES: &[&str] = &[
    "CI", "HOME", "HOSTNAME", "LOGNAME", "OLDPWD", "PATH", "PWD", "SHELL", "SHLVL", "TEMP", "TERM", "TMP", "TMPDIR",
    "USER", "_",
];

/// The snapshot's files by path. Each is read when it is first asked for, so data that no project uses costs nothing.
pub struct FileIndex<'a> {
    pub snapshot: &'a RepositorySnapshot,
    files: BTreeMap<String, (Content<'a>, OnceLock<Option<DigestedFile>>)>,
    /// Matches the names by which a project could refer to files and folders outside it.
    path_names: Option<Regex>,
    /// Matches the keys of `spellings`.
    variables: Option<Regex>,
    /// The variables that are set, by each word that may stand for them.
    spellings: BTreeMap<String, Vec<String>>,
}

/// What the cache needs to know about one file.
#[derive(Default)]
pub struct DigestedFile {
    pub digest: String,
    /// The names of outside files and folders that occur in paths in the file, or in the values of its `variables`.
    pub path_names: BTreeSet<String>,
    /// The variables that are set and that the file mentions, in full or by a prefix such as `"APP_"`.
    pub variables: BTreeSet<String>,
}

impl<'a> FileIndex<'a> {
    /// Makes the index for the projects that have mutants.
    pub fn for_mutants(snapshot: &'a RepositorySnapshot, mutant_set: &MutantSet) -> Result<Self> {
        let projects = mutant_set.projects.iter().filter(|(_, mutants)| !mutants.is_empty());
        Self::new(snapshot, &Vec::from_iter(projects.map(|(configured, _)| configured.path())))
    }

    /// Makes the index for the projects in these folders. Files are searched only for the names of entries that lie
    /// beside a project or beside a folder above it.
    pub fn new(snapshot: &'a RepositorySnapshot, projects: &[&str]) -> Result<Self> {
        let entries = snapshot.files.entries();
        let mut path_names = BTreeSet::new();
        // The files of one folder have the same outside name, unless the folder lies above the project.
        for files in entries.chunk_by(|(one, _), (next, _)| parent(one) == parent(next)) {
            for project in projects.iter().filter(|project| !is_inside(&files[0].0, project)) {
                let distinct = if sibling_folder(&files[0].0, project).is_some() { &files[..1] } else { files };
                path_names.extend(distinct.iter().map(|(path, _)| outside_name(path, project).to_owned()));
            }
        }
        let spellings = spellings_of_variables();
        Ok(Self {
            snapshot,
            files: entries.into_iter().map(|(path, content)| (path, (content, OnceLock::new()))).collect(),
            path_names: pattern_for(path_names)?,
            variables: pattern_for(spellings.keys().cloned().collect())?,
            spellings,
        })
    }

    /// Iterates over all paths in sorted order, including those for which [`Self::get`] returns `None`.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// Returns a file's entry, or `None` if the file is missing, unreadable or polymut's own.
    pub fn get(&self, path: &str) -> Option<&DigestedFile> {
        let (content, indexed) = self.files.get(path)?;
        // Reading may run other tasks of the thread pool meanwhile, so it must hold no lock.
        if indexed.get().is_none() {
            let _ = indexed.set(self.read(path, *content));
        }
        indexed.get()?.as_ref()
    }

    /// Returns the entries of these paths, which are read in parallel.
    pub fn get_all<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> Vec<(&'p str, &DigestedFile)> {
        Vec::from_iter(paths).into_par_iter().filter_map(|path| Some((path, self.get(path)?))).collect()
    }

    fn read(&self, path: &str, content: Content) -> Option<DigestedFile> {
        let RepositorySnapshot { root, digester, is_own_file, .. } = self.snapshot;
        let file = self.snapshot.tree().join(path);
        let content = match content {
            Content::Installed => return Some(DigestedFile::of(digester.of_installed(&root.join(path)))),
            Content::Link(target) if target.is_absolute() => {
                return Some(DigestedFile::of(digester.of_installed(target)));
            }
            Content::Link(target) => target.as_os_str().as_encoded_bytes().to_vec(),
            Content::File { .. } if is_own_file(path) => return None,
            Content::File { is_copied } if file.metadata().ok()?.len() > MAX_TEXT_BYTES => {
                let digest =
                    if is_copied { digester.of_file(&file) } else { digester.of_stable_file(&root.join(path)) };
                return digest.ok().map(DigestedFile::of);
            }
            Content::File { .. } => fs::read(&file).ok()?,
        };
        let mentioned = words(self.variables.as_ref(), &content, |before, word, _| {
            let is_plain_name = !word.ends_with(b"_") && !word.iter().any(u8::is_ascii_lowercase);
            is_plain_name || b"\"'`.".contains(&before)
        });
        let variables: BTreeSet<String> = mentioned.iter().flat_map(|word| &self.spellings[word]).cloned().collect();
        let values = variables.iter().filter_map(|name| std::env::var(name).ok());
        let in_values = values.flat_map(|value| self.path_names_in(format!("{value}/").as_bytes()));
        let path_names = in_values.chain(self.path_names_in(&content)).collect();
        Some(DigestedFile { digest: digester.of_content(&content), path_names, variables })
    }

    fn path_names_in(&self, text: &[u8]) -> BTreeSet<String> {
        words(self.path_names.as_ref(), text, |before, _, after| b"/\\\"'".contains(&before) || b"/\\".contains(&after))
    }
}

impl DigestedFile {
    fn of(digest: String) -> Self {
        Self { digest, ..Self::default() }
    }
}

/// Returns the outermost folder that holds `file` but not the project. Returns `None` if the file is in the project, or
/// directly in a folder above it.
pub fn sibling_folder<'a>(file: &'a str, project: &str) -> Option<&'a str> {
    let folder = parent(file);
    let shared = folder.split('/').zip(project.split('/')).take_while(|(one, other)| one == other).count();
    if project == "." || folder == "." || shared == project.split('/').count() {
        return None;
    }
    let ends = folder.match_indices('/').map(|(end, _)| end).chain([folder.len()]);
    ends.skip(shared).map(|end| &folder[..end]).next()
}

/// Returns the name by which a project would refer to a file outside it: that of its [`sibling_folder`], or its own.
pub fn outside_name<'a>(file: &'a str, project: &str) -> &'a str {
    name_of(sibling_folder(file, project).unwrap_or(file))
}

/// Returns the variables that are set, by each word that may stand for them.
fn spellings_of_variables() -> BTreeMap<String, Vec<String>> {
    let mut spellings = BTreeMap::<String, Vec<String>>::new();
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    for name in names.filter(|name| !MACHINE_VARIABLES.contains(&&**name)) {
        let prefixes = name.match_indices('_').filter(|(end, _)| *end > 0).map(|(end, _)| &name[..=end]);
        // Libraries for settings take a prefix in either case.
        for word in prefixes.flat_map(|prefix| [prefix.to_owned(), prefix.to_lowercase()]).chain([name.clone()]) {
            spellings.entry(word).or_default().push(name.clone());
        }
    }
    spellings
}

fn pattern_for(names: BTreeSet<String>) -> Result<Option<Regex>> {
    // In descending order, each name comes before its own prefixes, so the longest match wins.
    let pattern = names.iter().rev().map(|name| regex::escape(name)).collect::<Vec<_>>().join("|");
    Ok((!names.is_empty()).then(|| Regex::new(&pattern)).transpose()?)
}

/// Returns the whole words in `content` that `names` matches and `fits` accepts. `fits` also gets the byte on each
/// side.
fn words(names: Option<&Regex>, content: &[u8], fits: impl Fn(u8, &[u8], u8) -> bool) -> BTreeSet<String> {
    let is_whole = |found: &regex::bytes::Match| {
        let sides = [content[..found.start()].last(), content.get(found.end())].map(|side| *side.unwrap_or(&b' '));
        !sides.iter().any(|side| side.is_ascii_alphanumeric() || *side == b'_')
            && fits(sides[0], found.as_bytes(), sides[1])
    };
    let found = names.into_iter().flat_map(|names| names.find_iter(content)).filter(is_whole);
    found.map(|found| String::from_utf8_lossy(found.as_bytes()).into_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sibling_folder_is_where_the_paths_of_file_and_project_diverge() {
        let files = ["a.txt", "apps/a.txt", "apps/web/src/a.ts", "apps/website/src/a.ts", "docs/x/a.md"];
        let siblings = files.map(|file| sibling_folder(file, "apps/web"));
        assert_eq!(siblings, [None, None, None, Some("apps/website"), Some("docs")]);
        assert_eq!(sibling_folder("docs/a.md", "."), None);
    }
}
