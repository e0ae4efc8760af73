//! Maven as a project's build tool.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, OnceLock};

use anyhow::Result;
use filetime::FileTime;
use regex::bytes::Regex;

use super::launcher::BuildToolLauncher;
use super::source_sets::files_below;
use super::{jvm_options, maven_extension};
use crate::adapter::{BuildTool, Stage, Toolchain, WorkerEnv, folder_in_home};
use crate::model::{Project, ProjectError, byte_pattern, join, parent_folders};
use crate::sandbox::ToolHome;
use crate::system::Command;

const LAUNCHER: BuildToolLauncher = BuildToolLauncher {
    wrapper: "mvnw",
    program: "mvn",
    install_advice: "Install Maven, such as with `apt install maven` or `brew install maven`.",
};
/// The properties that turn well-known lints off. Only a test may kill a mutant.
const SKIP_LINTS: &[&str] = &[
    "-Dmaven.compiler.failOnWarning=false",
    "-Danimal.sniffer.skip=true",
    "-Dcheckstyle.skip=true",
    "-Dcpd.skip=true",
    "-Denforcer.skip=true",
    "-Dfindbugs.skip=true",
    "-Dfmt.skip=true",
    "-Dforbiddenapis.skip=true",
    "-Dformatter.skip=true",
    "-Dimpsort.skip=true",
    "-Djacoco.skip=true",
    "-Dlicense.skip=true",
    "-Dmodernizer.skip=true",
    "-Dpmd.skip=true",
    "-Dprettier.skip=true",
    "-Drat.skip=true",
    "-Dspotbugs.skip=true",
    "-Dspotless.apply.skip=true",
    "-Dspotless.check.skip=true",
    "-Dspring-javaformat.skip=true",
];

/// The properties that keep well-known plugins from pushing a container image, which may hold a mutant.
/// Jib has none for the push alone. The user's arguments follow these, and so override them.
const SKIP_IMAGE_PUSHES: &[&str] = &[
    "-Ddocker.skip.push=true",
    "-Ddockerfile.push.skip=true",
    "-Djib.skip=true",
    "-Djkube.skip.push=true",
    "-Dquarkus.container-image.push=false",
    "-DskipDockerPush=true",
    "-Dspring-boot.build-image.publish=false",
];

/// The arguments that run integration tests too. Nothing may be installed, published or signed on the way.
const VERIFY: &[&str] = &[
    "verify",
    "-Dmaven.deploy.skip=true",
    "-Dmaven.install.skip=true",
    "-Dgpg.skip=true",
    "-Ddependency-check.skip=true",
    "-Djapicmp.skip=true",
    "-Dmaven.javadoc.skip=true",
    "-Dmaven.source.skip=true",
    "-Dmdep.analyze.skip=true",
    "-Drevapi.skip=true",
];

/// The settings by which a lint fails a compilation, each with its replacement. They are edited in the sandbox's poms,
/// since a value in a plugin's configuration overrides one on the command line.
static COMPILER_LINTS: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
    [
        (r"-Werror\b", "-nowarn"),
        (r"<Werror\s*/>", ""),
        (r"<failOnWarning>\s*(true|\$\{[^}]*\})", "<failOnWarning>false"),
        // Error Prone takes the last pattern that it is given, so the pom's own must match every file too.
        (r"-XepExcludedPaths:", "-XepExcludedPaths:.*|"),
        (r"-Xplugin:ErrorProne\b", "-Xplugin:ErrorProne -XepExcludedPaths:.*"),
    ]
    .map(|(setting, replacement)| (byte_pattern(setting), replacement))
});

/// Maven, set up for one reactor.
pub struct Maven {
    modules: Vec<MavenModule>,
    /// The sources that lie in no folder which is known to hold main code.
    pub undeclared: BTreeSet<String>,
    /// Whether Maven has said that the reactor runs tests after the phase `test`.
    has_integration_tests: AtomicBool,
    /// It is set once `mvn verify` has been tried, to the goal that fails there if `mvn test` passes.
    pub(super) verify_failure: OnceLock<Option<String>>,
    /// It is set once Maven has said that the reactor runs the Invoker plugin.
    pub(super) invoker: OnceLock<InvokerUse>,
}

