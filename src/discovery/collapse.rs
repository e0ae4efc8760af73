//! Shortens the list of unjudged code, by naming folders in place of their files.

use std::collections::{BTreeMap, HashSet};

use crate::model::{Unjudged, UnjudgedKind, is_inside, parent, parent_folders, path_and_parents};

/// Up to this many files with the same reason are listed one by one.
const LISTED_FILES: usize = 20;

/// Replaces each long list of whole files that share a reason with their folders. A folder that holds any of `sources`
/// with no such entry stands only for files of another language.
pub(super) fn collapse<'a>(entries: Vec<Unjudged>, sources: impl Iterator<Item = &'a String>) -> Vec<Unjudged> {
    let (whole, mut kept): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| entry.lines.is_empty() && entry.kind != UnjudgedKind::Unreadable);
    let unjudged: HashSet<&String> = whole.iter().map(|entry| &entry.path).collect();
    let judged = sources.filter(|file| !unjudged.contains(file));
    let mixed: HashSet<&str> = judged.flat_map(|file| parent_folders(file)).chain(["."]).collect();

    let mut by_reason: BTreeMap<_, Vec<&Unjudged>> = BTreeMap::new();
    for entry in &whole {
        by_reason.entry((entry.kind, &entry.reason, &entry.language, &entry.project)).or_default().push(entry);
    }
    for alike in by_reason.into_values() {
        if alike.len() <= LISTED_FILES {
            kept.extend(alike.into_iter().cloned());
            continue;
        }
        let mut by_folder: BTreeMap<&str, Vec<&Unjudged>> = BTreeMap::new();
        for entry in alike {
            let outermost = path_and_parents(&entry.path).take_while(|path| !mixed.contains(path)).last();
            let is_foreign = entry.kind == UnjudgedKind::UnsupportedLanguage && outermost == Some(&entry.path);
            let folder = if is_foreign { parent(&entry.path) } else { outermost.unwrap_or(&entry.path) };
            by_folder.entry(folder).or_default().push(entry);
        }
        kept.extend(by_folder.values().map(|inside| joined(inside)));
    }
    Unjudged::normalise(&mut kept);
    kept
}

/// Returns one entry for all these, at the innermost path that holds them.
fn joined(entries: &[&Unjudged]) -> Unjudged {
    let holds_all = |path: &&str| entries.iter().all(|entry| is_inside(&entry.path, path));
    let path = path_and_parents(&entries[0].path).find(holds_all).unwrap_or(".").to_owned();
    Unjudged { path, files: entries.iter().map(|entry| entry.files).sum(), ..entries[0].clone() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collapsed(kind: UnjudgedKind, count: usize) -> Vec<(String, usize)> {
        let many = (0..count).map(|number| format!("app/wire/v1/{}/m{number}", number % 2));
        let paths = many.chain(["app/one".to_owned(), "app/two".to_owned()]);
        let entries = paths.map(|path| Unjudged::new(&path, kind, "")).collect();
        let sources = ["app/main", "app/wire/v1/0/m0"].map(str::to_owned);
        collapse(entries, sources.iter()).into_iter().map(|entry| (entry.path, entry.files)).collect()
    }

    #[test]
    fn many_files_become_the_folder_that_holds_no_judged_code() {
        let expected = [("app/one", 1), ("app/two", 1), ("app/wire/v1", 19)].map(|(path, files)| (path.into(), files));
        assert_eq!(collapsed(UnjudgedKind::Generated, 19), expected);
        assert_eq!(collapsed(UnjudgedKind::Generated, 18).len(), 20);
        assert_eq!(collapsed(UnjudgedKind::Unreadable, 19).len(), 21);
    }

    #[test]
    fn files_of_another_language_share_a_folder_with_judged_code() {
        assert_eq!(collapsed(UnjudgedKind::UnsupportedLanguage, 19), [("app".into(), 2), ("app/wire/v1".into(), 19)]);
    }
}
