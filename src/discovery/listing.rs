//! Lists the files among which the languages look for projects.

use std::path::Path;
use std::sync::Arc;

use ignore::WalkBuilder;

use super::languages::Languages;
use super::scope::MutantScope;
use crate::adapter::FileListing;
use crate::config::ProjectRule;
use crate::model::{is_inside, name_of};
use crate::sandbox::Conventions;
use crate::system;

/// Folders of third-party code, generated code and test data.
const SKIPPED_FOLDERS: &[&str] = &[
    "third_party",
    "third-party",
    "vendored",
    "_vendor",
    "bower_components",
    "site-packages",
    "generated",
    "__generated__",
    "generated-sources",
    "__fixtures__",
    "testdata",
    "test-data",
    "test_data",
    "test-fixtures",
    "test_fixtures",
];
/// Folders that are skipped except among sources, where users' own modules have these names too.
const SKIPPED_OUTSIDE_SOURCES: &[&str] = &["vendor", "fixtures"];
/// Folders of build output. They are skipped except among sources, and where the folder is a package itself.
const OUTPUT_FOLDERS: &[&str] = &["build", "dist", "out", "target", "coverage"];

/// Lists the repository's files without ignored, hidden, third-party and generated folders. A folder that a PATH or a
/// `[[project]]` table names is listed all the same.
pub fn list_files(root: &Path, languages: Languages, scope: &Arc<MutantScope>, rules: &[ProjectRule]) -> FileListing {
    let relative = {
        let root = root.to_owned();
        move |path: &Path| Some(path.strip_prefix(&root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    let is_wanted = {
        let (relative, scope) = (relative.clone(), scope.clone());
        let configured: Vec<String> = rules.iter().map(|rule| rule.path.clone()).collect();
        move |path: &Path| {
            let Some(folder) = relative(path) else { return true };
            let is_named =
                scope.names_explicitly(&folder) || configured.iter().any(|project| is_inside(project, &folder));
            languages.folder(path).is_none() && (is_named || !is_skipped(&folder, path, languages))
        }
    };
    let is_in_git = root.join(".git").exists();
    let mut paths = if is_in_git { system::tracked_but_ignored(root) } else { Vec::new() };
    paths.retain(|file| file.ancestors().skip(1).take_while(|folder| *folder != root).all(&is_wanted));

    // The walk never applies ignore rules to where it starts, so a PATH that git ignores is read too.
    let mut walk = WalkBuilder::new(root);
    for named in scope.paths.iter().filter(|named| named.path != ".") {
        walk.add(root.join(&named.path));
    }
    walk.hidden(false).require_git(false).parents(is_in_git).git_global(false);
    walk.filter_entry(move |entry| !entry.file_type().is_some_and(|kind| kind.is_dir()) || is_wanted(entry.path()));
    let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    paths.extend(files.map(ignore::DirEntry::into_path));

    let mut files: Vec<String> = paths.iter().filter_map(|path| relative(path)).collect();
    files.sort();
    files.dedup();
    FileListing { root: root.to_owned(), files }
}

fn is_skipped(folder: &str, full_path: &Path, languages: Languages) -> bool {
    let name = name_of(folder);
    let is_module = |path: &Path| {
        languages.iter().filter_map(|language| language.package_file()).any(|file| path.join(file).is_file())
    };
    let is_among_sources = || folder.split('/').any(|part| part == "src") || full_path.parent().is_some_and(is_module);
    let is_package = || {
        let has_manifest = languages.iter().any(|language| full_path.join(language.manifest()).is_file());
        is_module(full_path) || has_manifest && full_path.join("src").is_dir()
    };
    name.starts_with('.')
        || SKIPPED_FOLDERS.contains(&name)
        || SKIPPED_OUTSIDE_SOURCES.contains(&name) && !is_among_sources()
        || OUTPUT_FOLDERS.contains(&name) && !is_among_sources() && !is_package()
}
