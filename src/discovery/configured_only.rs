//! Makes a project of a folder in which no language found one, but to which `polymut.toml` gives a test command.

use crate::adapter::{DiscoveredProject, FileListing, Language, ProjectTools, TestPatterns};
use crate::model::is_inside;

/// Makes a project of the language's sources in `folder`, if there are any. They are taken away from any of the
/// `others` that lies above the folder, and left to any that lies inside it.
pub(super) fn project_in(
    listing: &FileListing,
    language: &dyn Language,
    patterns: &TestPatterns,
    folder: &str,
    others: Vec<&mut DiscoveredProject>,
) -> Option<DiscoveredProject> {
    let own = listing.with_extension(language.extensions()).filter(|file| is_inside(file, folder));
    let is_test = |file: &str| patterns.test_file.is_match(file.strip_prefix(folder).unwrap_or(file));
    let mut sources: Vec<String> = own.filter(|file| !is_test(file)).map(str::to_owned).collect();
    for other in others {
        if is_inside(&other.path, folder) {
            sources.retain(|file| !is_inside(file, &other.path));
        } else {
            other.sources.retain(|file| !is_inside(file, folder));
        }
    }
    (!sources.is_empty()).then(|| DiscoveredProject {
        path: folder.to_owned(),
        sources,
        other_code: Vec::new(),
        tools: ProjectTools::default(),
    })
}
