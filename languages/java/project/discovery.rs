//! Finds the Maven and Gradle projects of a repository, and their source files, without starting either tool.
//!
//! A build can compile any folder, so each file that may be main code is taken as a source. The baseline then asks the
//! build what it does with that file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::examples::{self, has_file_below};
use super::gradle_builds::{GRADLE_SCRIPTS, GradleBuilds, GradleInvocation};
use super::layout::JavaLayout;
use super::maven::MavenModule;
use super::pom::Poms;
use crate::adapter::FileListing;
use crate::model::{Omission, is_inside, join, parent, parent_folders, pattern, relative_to};

/// Matches the text of a class from which JUnit or TestNG collects tests.
static HOLDS_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    let marks = r"@(Test|ParameterizedTest|RepeatedTest|TestFactory)\b|class\s+\w+\s+extends\s+TestCase\b";
    pattern(&format!(r"(?ms)^import\s+(org\.junit|junit\.framework|org\.testng)\..*^[ \t\w]*({marks})"))
});

/// The folders in which the two tools expect code that extends the build.
const BUILD_FOLDERS: &[&str] = &["buildSrc", "build-logic", ".mvn"];
const PART_OF_THE_BUILD: &str = "it is part of the build";

/// A Maven reactor or a Gradle build. All paths are relative to the root.
#[derive(Default)]
pub struct JavaProject {
    /// The modules of a Maven reactor. A Gradle build has none.
    pub maven_modules: Vec<MavenModule>,
    /// The starts of Gradle that test the sources. A Maven reactor has none.
    pub gradle_invocations: Vec<GradleInvocation>,
    /// The files that are or may be main code.
    pub sources: BTreeSet<String>,
    /// Those of the sources that lie in no folder which is known to hold main code.
    pub undeclared: BTreeSet<String>,
    pub other_code: Vec<(String, Omission)>,
}

/// Finds the projects, by their folders. A reactor is one project, since a module's tests may be in a sibling module.
/// A folder with both a pom and a Gradle script is left to Maven.
pub fn discover(listing: &FileListing) -> BTreeMap<String, JavaProject> {
    let poms = Poms::read(listing);
    let layout = JavaLayout::read(listing, &poms);
    let mut unclaimed: BTreeSet<&str> = listing.with_extension(&["java"]).collect();
    let (mut projects, mut reactor_of) = (BTreeMap::new(), BTreeMap::new());
    // The deepest comes first, so that it keeps its files if it lies in another project's source folder.
    for top in poms.top_level().into_iter().rev().filter(|top| !layout.is_sample(top, &["pom.xml"])) {
        let project = reactor(listing, &poms, top, &mut unclaimed);
        reactor_of.extend(project.maven_modules.iter().map(|module| (module.folder.clone(), parent(top))));
        projects.insert(parent(top).to_owned(), project);
    }
    let scripts = GRADLE_SCRIPTS.iter().flat_map(|name| listing.named(name));
    let scripts = Vec::from_iter(scripts.filter(|script| !layout.is_sample(script, GRADLE_SCRIPTS)));
    let builds = GradleBuilds::read(listing, &scripts);
    for file in unclaimed {
        let build = builds.build_of(file);
        let nearest = parent_folders(file).find(|it| reactor_of.contains_key(*it) || build == Some(it));
        if let Some((module, top)) = nearest.and_then(|folder| reactor_of.get_key_value(folder)) {
            projects.entry((*top).to_owned()).or_default().add_by_convention(&layout, module, file);
        } else if let Some((top, started)) = builds.project_of(file) {
            projects.entry(top.to_owned()).or_default().add_to_gradle_build(&layout, &builds, file, started);
        }
    }
    leave_out_examples(listing, &mut projects);
    projects
}

fn leave_out_examples(listing: &FileListing, projects: &mut BTreeMap<String, JavaProject>) {
    let modules = Vec::from_iter(projects.values().flat_map(|project| &project.maven_modules));
    let reasons = examples::find(listing, projects.values().flat_map(|project| &project.sources), &modules);
    for project in projects.values_mut() {
        for file in project.sources.extract_if(.., |file| reasons.contains_key(file)) {
            project.undeclared.remove(&file);
            let omission = Omission::NotProduct(reasons[&file].to_owned());
            project.other_code.push((file, omission));
        }
    }
}

