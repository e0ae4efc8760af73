//! How a build tool compiled a project and started its tests, in enough detail to do both without the tool.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::adapter::WorkerEnv;

/// The name of the saved [`JavaBuildInfo`] in a sandbox's scratch folder.
const FILE: &str = "java-build.json";

/// What one run of the project's own build and tests has shown. Its paths lead into the sandbox of that run.
#[derive(Default, Deserialize, Serialize)]
pub struct JavaBuildInfo {
    /// The JDK on which the build tool ran.
    pub java_home: PathBuf,
    /// The runs of javac in the build's order, so each comes after those that it depends on.
    pub compilations: Vec<JavaCompilation>,
    /// The JVM of each module that has tests, in the build's order.
    pub test_jvms: Vec<TestJvmSpec>,
    /// Whether the build also compiles Kotlin, Scala or Groovy.
    pub compiles_other_languages: bool,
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
    pub source_roots: Vec<PathBuf>,
    /// The folder for the class files.
    pub output: PathBuf,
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
    pub system_properties: BTreeMap<String, String>,
    /// The configuration of Surefire's provider, which is its adapter to a test framework.
    pub provider_settings: BTreeMap<String, String>,
    pub class_path: Vec<PathBuf>,
    /// The provider's own class path, which may hold JUnit's launcher.
    pub provider_class_path: Vec<PathBuf>,
    /// The full names of the test classes, in the order in which they ran.
    pub test_classes: Vec<String>,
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
        self.compilations.iter().position(|it| it.source_roots.iter().any(|root| file.starts_with(root)))
    }
}