/// Where the Invoker plugin installs the reactor's artifacts for the sample projects that it builds.
pub enum InvokerUse {
    /// In a folder of the reactor, or else in the one that polymut names.
    OwnRepository,
    /// In this repository, which a pom names and other builds use too.
    SharedRepository(String),
}

/// One module of a reactor. Folders are relative to the root.
pub struct MavenModule {
    pub(super) folder: String,
    /// The folders of the modules that use it directly, at build time or at run time.
    pub(super) users: Vec<String>,
}

impl Maven {
    /// Sets Maven up for a reactor of these modules.
    pub fn new(modules: Vec<MavenModule>, undeclared: BTreeSet<String>) -> Self {
        let (has_integration_tests, verify_failure, invoker) = Default::default();
        Self { modules, undeclared, has_integration_tests, verify_failure, invoker }
    }

    /// Returns whether an inspection of the build has found integration tests, and they are not left out.
    pub fn has_integration_tests(&self) -> bool {
        self.has_integration_tests.load(Ordering::Relaxed) && self.verify_failure().is_none()
    }

    /// Returns the failing goal for which the tests after the phase `test` are left out, if they are.
    pub fn verify_failure(&self) -> Option<&str> {
        self.verify_failure.get()?.as_deref()
    }

    /// Returns how the reactor runs the Invoker plugin, unless its tests are left out.
    pub(super) fn active_invoker(&self) -> Option<&InvokerUse> {
        self.invoker.get().filter(|_| self.verify_failure().is_none())
    }

    pub(super) fn found_integration_tests(&self) {
        self.has_integration_tests.store(true, Ordering::Relaxed);
    }

    /// Returns the phase that runs all tests of Surefire and Failsafe, followed by the options that it needs.
    pub(super) fn surefire_arguments(&self) -> Vec<&'static str> {
        if self.has_integration_tests() { [VERIFY, &["-Dinvoker.skip=true"]].concat() } else { vec!["test"] }
    }

    /// Returns the phase that runs all of the reactor's tests, followed by the options that it needs.
    pub fn test_arguments(&self) -> Result<Vec<&'static str>, ProjectError> {
        match self.active_invoker() {
            None => Ok(self.surefire_arguments()),
            Some(InvokerUse::OwnRepository) => Ok(VERIFY.to_vec()),
            Some(InvokerUse::SharedRepository(repository)) => Err(ProjectError::new(
                format!("Its Invoker plugin uses the repository {repository}, where no mutant may be installed."),
                "Set the plugin's localRepositoryPath to ${project.build.directory}/local-repo. \
                 To leave its tests out, put `args = [\"-Dinvoker.skip\"]` into polymut.toml.",
            )),
        }
    }

    /// Checks that Maven and a JDK are installed, and returns their paths.
    pub fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        LAUNCHER.check(root, project)
    }

    /// Returns a Maven command for the reactor, with the user's profiles and arguments and no goal yet.
    pub fn command(&self, env: &WorkerEnv, stage: Stage) -> Result<Command> {
        let settings = &env.project.settings;
        let mut command = LAUNCHER.command(env);
        let mut temporary = OsString::from("-Djava.io.tmpdir=");
        temporary.push(env.sandbox.temp_dir());
        command.arg("--batch-mode").args(SKIP_LINTS).args(SKIP_IMAGE_PUSHES).arg(temporary);
        command.args(jvm_options::private_home(env));
        let mut invoker_repository = OsString::from("-Dinvoker.localRepositoryPath=");
        invoker_repository.push(env.sandbox.scratch().join("invoker-repository"));
        command.arg(invoker_repository);
        // Each sandbox must fill that repository itself.
        if stage != Stage::Baseline && self.invoker.get().is_none() {
            command.arg("--offline");
        }
        if !settings.profiles.is_empty() {
            command.arg(format!("-P{}", settings.profiles.join(",")));
        }
        command.args(&settings.args);
        if let Some(folder) = &settings.working_directory {
            command.args(maven_extension::test_folder_arguments(env, &env.path(folder))?);
        }
        if !env.module_files.is_empty() {
            command.args(maven_extension::module_arguments(env)?);
        }
        Ok(command)
    }

    /// Returns each module's `target` folder, whether or not it exists.
    pub fn target_folders(&self, env: &WorkerEnv) -> Vec<PathBuf> {
        self.modules.iter().map(|module| env.path(&module.folder).join("target")).collect()
    }

    /// Returns the folder of each module's XML test reports.
    pub fn report_folders(&self, env: &WorkerEnv) -> Vec<PathBuf> {
        let of_module = |target: PathBuf| ["surefire-reports", "failsafe-reports"].map(|name| target.join(name));
        self.target_folders(env).into_iter().flat_map(of_module).collect()
    }

    /// Makes what was built from these files look out of date, in their own modules and in all that use those.
    /// Maven does not notice a changed annotation processor, and with some settings not even a changed constant.
    fn outdate_classes(&self, env: &WorkerEnv, changed: &[&str]) -> Result<()> {
        let module_at = |folder: &str| self.modules.iter().find(|module| module.folder == folder);
        let mut unvisited = Vec::from_iter(changed.iter().filter_map(|file| parent_folders(file).find_map(module_at)));
        let (mut visited, long_ago) = (BTreeSet::new(), FileTime::from_unix_time(1, 0));
        while let Some(module) = unvisited.pop() {
            let target = env.path(&module.folder).join("target");
            if !visited.insert(&module.folder) || target.is_symlink() {
                continue;
            }
            unvisited.extend(module.users.iter().filter_map(|user| module_at(user)));
            for file in files_below(&target) {
                if file.extension().is_some_and(|extension| extension == "class" || extension == "jar") {
                    filetime::set_symlink_file_times(file, long_ago, long_ago)?;
                }
            }
        }
        Ok(())
    }
}

