//! Gradle as a project's build tool.
//!
//! `init.gradle` adds two tasks. `polymutChecks` runs the test tasks that `check` would, and `polymutTestClasses` builds
//! what those need. Both leave out the tasks that cannot depend on the files in scope. Each test task also logs when it
//! starts, each test that fails, and when it has succeeded.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use serde::Deserialize;

use super::gradle_builds::{GRADLE_SCRIPTS, GradleInvocation};
use super::jvm_options;
use super::launcher::BuildToolLauncher;
use super::reports::test_name;
use crate::adapter::{BuildTool, Stage, Toolchain, WorkerEnv, folder_in_home, has_own_test_command};
use crate::model::{Project, ProjectError};
use crate::sandbox::ToolHome;
use crate::system::{self, Command, Limits};

/// The start of an argument that leaves out the tests whose names follow it. Gradle has none of its own for that.
pub const EXCLUDE_TESTS_OPTION: &str = "-Ppolymut.exclude.";

const LAUNCHER: BuildToolLauncher = BuildToolLauncher {
    wrapper: "gradlew",
    program: "gradle",
    install_advice: "Install Gradle, or commit the script that `gradle wrapper` makes.",
};
/// The folder in a sandbox's scratch space that holds the init scripts and what they write.
const FOLDER: &str = "gradle";
const SCRIPTS: &[(&str, &str)] = &[
    ("init.gradle", include_str!("init.gradle")),
    ("record.gradle", concat!(include_str!("init.gradle"), include_str!("record.gradle"))),
];
/// A daemon would escape a trial's limits. The init script configures all projects, which the last two would forbid.
const OPTIONS: &[&str] = &[
    "--no-daemon",
    "--console=plain",
    "--warning-mode=none",
    "--no-build-cache",
    "--no-watch-fs",
    "--no-configure-on-demand",
    "-Dorg.gradle.unsafe.isolated-projects=false",
];

/// Gradle, set up for one project.
pub struct Gradle {
    /// The starts of Gradle that together run all tests of the project's sources. There is at least one.
    pub invocations: Vec<GradleInvocation>,
    /// The sources that lie in no folder which is known to hold main code.
    pub undeclared: BTreeSet<String>,
    /// The folders whose wrapper has been seen to start Gradle.
    working_wrappers: Mutex<BTreeSet<String>>,
}

/// What the test tasks of one run of Gradle have logged.
#[derive(Default)]
pub struct GradleTestLog {
    pub has_started_tests: bool,
    /// Whether a test task has started and has not succeeded.
    pub has_failed_task: bool,
    /// The tests that have failed, sorted and listed once each.
    pub failed: Vec<String>,
}

/// One line of the log of test tasks.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum GradleTestEvent {
    Started(String),
    Finished(String),
    /// Holds the test's class and name.
    Failed(String, String),
}

impl Gradle {
    /// Sets Gradle up for a project that these invocations test.
    pub fn new(invocations: Vec<GradleInvocation>, undeclared: BTreeSet<String>) -> Self {
        Self { invocations, undeclared, working_wrappers: Mutex::default() }
    }

    /// Checks that Gradle and a JDK are installed, and returns their paths.
    pub fn check(&self, root: &Path, project: &Project, invocation: &GradleInvocation) -> Result<String, ProjectError> {
        LAUNCHER.check_in(root, project, self.other_build(root, project).unwrap_or(&invocation.folder))
    }

    /// Returns the command that builds all that the tests need.
    pub fn build_command(&self, env: &WorkerEnv, invocation: &GradleInvocation, stage: Stage) -> Result<Command> {
        let mut command = self.command(env, invocation, stage, "init.gradle")?;
        command.args(property_arguments(env)).arg(":polymutTestClasses");
        Ok(command)
    }

    /// Returns the command that runs the tests, and clears the log of the last one.
    pub fn test_command(&self, env: &WorkerEnv, invocation: &GradleInvocation, stage: Stage) -> Result<Command> {
        forget_tests(env)?;
        let mut command = self.command(env, invocation, stage, "init.gradle")?;
        command.args(test_arguments(env));
        Ok(command)
    }

