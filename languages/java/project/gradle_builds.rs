//! Works out from their scripts which Gradle builds a repository has, and which use the sources of others.

use std::collections::{BTreeMap, BTreeSet};

use super::gradle_scripts::{GradleMention, GradleVerb, mentions};
use crate::adapter::{ExampleKind, FileListing};
use crate::model::{is_inside, join, name_of, parent, parent_folders, path_and_parents};

/// The names of Gradle's scripts: first the two of a settings script, then the two of a build script.
pub const GRADLE_SCRIPTS: &[&str] = &["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];

/// One start of Gradle, which tests a build and those that it includes. Folders are relative to the root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GradleInvocation {
    pub folder: String,
    /// Each included build whose tests run too, with the one build through which they are run.
    pub includers: BTreeMap<String, String>,
}

/// A repository's Gradle builds. Each is known by its folder.
#[derive(Default)]
pub struct GradleBuilds<'a> {
    settings_folders: BTreeSet<&'a str>,
    script_folders: BTreeSet<&'a str>,
    /// Each build that always includes another, with that one.
    inclusions: BTreeSet<(&'a str, &'a str)>,
    /// Each build that may compile the sources in a folder of another build or of none, with that folder.
    uses: BTreeSet<(&'a str, String)>,
    /// The builds that are included for their plugins.
    plugin_builds: BTreeSet<&'a str>,
}

impl<'a> GradleBuilds<'a> {
    /// Reads these settings scripts and build scripts.
    pub fn read(listing: &FileListing, scripts: &[&'a str]) -> Self {
        let is_settings = |script: &str| GRADLE_SCRIPTS[..2].contains(&name_of(script));
        let mut builds = Self {
            settings_folders: scripts.iter().filter(|it| is_settings(it)).map(|it| parent(it)).collect(),
            script_folders: scripts.iter().map(|it| parent(it)).collect(),
            ..Self::default()
        };
        for script in scripts {
            let (Some(build), Some(text)) = (builds.build_of(script), listing.read(script)) else { continue };
            let mentions = mentions(&text);
            // A path that leaves the folder may reach its statement through a variable.
            let adds_folders = is_settings(script) || text.contains("srcDir") || text.contains("setSrcDirs");
            for mention in &mentions {
                match &mention.path {
                    Some(path) if mention.verb.is_none() && !(adds_folders && path.contains("..")) => {}
                    Some(path) if is_settings(script) => builds.add_from_settings(build, join(build, path), mention),
                    Some(_) if mention.verb == Some(GradleVerb::Include) => {}
                    Some(path) => [parent(script), build].iter().for_each(|it| builds.add_use(build, join(it, path))),
                    None => builds.add_computed_inclusions(build, &mentions, mention),
                }
            }
        }
        builds
    }

    /// Returns the build that a file lies in: that of the nearest settings script, or else of the nearest build script.
    pub fn build_of(&self, file: &str) -> Option<&'a str> {
        let nearest = |folders: &BTreeSet<&'a str>| parent_folders(file).find_map(|it| folders.get(it).copied());
        nearest(&self.settings_folders).or_else(|| nearest(&self.script_folders))
    }

    /// Returns whether another build includes this one for its plugins.
    pub fn is_for_plugins(&self, build: &str) -> bool {
        self.plugin_builds.contains(build)
    }

    /// Returns the project that a file belongs to, and the builds that must be started to run all of its tests.
    /// An included build is part of the one build that includes it, if it lies in that one's folder.
    pub fn project_of(&self, file: &str) -> Option<(&'a str, BTreeSet<&'a str>)> {
        let users = self.uses.iter().filter(|(_, folder)| is_inside(file, folder)).map(|(user, _)| *user);
        let builds = Vec::from_iter(self.build_of(file).into_iter().chain(users));
        let own = *builds.first()?;
        let project = match Vec::from_iter(self.outermost(own))[..] {
            [outer] if is_inside(own, outer) => outer,
            _ => own,
        };
        let counted = builds.into_iter().filter(|user| *user == own || tests_count_for(user, own));
        Some((project, counted.flat_map(|build| self.outermost(build)).collect()))
    }

    /// Returns the invocation that starts in this build.
    pub fn invocation(&self, folder: &'a str) -> GradleInvocation {
        let (mut includers, mut unread) = (BTreeMap::new(), vec![folder]);
        while let Some(next) = unread.pop() {
            for &(includer, build) in self.inclusions.iter().filter(|(includer, _)| *includer == next) {
                if build != folder && !includers.contains_key(build) {
                    includers.insert(build.to_owned(), includer.to_owned());
                    unread.push(build);
                }
            }
        }
        GradleInvocation { folder: folder.to_owned(), includers }
    }

    /// Returns the builds that include this one at any depth and that none includes, or else itself.
    fn outermost(&self, build: &'a str) -> BTreeSet<&'a str> {
        let includers_of = |inner: &'a str| self.inclusions.iter().filter(move |it| it.1 == inner).map(|it| it.0);
        let (mut all, mut unread) = (BTreeSet::from([build]), vec![build]);
        while let Some(next) = unread.pop() {
            unread.extend(includers_of(next).filter(|includer| all.insert(includer)));
        }
        let outermost = BTreeSet::from_iter(all.iter().copied().filter(|it| includers_of(it).next().is_none()));
        // Builds may include each other.
        if outermost.is_empty() { all.into_iter().take(1).collect() } else { outermost }
    }

    fn all(&self) -> impl Iterator<Item = &'a str> {
        self.script_folders.iter().filter_map(|folder| self.build_at(folder))
    }

    /// Returns the build whose root is this folder.
    fn build_at(&self, folder: &str) -> Option<&'a str> {
        self.build_of(&join(folder, "file")).filter(|build| *build == folder)
    }

    fn add_from_settings(&mut self, build: &'a str, folder: String, mention: &GradleMention) {
        let Some(other) = self.build_at(&folder) else { return self.add_use(build, folder) };
        if mention.is_for_plugins {
            self.plugin_builds.insert(other);
        } else if mention.is_conditional || mention.verb.is_none() {
            self.uses.insert((build, folder));
        } else if other != build && tests_count_for(build, other) && tests_count_for(other, build) {
            self.inclusions.insert((build, other));
        }
    }

    /// Includes the builds in the folders that the script names anywhere, or else all below its own.
    fn add_computed_inclusions(&mut self, build: &'a str, all: &[GradleMention], mention: &GradleMention) {
        let named = all.iter().filter(|it| it.verb.is_none()).filter_map(|it| Some(join(build, it.path.as_ref()?)));
        let named = Vec::from_iter(named.filter(|folder| !is_inside(build, folder)));
        let below = |folders: &[String]| {
            Vec::from_iter(self.all().filter(|other| folders.iter().any(|folder| is_inside(other, folder))))
        };
        let included = Some(below(&named)).filter(|it| !it.is_empty()).unwrap_or_else(|| below(&[build.to_owned()]));
        included.into_iter().for_each(|other| self.add_from_settings(build, other.to_owned(), mention));
    }

    fn add_use(&mut self, build: &'a str, folder: String) {
        if !is_inside(build, &folder) && self.build_of(&join(&folder, "file")) != Some(build) {
            self.uses.insert((build, folder));
        }
    }
}

/// Returns whether the tests of one build judge another. Those of an example judge only the same example.
fn tests_count_for(build: &str, other: &str) -> bool {
    path_and_parents(build).all(|folder| is_inside(other, folder) || ExampleKind::by_name(name_of(folder)).is_none())
}
