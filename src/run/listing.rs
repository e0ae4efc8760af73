//! Lists the files among which projects are looked for.

use std::path::Path;
use std::sync::Arc;

use ignore::WalkBuilder;

use super::{Languages, ProjectRule, Scope};
use crate::adapter::FileListing;
use crate::model::{is_below, name_of};
use crate::sandbox::Conventions;
use crate::system;

/// Folders of other people's code, of generated code and of test data.
const PASSED_OVER: &[&str] = &[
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
/// The same, except among sources, where users' own modules have such names too.
const PASSED_OVER_OUTSIDE_SOURCES: &[&str] = &["vendor", "fixtures"];
/// Tools' output, except among sources and where the folder is a package itself.
const OUTPUT: &[&str] = &["build", "dist", "out", "target", "coverage"];

pub(super) fn list_files(root: &Path, languages: Languages, scope: &Arc<Scope>, rules: &[ProjectRule]) -> FileListing {
    let relative = {
        let root = root.to_owned();
        move |path: &Path| Some(path.strip_prefix(&root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    let is_wanted = {
        let (relative, scope) = (relative.clone(), scope.clone());
        let configured: Vec<String> = rules.iter().map(|rule| rule.path.clone()).collect();
        move |path: &Path| {
            let Some(folder) = relative(path) else { return true };
            let is_named = scope.names(&folder) || configured.iter().any(|project| is_below(project, &folder));
            languages.folder(path).is_none() && (is_named || !is_passed_over(&folder, path, languages))
        }
    };
    let is_in_git = root.join(".git").exists();
    let mut paths = if is_in_git { system::tracked_but_ignored(root) } else { Vec::new() };
    paths.retain(|file| file.ancestors().skip(1).take_while(|folder| *folder != root).all(&is_wanted));

    // The walk never applies ignore rules to where it starts, so a PATH that git ignores is read too.
    let mut walk = WalkBuilder::new(root);
    for target in scope.targets.iter().filter(|target| target.path != ".") {
        walk.add(root.join(&target.path));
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

fn is_passed_over(folder: &str, full_path: &Path, languages: Languages) -> bool {
    let name = name_of(folder);
    let is_module = |path: &Path| {
        languages.0.iter().filter_map(|language| language.package_file()).any(|file| path.join(file).is_file())
    };
    let is_among_sources = || folder.split('/').any(|part| part == "src") || full_path.parent().is_some_and(is_module);
    let is_package = || {
        let has_manifest = languages.0.iter().any(|language| full_path.join(language.manifest()).is_file());
        is_module(full_path) || has_manifest && full_path.join("src").is_dir()
    };
    name.starts_with('.')
        || PASSED_OVER.contains(&name)
        || PASSED_OVER_OUTSIDE_SOURCES.contains(&name) && !is_among_sources()
        || OUTPUT.contains(&name) && !is_among_sources() && !is_package()
}
