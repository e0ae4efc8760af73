//! Reads every file of the snapshot once: its digest, and the folders and variables that it names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use regex::bytes::Regex;

use super::Options;
use crate::model::parent;
use crate::system::LARGEST_TEXT;

/// These say where things are on one machine, or are set by polymut.
const PLACES: &[&str] = &[
    "CI", "HOME", "HOSTNAME", "LOGNAME", "OLDPWD", "PATH", "PWD", "SHELL", "SHLVL", "TEMP", "TERM", "TMP", "TMPDIR",
    "USER", "_",
];

/// By path. polymut's own files are left out.
pub(super) struct Inventory(pub BTreeMap<String, Item>);

#[derive(Default)]
pub(super) struct Item {
    pub digest: String,
    /// The names of folders that stand in it as parts of paths.
    pub folders: BTreeSet<String>,
    /// The variables that are set, and stand in it as words.
    pub variables: BTreeSet<String>,
}

impl Inventory {
    /// `projects` are their folders. Only the folders beside those, or beside one above them, are looked for.
    pub fn take(options: &Options, projects: &[&str]) -> Result<Self> {
        let entries = options.snapshot.entries();
        let beside = |(path, _): &(String, _)| {
            projects.iter().filter_map(|project| Some(name_of(branch(path, project)?).to_owned())).collect::<Vec<_>>()
        };
        let folders = any_of(entries.iter().flat_map(beside).collect())?;
        let variables = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let variables =
            any_of(variables.filter(|name| *name == name.to_uppercase() && !PLACES.contains(&&**name)).collect())?;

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
            Some(Item {
                digest: digester.of_content(&content),
                folders: words(folders.as_ref(), &content, |before, after| {
                    b"/\\\"'".contains(&before) || b"/\\".contains(&after)
                }),
                variables: words(variables.as_ref(), &content, |_, _| true),
            })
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

pub(super) fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn any_of(names: BTreeSet<String>) -> Result<Option<Regex>> {
    // In falling order, a name comes before those that it starts with.
    let pattern = names.iter().rev().map(|name| regex::escape(name)).collect::<Vec<_>>().join("|");
    Ok((!names.is_empty()).then(|| Regex::new(&pattern)).transpose()?)
}

/// `fits` is asked with the bytes on both sides of each whole word.
fn words(names: Option<&Regex>, content: &[u8], fits: impl Fn(u8, u8) -> bool) -> BTreeSet<String> {
    let is_whole = |found: &regex::bytes::Match| {
        let sides = [content[..found.start()].last(), content.get(found.end())].map(|side| *side.unwrap_or(&b' '));
        !sides.iter().any(|side| side.is_ascii_alphanumeric() || *side == b'_') && fits(sides[0], sides[1])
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
