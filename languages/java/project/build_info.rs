//! How a build tool compiled a project and started its tests, in enough detail to do both without the tool.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::source_sets::SourceSets;
use crate::adapter::WorkerEnv;

/// The name of the saved [`JavaBuildInfo`] in a sandbox's scratch folder.
const FILE: &str = "java-build.json";

/// What one run of the project's own build and tests has shown. Its paths lead into the sandbox of that run.
#[derive(Default, Deserialize, Serialize)]
pub struct JavaBuildInfo {
    /// The JDK on which the build tool ran.
    pub java_home: PathBuf,
    /// The folders that hold what was built, such as each module's `target`. They need not exist.
    pub build_folders: Vec<PathBuf>,
    /// The runs of javac in the build's order, so each comes after those that it depends on.
    pub compilations: Vec<JavaCompilation>,
    pub source_sets: SourceSets,
    /// The JVM of each execution of Surefire or Failsafe that had tests, in the build's order.
    pub test_jvms: Vec<TestJvmSpec>,
    /// The full names of the project's classes that ran as part of the build, as those of a code generator do.
    pub classes_run_by_build: BTreeSet<String>,
    /// Those of them that ran only inside [`Self::compilations`], as those of an annotation processor do.
    pub classes_run_only_by_javac: BTreeSet<String>,
    /// The jars and other archives that the build has packaged.
    pub archives: Vec<PathBuf>,
    /// Whether the build also compiles Kotlin, Scala or Groovy.
    pub compiles_other_languages: bool,
    /// Why the build also runs tests that the fast engine cannot, if it does.
    pub untraced_tests: Option<String>,
    /// The number of test cases that passed or failed, by the build tool's own count.
    pub counted_cases: usize,
    /// The same number by its XML reports. Each of the two is wrong for some kinds of test.
    pub reported_cases: usize,
    /// The time that building and testing took.
    pub duration: Duration,
}

/// One run of javac, such as for a module's main sources.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct JavaCompilation {
    /// The source files that were compiled.
    pub files: BTreeSet<PathBuf>,
    /// The folder for the class files.
    pub output: PathBuf,
    /// The files that were in that folder before javac ran, such as resources, relative to it.
    pub earlier_files: BTreeSet<PathBuf>,
    /// The folder for the sources that annotation processors generate, if the build names one.
    pub generated_sources: Option<PathBuf>,
    /// The class path and the module path together.
    pub class_path: Vec<PathBuf>,
    /// The sources' encoding. It is empty for the platform's default.
    pub encoding: String,
    /// The other options, without those that only lint.
    pub options: Vec<String>,
}

/// How the build tool started the JVM that ran one module's tests. Surefire calls such a JVM a fork.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct TestJvmSpec {
    pub working_folder: PathBuf,
    /// The `java` program.
    pub java: PathBuf,
    pub jvm_options: Vec<String>,
    /// The environment variables that the build tool set.
    pub variables: Vec<(String, String)>,
    /// Those of its own that it did not pass on.
    pub removed_variables: Vec<String>,
    pub system_properties: BTreeMap<String, String>,
    pub framework: TestFramework,
    /// The configuration of Surefire's provider, which is its adapter to a test framework.
    pub provider_settings: BTreeMap<String, String>,
    /// The class path, followed by the module path.
    pub class_path: Vec<PathBuf>,
    /// It is empty unless the tests run in a named module.
    pub module_path: Vec<PathBuf>,
    /// The JVM's options that adjust modules, such as `--patch-module=…`.
    pub module_options: Vec<String>,
    /// The provider's own class path, which may hold JUnit's launcher.
    pub provider_class_path: Vec<PathBuf>,
    /// The full names of the test classes, in the order in which they ran.
    pub test_classes: Vec<String>,
    /// Whether each of those classes gets such a JVM of its own, as with `reuseForks=false`.
    pub is_for_one_class: bool,
}

/// The library through which a JVM's tests are run.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub enum TestFramework {
    /// One that the fast engine cannot drive.
    #[default]
    Other,
    JUnit4,
    JUnitPlatform,
    TestNg(TestNgSettings),
}

/// What a build tool tells TestNG.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct TestNgSettings {
    /// The XML files that define the suites. With none, there is one suite of [`TestJvmSpec::test_classes`].
    pub suite_files: Vec<PathBuf>,
    /// TestNG's command-line options without their dash, such as `groups`, `excludegroups`, `listener`,
    /// `configfailurepolicy` and `group-by-instances`. Commas separate the items of a list.
    pub options: BTreeMap<String, String>,
    /// Whether a class with no test of its own is left out, and with it any set-up or factory that it has for others.
    pub skips_classes_without_tests: bool,
}

impl JavaCompilation {
    /// Returns whether javac needs one of the files to make the classes again. It does not need those that it generates.
    pub fn is_input(&self, file: &Path) -> bool {
        !file.ends_with("module-info.java") && self.generated_sources.as_ref().is_none_or(|it| !file.starts_with(it))
    }
}

impl JavaBuildInfo {
    /// Stores the value with the sandbox that it describes.
    pub fn save(&self, env: &WorkerEnv) -> Result<()> {
        Ok(fs::write(env.sandbox.scratch().join(FILE), serde_json::to_vec(self)?)?)
    }

    /// Returns what [`Self::save`] has stored with this sandbox.
    pub fn load(env: &WorkerEnv) -> Result<Self> {
        let saved = fs::read(env.sandbox.scratch().join(FILE)).context("its build has not been inspected")?;
        Ok(serde_json::from_slice(&saved)?)
    }

    /// Returns the index of the compilation that holds this source file, which is given by its full path.
    pub fn compilation_of(&self, file: &Path) -> Option<usize> {
        self.compilations.iter().position(|it| it.files.contains(file))
    }

    /// Makes the compilations and the tests use a class folder in place of the archive that was made from it.
    pub(super) fn replace_archive(&mut self, archive: &str, folder: &str) {
        let for_tests = self.test_jvms.iter_mut().flat_map(|jvm| jvm.class_path.iter_mut().chain(&mut jvm.module_path));
        let entries = for_tests.chain(self.compilations.iter_mut().flat_map(|it| &mut it.class_path));
        entries.filter(|entry| *entry == Path::new(archive)).for_each(|entry| *entry = folder.into());
        for option in self.compilations.iter_mut().flat_map(|it| &mut it.options) {
            *option = option.replace(archive, folder);
        }
    }
}