impl BuildTool for Maven {
    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        LAUNCHER.toolchain(root, project)
    }

    fn tool_home(&self, project: &Project) -> Option<ToolHome> {
        let variable = "MAVEN_USER_HOME";
        Some(ToolHome { variable, folder: folder_in_home(project, variable, ".m2")?, package_extension: Some("jar") })
    }

    fn can_leave_out_modules(&self) -> bool {
        self.modules.len() > 1
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        let config = std::fs::read_to_string(env.folder().join(".mvn/jvm.config")).unwrap_or_default();
        let user_options = env.variable("MAVEN_OPTS").unwrap_or_default().to_string_lossy().into_owned();
        let given = format!("{config} {user_options}");
        let mut options = jvm_options::quick_start(env, &given);
        options.extend(jvm_options::build_stack(env, &given));
        env.set_variable("MAVEN_OPTS", format!("{} {user_options}", options.join(" ")));
        for pom in self.modules.iter().map(|module| join(&module.folder, "pom.xml")) {
            let original = std::fs::read(env.path(&pom))?;
            let edited = without_compiler_lints(&original);
            if edited != original {
                env.sandbox.write(&pom, edited)?;
            }
        }
        Ok(())
    }

    fn compile_command(&self, env: &WorkerEnv, stage: Stage) -> Result<Option<Command>> {
        if let Stage::Trial(changed) = stage {
            self.outdate_classes(env, changed)?;
        }
        let mut command = self.command(env, stage)?;
        command.args(["--quiet", "test-compile"]);
        Ok(Some(command))
    }
}

fn without_compiler_lints(pom: &[u8]) -> Vec<u8> {
    COMPILER_LINTS.iter().fold(pom.to_vec(), |text, (setting, replacement)| {
        setting.replace_all(&text, replacement.as_bytes()).into_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::without_compiler_lints;

    #[test]
    fn neither_a_warning_nor_error_prone_can_fail_a_compilation() {
        let edited = |pom: &str| String::from_utf8(without_compiler_lints(pom.as_bytes())).unwrap();
        assert_eq!(edited("<failOnWarning>${strict}</failOnWarning>"), "<failOnWarning>false</failOnWarning>");
        assert_eq!(edited("<arg>-Xplugin:ErrorProne</arg>"), "<arg>-Xplugin:ErrorProne -XepExcludedPaths:.*</arg>");
        assert_eq!(
            edited("-Xplugin:ErrorProne -Xep:NullAway:ERROR -XepExcludedPaths:.*/gen/.*"),
            "-Xplugin:ErrorProne -XepExcludedPaths:.* -Xep:NullAway:ERROR -XepExcludedPaths:.*|.*/gen/.*"
        );
    }
}
