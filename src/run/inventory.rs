//! Reads each file of the snapshot at most once: its digest, and the places and variables that it names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::OnceLock;

use anyhow::Result;
use rayon::prelude::*;
use regex::bytes::Regex;

use super::Options;
use crate::model::{is_below, name_of, parent};
use crate::sandbox::Content;
use crate::system::LARGEST_TEXT;

/// These say where things are on one machine, or are set by polymut.
const OF_THE_MACHINE: &[&str] = &[
    "CI", "HOME", "HOSTNAME", "LOGNAME", "OLDPWD", "PATH", "PWD", "SHELL", "SHLVL", "TEMP", "TERM", "TMP", "TMPDIR",
    "USER", "_",
];

/// The snapshot's files by their paths. A file is read when it is first asked for,
/// so data that no project rests on costs nothing.
pub(super) struct Inventory<'a> {
    options: &'a Options,
    files: BTreeMap<String, (Content<'a>, OnceLock<Option<Item>>)>,
    /// These find the names of places and of variables.
    places: Option<Regex>,
    variables: Option<Regex>,
    spellings: BTreeMap<String, Vec<String>>,
}

#[derive(Default)]
pub(super) struct Item {
    pub digest: String,
    /// The names of files and folders that are parts of paths in it, or in the values of its variables.
    pub places: BTreeSet<String>,
    /// The variables that are set, and that it names whole or by a prefix such as `"APP_"`.
    pub variables: BTreeSet<String>,
}

impl<'a> Inventory<'a> {
    /// `projects` are their folders. Only the places beside those, or beside one above them, are looked for.
    pub fn new(options: &'a Options, projects: &[&str]) -> Result<Self> {
        let entries = options.snapshot.entries();
        let mut places = BTreeSet::new();
        // The files of one folder have the same place, unless the folder is on the way to a project.
        for files in entries.chunk_by(|(one, _), (next, _)| parent(one) == parent(next)) {
            for project in projects.iter().filter(|project| !is_below(&files[0].0, project)) {
                let distinct = if branch(&files[0].0, project).is_some() { &files[..1] } else { files };
                places.extend(distinct.iter().map(|(path, _)| place_name(path, project).to_owned()));
            }
        }
        let spellings = spellings_of_variables();
        Ok(Self {
            options,
            files: entries.into_iter().map(|(path, content)| (path, (content, OnceLock::new()))).collect(),
            places: any_of(places)?,
            variables: any_of(spellings.keys().cloned().collect())?,
            spellings,
        })
    }

    /// In order. Some of them are polymut's own or cannot be read, and have no item.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn get(&self, path: &str) -> Option<&Item> {
        let (content, item) = self.files.get(path)?;
        // Reading may run other tasks of the thread pool meanwhile, so it must hold no lock.
        if item.get().is_none() {
            let _ = item.set(self.read(path, *content));
        }
        item.get()?.as_ref()
    }

    /// The items of these paths, read side by side.
    pub fn get_all<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> Vec<(&'p str, &Item)> {
        Vec::from_iter(paths).into_par_iter().filter_map(|path| Some((path, self.get(path)?))).collect()
    }

    fn read(&self, path: &str, content: Content) -> Option<Item> {
        let Options { root, snapshot, digester, is_own_file, .. } = self.options;
        let file = snapshot.tree().join(path);
        let content = match content {
            Content::Installed => return Some(Item::of(digester.of_installed(&root.join(path)))),
            Content::Link(target) if target.is_absolute() => return Some(Item::of(digester.of_installed(target))),
            Content::Link(target) => target.as_os_str().as_encoded_bytes().to_vec(),
            Content::File { .. } if is_own_file(path) => return None,
            Content::File { is_copied } if file.metadata().ok()?.len() > LARGEST_TEXT => {
                let digest =
                    if is_copied { digester.of_file(&file) } else { digester.of_lasting_file(&root.join(path)) };
                return digest.ok().map(Item::of);
            }
            Content::File { .. } => fs::read(&file).ok()?,
        };
        let spelt = words(self.variables.as_ref(), &content, |before, word, _| {
            let is_plain_name = !word.ends_with(b"_") && !word.iter().any(u8::is_ascii_lowercase);
            is_plain_name || b"\"'`.".contains(&before)
        });
        let variables: BTreeSet<String> = spelt.iter().flat_map(|word| &self.spellings[word]).cloned().collect();
        let values = variables.iter().filter_map(|name| std::env::var(name).ok());
        let in_values = values.flat_map(|value| self.places_in(format!("{value}/").as_bytes()));
        let places = in_values.chain(self.places_in(&content)).collect();
        Some(Item { digest: digester.of_content(&content), places, variables })
    }

    fn places_in(&self, text: &[u8]) -> BTreeSet<String> {
        words(self.places.as_ref(), text, |before, _, after| b"/\\\"'".contains(&before) || b"/\\".contains(&after))
    }
}

impl Item {
    fn of(digest: String) -> Self {
        Self { digest, ..Self::default() }
    }
}

/// The folder in which a file's path leaves the way to a project. `None` if the file lies in the project or on that way.
pub(super) fn branch<'a>(file: &'a str, project: &str) -> Option<&'a str> {
    let folder = parent(file);
    let shared = folder.split('/').zip(project.split('/')).take_while(|(one, other)| one == other).count();
    if project == "." || folder == "." || shared == project.split('/').count() {
        return None;
    }
    let ends = folder.match_indices('/').map(|(end, _)| end).chain([folder.len()]);
    ends.skip(shared).map(|end| &folder[..end]).next()
}

/// What a project would call a file outside it, or the folder that leads there.
pub(super) fn place_name<'a>(file: &'a str, project: &str) -> &'a str {
    name_of(branch(file, project).unwrap_or(file))
}

/// The variables that are set, by each word that may stand for them.
fn spellings_of_variables() -> BTreeMap<String, Vec<String>> {
    let mut spellings = BTreeMap::<String, Vec<String>>::new();
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    for name in names.filter(|name| !OF_THE_MACHINE.contains(&&**name)) {
        let prefixes = name.match_indices('_').filter(|(end, _)| *end > 0).map(|(end, _)| &name[..=end]);
        // Libraries for settings take a prefix in either case.
        for word in prefixes.flat_map(|prefix| [prefix.to_owned(), prefix.to_lowercase()]).chain([name.clone()]) {
            spellings.entry(word).or_default().push(name.clone());
        }
    }
    spellings
}

fn any_of(names: BTreeSet<String>) -> Result<Option<Regex>> {
    // In falling order, a name comes before those that it starts with.
    let pattern = names.iter().rev().map(|name| regex::escape(name)).collect::<Vec<_>>().join("|");
    Ok((!names.is_empty()).then(|| Regex::new(&pattern)).transpose()?)
}

/// `fits` is asked with each whole word, between the bytes on its sides.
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
    fn a_file_branches_off_where_its_folder_and_the_project_part() {
        let files = ["a.txt", "apps/a.txt", "apps/web/src/a.ts", "apps/website/src/a.ts", "docs/x/a.md"];
        let branches = files.map(|file| branch(file, "apps/web"));
        assert_eq!(branches, [None, None, None, Some("apps/website"), Some("docs")]);
        assert_eq!(branch("docs/a.md", "."), None);
    }
}