    /// Returns a Gradle command with one of the [`SCRIPTS`], and no task yet.
    pub(super) fn command(
        &self,
        env: &WorkerEnv,
        invocation: &GradleInvocation,
        stage: Stage,
        script: &str,
    ) -> Result<Command> {
        let other_build = self.other_build(&env.root, &env.project);
        let folder = other_build.unwrap_or(&invocation.folder);
        self.check_wrapper(env, folder)?;
        let mut command = LAUNCHER.command_in(env, folder);
        command.args(OPTIONS).arg("--init-script").arg(own_file(env, script));
        command.args((stage != Stage::Baseline).then_some("--offline"));
        command.env("POLYMUT_GRADLE", script_settings(env, invocation, other_build, stage));
        use_quick_start(env, &mut command);
        Ok(command)
    }

    /// Returns the `working-directory` if Gradle must start there, since it is the root of a build and not the only
    /// one that would be started anyway. Any other is just the folder of the test JVMs.
    pub(super) fn other_build<'a>(&self, root: &Path, project: &'a Project) -> Option<&'a str> {
        let folder = project.settings.working_directory.as_deref()?;
        let is_build = GRADLE_SCRIPTS[..2].iter().any(|name| root.join(folder).join(name).is_file());
        (is_build && self.invocations.iter().any(|it| it.folder != folder)).then_some(folder)
    }

    /// Starts a wrapper once on its own, since it may have to download Gradle. A failure is a [`ProjectError`].
    fn check_wrapper(&self, env: &WorkerEnv, folder: &str) -> Result<()> {
        let mut working = self.working_wrappers.lock().unwrap();
        if working.contains(folder) || LAUNCHER.find_wrapper(env.sandbox.tree(), folder).is_none() {
            return Ok(());
        }
        let mut command = LAUNCHER.command_in(env, folder);
        command.arg("--version");
        use_quick_start(env, &mut command);
        let finished = system::run(command, Limits::SETUP)?;
        if !finished.succeeded() {
            let said =
                finished.output.lines().filter(|it| !it.starts_with(['\t', ' ']) && !it.starts_with("Picked up"));
            let said = Vec::from_iter(said.filter(|line| !line.is_empty()).take(4)).join("\n");
            let remedy = "Run `./gradlew --version` once where the download works, which keeps Gradle in its user home. \
                Or point `distributionUrl` in gradle/wrapper/gradle-wrapper.properties at a mirror or a file.";
            let problem = format!("`gradlew` cannot download or start its version of Gradle. It said:\n{said}");
            return Err(ProjectError::new(problem, remedy).into());
        }
        working.insert(folder.to_owned());
        Ok(())
    }
}

impl BuildTool for Gradle {
    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        LAUNCHER.toolchain(root, project)
    }

    fn tool_home(&self, project: &Project) -> Option<ToolHome> {
        let variable = "GRADLE_USER_HOME";
        Some(ToolHome { variable, folder: folder_in_home(project, variable, ".gradle")?, package_extension: None })
    }

    fn can_leave_out_modules(&self) -> bool {
        self.invocations.len() == 1
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        // No command, whoever wrote it, may hand its build to a daemon that runs outside the sandbox.
        let user_options = env.variable("GRADLE_OPTS").unwrap_or_default();
        env.set_variable("GRADLE_OPTS", format!("{} -Dorg.gradle.daemon=false", user_options.display()));
        env.install(FOLDER, SCRIPTS).map(drop)
    }

    /// Gradle's own suites have their own build steps.
    fn compile_command(&self, env: &WorkerEnv, stage: Stage) -> Result<Option<Command>> {
        has_own_test_command(&env.project.settings)
            .then(|| self.build_command(env, &self.invocations[0], stage))
            .transpose()
    }
}

impl GradleTestLog {
    /// Reads what has been logged in this sandbox since the last test command was made.
    pub fn read(env: &WorkerEnv) -> Self {
        let (mut log, mut running) = (Self::default(), BTreeSet::new());
        let lines = fs::read_to_string(own_file(env, "tests")).unwrap_or_default();
        for event in lines.lines().flat_map(serde_json::from_str) {
            match event {
                GradleTestEvent::Started(task) => log.has_started_tests |= running.insert(task),
                GradleTestEvent::Finished(task) => _ = running.remove(&task),
                GradleTestEvent::Failed(class, name) => log.failed.push(test_name(&class, &name)),
            }
        }
        log.failed.sort();
        log.failed.dedup();
        Self { has_failed_task: !running.is_empty(), ..log }
    }
}

