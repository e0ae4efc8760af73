//! Tells the members of a build that lie below a `src` folder from the sample projects that tests keep there.

use std::collections::BTreeSet;

use super::gradle_builds::GRADLE_SCRIPTS;
use super::gradle_scripts::mentions;
use super::pom::Poms;
use crate::adapter::FileListing;
use crate::model::{join, name_of, parent, parent_folders};

/// A repository's files, and the folders that its builds have as members.
pub struct JavaLayout<'a> {
    pub listing: &'a FileListing,
    members: BTreeSet<String>,
}

impl<'a> JavaLayout<'a> {
    /// Finds the modules that the poms list, and the folders that the settings scripts name.
    pub fn read(listing: &'a FileListing, poms: &Poms) -> Self {
        let (settings_names, build_names) = GRADLE_SCRIPTS.split_at(2);
        let tops = poms.top_level().into_iter().filter(|top| !is_in_source_folder(listing, top, &["pom.xml"]));
        let mut members = BTreeSet::from_iter(tops.flat_map(|top| poms.reactor(top)).map(|pom| parent(pom).to_owned()));
        let settings = settings_names.iter().flat_map(|name| listing.named(name));
        for script in settings.filter(|script| !is_in_source_folder(listing, script, GRADLE_SCRIPTS)) {
            let named = mentions(&listing.read(script).unwrap_or_default()).into_iter().filter(|it| it.verb.is_some());
            members.extend(named.filter_map(|it| Some(join(parent(script), &it.path?))));
        }
        // A settings script may compute the folders of its subprojects. A sample would have settings of its own.
        let folders = build_names.iter().flat_map(|name| listing.named(name)).map(parent);
        let has_settings = |folder: &str| settings_names.iter().any(|name| has_file(listing, folder, name));
        members.extend(folders.filter(|it| name_of(parent(it)) == "src" && !has_settings(it)).map(str::to_owned));
        Self { listing, members }
    }

    /// Returns whether a manifest is test data or a template: it is no member, and lies below the `src` of a project
    /// that has a manifest with one of these names.
    pub fn is_sample(&self, manifest: &str, names: &[&str]) -> bool {
        !self.members.contains(parent(manifest)) && is_in_source_folder(self.listing, manifest, names)
    }

    /// Returns whether a file is part of a sample project.
    pub fn is_in_sample(&self, file: &str) -> bool {
        parent_folders(file).any(|folder| {
            let mut names = GRADLE_SCRIPTS.iter().copied().chain(["pom.xml"]);
            names.any(|name| has_file(self.listing, folder, name) && self.is_sample(&join(folder, name), &[name]))
        })
    }

    /// Returns the folder of the nearest member above a file of this build, or else the build's own.
    pub fn member_of<'f>(&self, file: &'f str, build: &'f str) -> &'f str {
        parent_folders(file).find(|folder| *folder == build || self.members.contains(*folder)).unwrap_or(build)
    }
}

fn is_in_source_folder(listing: &FileListing, manifest: &str, names: &[&str]) -> bool {
    let mut owners = parent_folders(manifest).filter(|folder| name_of(folder) == "src").map(parent);
    owners.any(|owner| names.iter().any(|name| has_file(listing, owner, name)))
}

fn has_file(listing: &FileListing, folder: &str, name: &str) -> bool {
    listing.files.binary_search(&join(folder, name)).is_ok()
}
