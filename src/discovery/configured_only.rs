//! Makes a project of a folder in which no language found one, but to which `polymut.toml` gives a test command.

use super::source_file::read_source;
use crate::adapter::test_style::WrittenTests;
use crate::adapter::{DiscoveredProject, FileListing, Language, ProjectTools, TestPatterns};
use crate::model::{Omission, is_inside, name_of, parent, pattern, relative_to};

/// Makes a project of the language's sources in `folder`, if there are any. They are taken away from any of the
/// `others` that lies above the folder, and left to any that lies inside it.
pub(super) fn project_in(
    listing: &FileListing,
    language: &dyn Language,
    patterns: &TestPatterns,
    folder: &str,
    others: Vec<&mut DiscoveredProject>,
) -> Option<DiscoveredProject> {
    let mut own = Vec::from_iter(listing.with_extension(language.extensions()).filter(|file| is_inside(file, folder)));
    for other in others {
        if is_inside(&other.path, folder) {
            own.retain(|file| !is_inside(file, &other.path));
        } else {
            other.sources.retain(|file| !is_inside(file, folder));
            other.other_code.retain(|(file, _)| !is_inside(file, folder));
        }
    }
    let (mut tests, mut sources): (Vec<&str>, Vec<&str>) =
        own.into_iter().partition(|file| patterns.test_file.is_match(relative_to(file, folder)));
    let is_in_test_folder =
        |file: &str| patterns.test_file.is_match(&format!("{}/", parent(relative_to(file, folder))));
    let imports = match tests.iter().all(|file| is_in_test_folder(file)) {
        true => String::new(),
        false => import_lines(listing, &sources),
    };
    sources.extend(tests.extract_if(.., |file| !is_in_test_folder(file) && is_used(listing, language, file, &imports)));
    sources.sort_unstable();
    (!sources.is_empty()).then(|| DiscoveredProject {
        path: folder.to_owned(),
        sources: sources.into_iter().map(str::to_owned).collect(),
        other_code: tests.into_iter().map(|file| (file.to_owned(), Omission::TestCode)).collect(),
        tools: ProjectTools::default(),
    })
}

/// Returns the lines with which these files may bring in others.
fn import_lines(listing: &FileListing, files: &[&str]) -> String {
    let import = pattern(r"(?m)^.*\b(import|from|require|use)\b.*\n?");
    let texts = files.iter().filter_map(|file| listing.read(file));
    texts.map(|text| import.find_iter(&text).map(|line| line.as_str()).collect::<String>() + "\n").collect()
}

/// Returns whether a file that is named like a test holds none, and the sources import it. No runner can be asked here.
fn is_used(listing: &FileListing, language: &dyn Language, file: &str, imports: &str) -> bool {
    let stem = name_of(file).rsplit_once('.').map_or(file, |(stem, _)| stem);
    let is_imported = !language.test_conventions().test_words.contains(&stem)
        && imports.contains(stem)
        && pattern(&format!(r"\b{}\b", regex::escape(stem))).is_match(imports);
    let holds_tests = |source| WrittenTests::read(language.test_style(), language.syntax(), &source).assert_anything();
    is_imported && !read_source(language, &listing.root, file).is_some_and(holds_tests)
}