/// Clears the log of test tasks.
pub(super) fn forget_tests(env: &WorkerEnv) -> Result<()> {
    Ok(system::remove_all(&own_file(env, "tests"))?)
}

/// Returns the tasks that run the tests, with the user's arguments. Those may be options of `test`.
pub(super) fn test_arguments(env: &WorkerEnv) -> impl Iterator<Item = &str> {
    let args = env.project.settings.args.iter().map(String::as_str);
    let names_tests = args.clone().any(|argument| argument.starts_with("--tests"));
    let test = module_files(env).is_empty().then_some("test");
    test.into_iter().chain(args).chain((!names_tests).then_some(":polymutChecks"))
}

/// Returns the files that choose the tasks of `polymutChecks`. There are none if the user's arguments need `test`.
fn module_files(env: &WorkerEnv) -> &[String] {
    if property_arguments(env).count() == env.project.settings.args.len() { &env.module_files } else { &[] }
}

/// Returns those of the user's arguments that set a property, and so may change what is compiled.
pub(super) fn property_arguments(env: &WorkerEnv) -> impl Iterator<Item = &String> {
    let is_property = |it: &&String| it.len() > 2 && (it.starts_with("-P") || it.starts_with("-D"));
    env.project.settings.args.iter().filter(is_property)
}

/// Returns a file or folder beside the init scripts.
pub(super) fn own_file(env: &WorkerEnv, name: &str) -> PathBuf {
    env.sandbox.scratch().join(FOLDER).join(name)
}

/// Turns the optimising compiler off in Gradle's own JVMs, which end before they gain from it. Gradle forks the JVM
/// that runs the build, and only this variable adds to that one's options without replacing the project's.
pub(super) fn use_quick_start(env: &WorkerEnv, command: &mut Command) {
    let given = command.get_envs().find(|(name, _)| *name == "JAVA_TOOL_OPTIONS").and_then(|(_, value)| value);
    let options = given.map(Into::into).or_else(|| env.variable("JAVA_TOOL_OPTIONS")).unwrap_or_default();
    let stack = jvm_options::build_stack(env, "").unwrap_or_default();
    command.env("JAVA_TOOL_OPTIONS", format!("-XX:TieredStopAtLevel=1 {stack} {}", options.display()));
}

/// Returns what the init scripts are told, as JSON. `other_build` is as [`Gradle::other_build`] gives it.
fn script_settings(env: &WorkerEnv, invocation: &GradleInvocation, other_build: Option<&str>, stage: Stage) -> String {
    let (settings, start) = (&env.project.settings, other_build.unwrap_or(&invocation.folder));
    // Gradle resolves links in all of its paths.
    let real = |folder: &str| dunce::canonicalize(env.path(folder)).unwrap_or_else(|_| env.path(folder));
    let own = other_build.map(|build| (env.project.path.as_str(), build));
    let includers = invocation.includers.iter().map(|(build, includer)| (build.as_str(), includer.as_str()));
    let includers = includers.chain(own).filter(|(build, _)| *build != start);
    let includers = BTreeMap::from_iter(includers.map(|(build, includer)| (real(build), real(includer))));
    let test_folder = settings.working_directory.as_deref().filter(|_| other_build.is_none());
    let excluded = Vec::from_iter(settings.args.iter().filter_map(|it| it.strip_prefix(EXCLUDE_TESTS_OPTION)));
    let text = |path: PathBuf| path.to_string_lossy().into_owned();
    serde_json::json!({
        "folder": text(own_file(env, "")),
        "tree": text(real(".")),
        "home": env.sandbox.private_home().map(text),
        "testFolder": test_folder.map(real).map(text),
        "includers": BTreeMap::from_iter(includers.into_iter().map(|(build, includer)| (text(build), text(includer)))),
        "excludedTests": excluded,
        "moduleFiles": Vec::from_iter(module_files(env).iter().map(|file| text(real(file)))),
        "failFast": stage != Stage::Baseline,
        "javaToolOptions": env.variable("JAVA_TOOL_OPTIONS").map(|it| it.to_string_lossy().into_owned()),
    })
    .to_string()
}