/// Returns a reactor with the files in the folders that its poms declare, and takes those out of `unclaimed`.
fn reactor(listing: &FileListing, poms: &Poms, top: &String, unclaimed: &mut BTreeSet<&str>) -> JavaProject {
    let (reactor, mut project) = (poms.reactor(top), JavaProject::default());
    let folders = Vec::from_iter(reactor.iter().map(|pom| poms.source_folders(pom)));
    for (main, test) in &folders {
        let depth_in = |folders: &[String], file: &str| {
            parent_folders(file).position(|above| folders.iter().any(|folder| folder == above)).unwrap_or(usize::MAX)
        };
        let is_main = |file: &&str| {
            main.iter().any(|folder| is_inside(file, folder)) && depth_in(main, file) <= depth_in(test, file)
        };
        for file in unclaimed.extract_if(.., is_main) {
            if depth_in(main, file) == depth_in(test, file) {
                project.add_undeclared(listing, file);
            } else {
                project.sources.insert(file.to_owned());
            }
        }
    }
    let is_test = |file: &&str| folders.iter().flat_map(|(_, test)| test).any(|folder| is_inside(file, folder));
    project.other_code.extend(unclaimed.extract_if(.., is_test).map(|file| (file.to_owned(), Omission::TestCode)));
    let module = |pom: &&String| MavenModule {
        folder: parent(pom).to_owned(),
        users: poms.users_of(pom, &reactor).into_iter().map(|user| parent(user).to_owned()).collect(),
    };
    JavaProject { maven_modules: reactor.iter().map(module).collect(), ..project }
}

impl JavaProject {
    /// Adds a file that is tested by starting Gradle in these folders.
    fn add_to_gradle_build<'a>(
        &mut self,
        layout: &JavaLayout,
        builds: &GradleBuilds<'a>,
        file: &str,
        started: BTreeSet<&'a str>,
    ) {
        let build = builds.build_of(file).unwrap_or(".");
        let has_tests = || {
            parent_folders(file).any(|it| is_inside(it, build) && has_file_below(layout.listing, &join(it, "src/test")))
        };
        if builds.is_for_plugins(build) && !has_tests() {
            self.other_code.push((file.to_owned(), Omission::NotProduct(PART_OF_THE_BUILD.to_owned())));
        } else {
            self.add_by_convention(layout, layout.member_of(file, build), file);
        }
        for folder in started {
            if !self.gradle_invocations.iter().any(|known| known.folder == folder) {
                self.gradle_invocations.push(builds.invocation(folder));
            }
        }
    }

    /// Adds a file below `folder`, going by the layout that both tools have by default.
    fn add_by_convention(&mut self, layout: &JavaLayout, folder: &str, file: &str) {
        let parts = Vec::from_iter(relative_to(file, folder).split('/'));
        let below_src = &parts[parts.iter().position(|part| *part == "src").unwrap_or(parts.len())..];
        let not_product = |reason: &str| Omission::NotProduct(reason.to_owned());
        let omission = match below_src {
            _ if file.split('/').take_while(|part| *part != "src").any(|part| BUILD_FOLDERS.contains(&part)) => {
                not_product(PART_OF_THE_BUILD)
            }
            [_, "jmh", ..] => not_product("it is part of a JMH benchmark"),
            [_, "main", "java", ..] => {
                self.sources.insert(file.to_owned());
                return;
            }
            [_, "test" | "testFixtures", "java" | "groovy" | "kotlin" | "scala" | "resources", ..] => {
                Omission::TestCode
            }
            [_, _, "resources", ..] => not_product("it is a resource, which the build does not compile"),
            _ if layout.is_in_sample(file) => not_product("it is part of a sample project"),
            _ => return self.add_undeclared(layout.listing, file),
        };
        self.other_code.push((file.to_owned(), omission));
    }

    fn add_undeclared(&mut self, listing: &FileListing, file: &str) {
        if listing.read(file).is_some_and(|text| HOLDS_TESTS.is_match(&text)) {
            self.other_code.push((file.to_owned(), Omission::TestCode));
        } else {
            self.sources.insert(file.to_owned());
            self.undeclared.insert(file.to_owned());
        }
    }
}
