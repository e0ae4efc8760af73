//! Builds and tests a Maven project with its own commands.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;

use super::reports::Reports;
use super::tools;
use crate::adapter::{Harness, Stage, SuiteResult, Switcher, Toolchain, WorkerEnv, folder_in_home};
use crate::model::{Project, ProjectError, byte_pattern, join};
use crate::sandbox::ToolHome;
use crate::system::{Command, ProcessOutput};

/// A lint is not a test.
const NO_LINTS: &[&str] = &[
    "-Dmaven.compiler.failOnWarning=false",
    "-Danimal.sniffer.skip=true",
    "-Dcheckstyle.skip=true",
    "-Dcpd.skip=true",
    "-Denforcer.skip=true",
    "-Dfmt.skip=true",
    "-Dforbiddenapis.skip=true",
    "-Dformatter.skip=true",
    "-Dimpsort.skip=true",
    "-Djacoco.skip=true",
    "-Dlicense.skip=true",
    "-Dmodernizer.skip=true",
    "-Dpmd.skip=true",
    "-Drat.skip=true",
    "-Dspotbugs.skip=true",
    "-Dspotless.apply.skip=true",
    "-Dspotless.check.skip=true",
    "-Dspring-javaformat.skip=true",
];
/// What Surefire says when the tests' JVM died or failed outside a test.
const TEST_FAILURES: &[&str] = &[
    "There are test failures",
    "The forked VM terminated without",
    "There was an error in the forked process",
    "There was a timeout",
];

static ANY_TEST: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r"Tests run: [1-9]"));
/// A value in a plugin's configuration beats one on the command line, so these are edited out of the poms.
static STRICTNESS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    [(r"-Werror\b", "-nowarn"), (r"<Werror\s*/>", ""), (r"<failOnWarning>\s*true", "<failOnWarning>false")]
        .map(|(text, lenient)| (byte_pattern(text), lenient))
});

pub struct Maven {
    /// The reactor's folders, relative to the root.
    pub modules: Vec<String>,
}

impl Maven {
    /// Maven at the top of the reactor, with the user's settings, and no goal yet.
    pub fn command(&self, env: &WorkerEnv, stage: Stage) -> Command {
        let settings = &env.project.settings;
        let mut command = tools::launch(env, "mvnw", "mvn");
        let mut temporary = OsString::from("-Djava.io.tmpdir=");
        temporary.push(env.sandbox.temporary());
        command.arg("--batch-mode").args(NO_LINTS).arg(temporary);
        command.args(tools::home_property(env));
        if stage != Stage::Baseline {
            command.arg("--offline");
        }
        if !settings.profiles.is_empty() {
            command.arg(format!("-P{}", settings.profiles.join(",")));
        }
        command.args(&settings.args);
        command
    }

    /// Each module's `target` folder.
    pub fn outputs(&self, env: &WorkerEnv) -> Vec<PathBuf> {
        self.modules.iter().map(|module| env.path(module).join("target")).collect()
    }

    pub fn report_folders(&self, env: &WorkerEnv) -> Vec<PathBuf> {
        self.outputs(env).into_iter().map(|output| output.join("surefire-reports")).collect()
    }
}

impl Harness for Maven {
    fn runner(&self) -> &'static str {
        "maven"
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        tools::check(
            root,
            project,
            "mvnw",
            "mvn",
            "Install Maven, such as with `apt install maven` or `brew install maven`.",
        )
    }

    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        tools::toolchain(root, project, "mvnw", "mvn")
    }

    fn tool_home(&self, project: &Project) -> Option<ToolHome> {
        let variable = "MAVEN_USER_HOME";
        Some(ToolHome { variable, folder: folder_in_home(project, variable, ".m2")?, package_extension: Some("jar") })
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        let config = std::fs::read_to_string(env.folder().join(".mvn/jvm.config")).unwrap_or_default();
        let own = env.variable("MAVEN_OPTS").unwrap_or_default().to_string_lossy().into_owned();
        let quick = tools::quick_start(env, &format!("{config} {own}")).join(" ");
        env.set_variable("MAVEN_OPTS", format!("{quick} {own}"));
        for pom in self.modules.iter().map(|module| join(module, "pom.xml")) {
            let strict = std::fs::read(env.path(&pom))?;
            let lenient = STRICTNESS.iter().fold(strict.clone(), |text, (pattern, lenient)| {
                pattern.replace_all(&text, lenient.as_bytes()).into_owned()
            });
            if lenient != strict {
                env.sandbox.write(&pom, lenient)?;
            }
        }
        Ok(())
    }

    fn build(&self, env: &WorkerEnv, stage: Stage) -> Result<Option<Command>> {
        let mut command = self.command(env, stage);
        command.args(["--quiet", "test-compile"]);
        Ok(Some(command))
    }

    fn test(&self, env: &WorkerEnv, stage: Stage) -> Result<Vec<Command>> {
        Reports::clear(&self.report_folders(env))?;
        let mut command = self.command(env, stage);
        command.arg("test");
        Ok(vec![command])
    }

    /// Maven also succeeds with no test at all, and with failures that the pom tells it to ignore.
    fn read(&self, env: &WorkerEnv, _stage: Stage, finished: &ProcessOutput) -> SuiteResult {
        let reports = Reports::read(&self.report_folders(env));
        if !reports.failed.is_empty() || TEST_FAILURES.iter().any(|words| finished.output.contains(words)) {
            SuiteResult::Failed(reports.failed)
        } else if !finished.succeeded() {
            let error = finished.output.lines().find(|line| line.contains("[ERROR] Failed to execute"));
            SuiteResult::Inconclusive(error.map_or_else(|| finished.last_lines(1), str::to_owned))
        } else if reports.ran.is_empty() && !ANY_TEST.is_match(finished.output.as_bytes()) {
            SuiteResult::NoTests
        } else {
            SuiteResult::Passed
        }
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        let patterns: Vec<String> = tests.iter().map(|test| format!("!{test}")).collect();
        Some(vec![format!("-Dtest={}", patterns.join(",")), "-Dsurefire.failIfNoSpecifiedTests=false".to_owned()])
    }

    fn switcher(&self) -> Result<&dyn Switcher, String> {
        Ok(self)
    }
}
