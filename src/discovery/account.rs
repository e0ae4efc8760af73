//! Accounts for the code files that are known to get no verdicts before any of them is read.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::languages::Languages;
use super::listing::RepositoryFiles;
use super::other_languages::other_language_of;
use super::scope::MutantScope;
use super::skipped_folders::FolderSkip;
use crate::adapter::{DiscoveredProject, Language};
use crate::model::{Omission, Unjudged, UnjudgedKind, name_of, parent, parent_folders, relative_to};
use crate::system;

/// How many entries behind a link to a folder are searched for code.
const SEARCHED_BEHIND_A_LINK: usize = 2000;

/// A project as it was discovered, with its language.
pub(super) type LanguageProject = (&'static dyn Language, DiscoveredProject);

/// Returns an entry for each code file in scope that is no test, and that is no project's source or is excluded.
pub(super) fn account_for(
    files: &RepositoryFiles,
    projects: &[LanguageProject],
    languages: Languages,
    scope: &MutantScope,
) -> Vec<Unjudged> {
    let patterns = LazyCell::new(|| languages.test_patterns());
    let sources: HashSet<&String> = projects.iter().flat_map(|(_, project)| &project.sources).collect();
    let omissions = projects.iter().flat_map(|(_, project)| &project.other_code);
    let omissions: HashMap<&String, &Omission> = omissions.map(|(file, omission)| (file, omission)).collect();
    let is_wanted = |file: &&String| {
        let is_chosen = match languages.of_file(file) {
            Some(language) => scope.contains_language(language.name().0),
            None => scope.languages.is_empty() && other_language_of(file).is_some(),
        };
        is_chosen && scope.contains_path(file)
    };

    let of_listed = |file: &String| match omissions.get(file) {
        _ if sources.contains(file) => exclusion_of(file, scope),
        Some(omission) => Unjudged::omitted(file, omission),
        None if languages.of_file(file).is_none() => (!patterns.test_file.is_match(file)).then(|| unsupported(file)),
        None => (!patterns.test_or_support_file.is_match(file)).then(|| in_no_project(file)),
    };
    let of_skipped = |(file, (folder, skip)): &(String, (String, FolderSkip))| {
        // A build may compile a file whatever its folder is called.
        if sources.contains(file) || omissions.contains_key(file) {
            return is_wanted(&file).then(|| of_listed(file))?;
        }
        let around = match skip {
            FolderSkip::MarkedAsGenerated => file.clone(),
            _ => format!("{}/{}", parent(folder), relative_to(file, folder)),
        };
        (is_wanted(&file) && !patterns.test_file.is_match(&around)).then(|| in_skipped_folder(file, folder, *skip))
    };
    let of_link = |link: &String| {
        let is_test = || patterns.test_file.is_match(&format!("{link}/"));
        let is_in_scope = is_wanted(&link) || scope.contains_path(link) && files.listing.root.join(link).is_dir();
        (is_in_scope && !is_test()).then(|| behind_link(link, files, languages))?
    };
    let of_misnamed = |file: &String| {
        let entry = Unjudged::new(file, UnjudgedKind::Unreadable, "its path is not UTF-8").with_remedy("Rename it.");
        (languages.of_file(file).is_some() && !patterns.test_file.is_match(file)).then_some(entry)
    };
    let entries = (files.listing.files.iter().filter(is_wanted).filter_map(of_listed))
        .chain(files.skipped.iter().filter_map(of_skipped))
        .chain(files.links.iter().filter_map(of_link))
        .chain(files.misnamed.iter().filter(is_wanted).filter_map(of_misnamed));

    let folders: HashSet<_> = projects.iter().map(|(language, project)| (language.name().0, &*project.path)).collect();
    let completed = |entry: Unjudged| {
        let entry = exclusion_of(&entry.path, scope).unwrap_or(entry);
        let own = languages.of_file(&entry.path).map(|language| language.name().0);
        let project = own.and_then(|own| parent_folders(&entry.path).find(|it| folders.contains(&(own, *it))));
        let language = own.or_else(|| other_language_of(&entry.path));
        Unjudged { project: project.map(str::to_owned), language: language.map(str::to_owned), ..entry }
    };
    entries.map(completed).collect()
}

fn exclusion_of(file: &str, scope: &MutantScope) -> Option<Unjudged> {
    let reason = if scope.excludes(file) {
        "`exclude` in polymut.toml matches it"
    } else if !scope.includes(file) {
        "`include` in polymut.toml does not match it"
    } else {
        return None;
    };
    Some(Unjudged::new(file, UnjudgedKind::Excluded, reason))
}

fn unsupported(file: &str) -> Unjudged {
    let reason = format!("polymut does not support {}", other_language_of(file).unwrap_or_default());
    Unjudged::new(file, UnjudgedKind::UnsupportedLanguage, reason)
}

fn in_no_project(file: &str) -> Unjudged {
    Unjudged::new(file, UnjudgedKind::NoProject, "no project has it among its sources")
        .with_remedy("Add it to a project, give its folder a `command` in polymut.toml, or exclude it.")
}

fn in_skipped_folder(file: &str, folder: &str, skip: FolderSkip) -> Unjudged {
    let (kind, content) = match skip {
        FolderSkip::OfTool => (UnjudgedKind::SkippedFolder, "holds installed packages or a tool's output"),
        FolderSkip::ToolSettings => (UnjudgedKind::NotProduct, "holds a tool's settings"),
        FolderSkip::Hidden => (UnjudgedKind::SkippedFolder, "is hidden"),
        FolderSkip::ThirdParty => (UnjudgedKind::ThirdParty, "is named like third-party code"),
        FolderSkip::Generated => (UnjudgedKind::SkippedFolder, "is named like generated code"),
        FolderSkip::MarkedAsGenerated => {
            return Unjudged::new(file, UnjudgedKind::Generated, ".gitattributes marks it as generated")
                .with_remedy("Unset `linguist-generated` for it, or exclude it.");
        }
        FolderSkip::TestData => (UnjudgedKind::SkippedFolder, "is named like test data"),
        FolderSkip::Output => (UnjudgedKind::SkippedFolder, "is named like build output"),
    };
    let remedy = match skip {
        FolderSkip::OfTool => "Move it, or exclude the folder.",
        _ => "Move it, name the folder as a PATH, or exclude the folder.",
    };
    Unjudged::new(file, kind, format!("the folder `{}` {content}", name_of(folder))).with_remedy(remedy)
}

/// Returns the entry for a link that leads to code. A folder of the repository needs none, since its files have theirs.
fn behind_link(link: &str, files: &RepositoryFiles, languages: Languages) -> Option<Unjudged> {
    let root = &files.listing.root;
    let target = dunce::canonicalize(root.join(link)).ok()?;
    let inside = target.strip_prefix(root).ok().map(system::with_slashes);
    let is_code = |file: &str| languages.of_file(file).is_some() || other_language_of(file).is_some();
    if target.is_dir() {
        let behind = || ignore::Walk::new(&target).flatten().take(SEARCHED_BEHIND_A_LINK);
        if inside.is_some() || !behind().any(|entry| is_code(&entry.file_name().to_string_lossy())) {
            return None;
        }
    } else if let Some(file) = inside.filter(|file| is_code(file) && files.listing.files.binary_search(file).is_ok()) {
        return Some(Unjudged::new(link, UnjudgedKind::Alias, format!("it is a symbolic link to {file}")));
    }
    let entry = Unjudged::new(link, UnjudgedKind::Link, "it is a symbolic link, and polymut writes through none");
    Some(entry.with_remedy("Replace the link with the code, or exclude it."))
}
