//! Reads every file of the snapshot once: its digest, and the places and variables that it names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use regex::bytes::Regex;

use super::Options;
use crate::model::{is_below, name_of, parent};
use crate::system::LARGEST_TEXT;

/// These say where things are on one machine, or are set by polymut.
const OF_THE_MACHINE: &[&str] = &[
    "CI", "HOME", "HOSTNAME", "LOGNAME", "OLDPWD", "PATH", "PWD", "SHELL", "SHLVL", "TEMP", "TERM", "TMP", "TMPDIR",
    "USER", "_",
];

/// By path. polymut's own files are left out.
pub(super) struct Inventory(pub BTreeMap<String, Item>);

#[derive(Default)]
pub(super) struct Item {
    pub digest: String,
    /// The names of files and folders that are parts of paths in it, or in the values of its variables.
    pub places: BTreeSet<String>,
    /// The variables that are set, and that it names whole or by a prefix such as `"APP_"`.
    pub variables: BTreeSet<String>,
}

impl Inventory {
    /// `projects` are their folders. Only the places beside those, or beside one above them, are looked for.
    pub fn take(options: &Options, projects: &[&str]) -> Result<Self> {
        let entries = options.snapshot.entries();
        let beside = |(path, _): &(String, _)| {
            let outside = projects.iter().filter(|project| !is_below(path, project));
            outside.map(|project| place_name(path, project).to_owned()).collect::<Vec<_>>()
        };
        let places = any_of(entries.iter().flat_map(beside).collect())?;
        let spellings = spellings_of_variables();
        let variables = any_of(spellings.keys().cloned().collect())?;
        let places_in = |text: &[u8]| {
            words(places.as_ref(), text, |before, _, after| b"/\\\"'".contains(&before) || b"/\\".contains(&after))
        };

        let digester = &options.digester;
        let item = |path: &str, link: Option<&Path>| {
            let file = options.snapshot.tree().join(path);
            let content = match link {
                Some(target) if target.is_absolute() => return Some(Item::of(digester.of_installed(target))),
                Some(target) => target.as_os_str().as_encoded_bytes().to_vec(),
                None if (options.is_own_file)(path) => return None,
                None if file.metadata().ok()?.len() > LARGEST_TEXT => {
                    return digester.of_file(&file).ok().map(Item::of);
                }
                None => fs::read(&file).ok()?,
            };
            let spelt = words(variables.as_ref(), &content, |before, word, _| {
                let is_plain_name = !word.ends_with(b"_") && !word.iter().any(u8::is_ascii_lowercase);
                is_plain_name || b"\"'`.".contains(&before)
            });
            let variables: BTreeSet<String> = spelt.iter().flat_map(|word| &spellings[word]).cloned().collect();
            let values = variables.iter().filter_map(|name| std::env::var(name).ok());
            let in_values = values.flat_map(|value| places_in(format!("{value}/").as_bytes()));
            let places = in_values.chain(places_in(&content)).collect();
            Some(Item { digest: digester.of_content(&content), places, variables })
        };
        Ok(Self(entries.par_iter().filter_map(|(path, link)| Some((path.clone(), item(path, *link)?))).collect()))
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
