//! Starts the JVM for one process of tests, in the way in which the build tool started its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::child_jvms;
use crate::adapter::{WorkerEnv, embedded};
use crate::java::instrument::{
    GuestJvm, InstrumentedClasses, Javac, JavacSource, MUTANT_FILE_VARIABLE, NO_FIELDS, join_paths,
};
use crate::java::project::{JavaCompilation, TestFramework, TestJvmSpec, compile_cached, jvm_options};
use crate::system::Limits;

/// The guest sources that depend on no test framework.
const HOST_SOURCES: &[(&str, &str)] = embedded!["guest":
    "ClassFileLookups.java", "FrameworkDriver.java", "JdkInternals.java", "JvmGlobalState.java", "JvmRegistries.java",
    "LeftoverThreads.java", "RunReporter.java", "StateDigest.java", "StaticFields.java", "SurefireFilters.java",
    "TestClassLoader.java", "TestHost.java", "TestMarker.java", "TickLimits.java", "UnwatchedState.java"
];
/// A driver is compiled against each module's own version of its framework. Its main class comes first.
const JUNIT4_DRIVER: &[(&str, &str)] = embedded!["guest": "JUnit4Driver.java"];
const PLATFORM_DRIVER: &[(&str, &str)] = embedded!["guest": "PlatformDriver.java"];
const TESTNG_DRIVER: &[(&str, &str)] =
    embedded!["guest": "TestNgDriver.java", "TestNgListener.java", "TestNgSuites.java"];
/// It needs Java 9, so it is compiled only where tests run on the module path.
const NAMED_MODULES: &[(&str, &str)] = embedded!["guest": "NamedModules.java"];

/// What a test JVM is tuned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JvmTuning {
    /// It starts and loads classes quickly.
    Quick,
    /// It has the optimising compiler and a large stack, which make up for what instrumentation costs.
    Generous,
}

/// Starts JVMs for the tests that the build tool runs in one process, in any worker's sandbox.
#[derive(Clone)]
pub struct TestJvmLauncher {
    pub spec: TestJvmSpec,
    /// Whether its tests pass only with a large stack when they are instrumented.
    pub needs_large_stack: bool,
    /// Whether its tests pass only as the build tool runs them: in the system class loader, and once in a JVM.
    /// That is so for a framework that builds class loaders of its own, such as Quarkus.
    pub is_single_use: bool,
    /// The digest of each static field that no test changes. A trial that changes one has left state behind.
    pub stable_fields: BTreeMap<String, String>,
    /// The simple name of the driver's class.
    driver: &'static str,
    /// The class folders of the shared guest, the test host and this module's driver.
    guest_class_path: [PathBuf; 3],
    /// The [`sandbox_folders`] of the baseline's sandbox, into which the paths of `spec` lead.
    baseline_folders: Vec<String>,
}

impl TestJvmLauncher {
    /// Compiles the guest for each module that has tests, and returns all launchers in the build's order.
    pub fn for_all_processes(env: &WorkerEnv, code: &InstrumentedClasses) -> Result<Vec<Self>> {
        let (build, host) = (&code.context.build, env.sandbox.scratch().join("junit-host"));
        code.with_javac(env, |javac| {
            compile_cached(env, (code.context.guest.cache_inputs(), HOST_SOURCES), &host, || {
                compile_guest(
                    javac,
                    HOST_SOURCES,
                    Vec::new(),
                    &host,
                    "polymut's test host does not compile with its JDK",
                )
            })?;
            let launcher = |(module, spec): (usize, &TestJvmSpec)| {
                let (driver, output) =
                    (driver_for(spec)?, env.sandbox.scratch().join(format!("junit-driver-{module}")));
                let class_path = [std::slice::from_ref(&host), &spec.class_path, &spec.provider_class_path].concat();
                compile_guest(javac, driver, class_path, &output, "its test framework is too old")?;
                if !spec.module_path.is_empty() {
                    let reason = "its tests run on the module path, which the build's JDK lacks";
                    compile_guest(javac, NAMED_MODULES, vec![host.clone()], &output, reason)?;
                }
                Ok(Self {
                    spec: spec.clone(),
                    needs_large_stack: false,
                    is_single_use: false,
                    stable_fields: BTreeMap::new(),
                    driver: driver[0].0.trim_end_matches(".java"),
                    guest_class_path: [code.context.guest.classes.clone(), host.clone(), output],
                    baseline_folders: sandbox_folders(env),
                })
            };
            let launchers = build.test_jvms.iter().enumerate().map(launcher).collect::<Result<Vec<_>>>()?;
            Ok(launchers.into_iter().flat_map(Self::for_each_process).collect())
        })
    }

    fn for_each_process(mut self) -> Vec<Self> {
        if !self.spec.is_for_one_class {
            return vec![self];
        }
        let classes = std::mem::take(&mut self.spec.test_classes);
        let for_class = |class| {
            let mut launcher = self.clone();
            launcher.spec.test_classes.push(class);
            launcher
        };
        classes.into_iter().map(for_class).collect()
    }

    /// Starts and configures a JVM in this sandbox, with no mutant on.
    pub fn start(&self, env: &WorkerEnv, tuning: JvmTuning) -> Result<GuestJvm> {
        let (spec, own_folders) = (&self.spec, sandbox_folders(env));
        let relocate = |text: &str| {
            self.baseline_folders
                .iter()
                .zip(&own_folders)
                .fold(text.to_owned(), |text, (old, new)| text.replace(old, new))
        };
        let relocate_path = |path: &PathBuf| relocate(&path.to_string_lossy());
        let class_path: Vec<String> = spec.class_path.iter().map(relocate_path).collect();
        let whole_class_path = self.guest_class_path.iter().chain(&spec.class_path).chain(&spec.provider_class_path);

        let mut java = env.command(&spec.java);
        let folder = relocate_path(&spec.working_folder);
        fs::create_dir_all(&folder)?;
        spec.removed_variables.iter().for_each(|name| _ = java.env_remove(name));
        java.current_dir(&folder).env("PWD", folder);
        java.envs(spec.variables.iter().map(|(name, value)| (name, relocate(value))));
        // A class path may be too long for a command line.
        java.env("CLASSPATH", join_paths(whole_class_path.map(relocate_path))?);
        java.env(MUTANT_FILE_VARIABLE, child_jvms::mutant_file(env));
        match tuning {
            JvmTuning::Quick => java.args(jvm_options::quick_start(env, &spec.jvm_options.join(" "))),
            JvmTuning::Generous => java.args(jvm_options::serial_collector(env, &spec.jvm_options.join(" "))),
        };
        // Java 8 does not know `--add-opens`.
        java.args(["-XX:+IgnoreUnrecognizedVMOptions", "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED"]);
        // Switches make methods large, and with a small metaspace every few class loaders would cause a full collection.
        java.args(["-XX:-DontCompileHugeMethods", "-XX:MetaspaceSize=256m"]);
        if !spec.jvm_options.iter().any(|option| option.starts_with("-Xms")) {
            java.arg(format!("-Xmx{}m", (env.memory >> 20) * 2 / 3));
        }
        java.arg(format!("-Djava.io.tmpdir={}", env.sandbox.temp_dir().display())).args(jvm_options::private_home(env));
        java.args(jvm_options::no_open_temporary_file());
        // The user's options override those above.
        java.args(spec.jvm_options.iter().map(|option| relocate(option)));
        if self.needs_large_stack || tuning == JvmTuning::Generous {
            java.arg(jvm_options::large_stack(&spec.jvm_options));
        }
        java.args(["polymut.guest.TestHost", &format!("polymut.guest.{}", self.driver)]);
        child_jvms::set_mutants(env, &[])?;
        let mut jvm = GuestJvm::start(java, env.limits(Limits::SETUP.time))?;

        let pairs = |map: &BTreeMap<String, String>| -> Vec<String> {
            map.iter().flat_map(|(key, value)| [key.clone(), relocate(value)]).collect()
        };
        let set_by_surefire = ["java.class.path", "surefire.test.class.path"]
            .map(|key| [key.to_owned(), join_paths(&class_path).unwrap_or_default()]);
        jvm.send("settings", pairs(&driver_settings(spec)))?;
        jvm.send("properties", [pairs(&spec.system_properties), set_by_surefire.concat()].concat())?;
        jvm.send("stable-fields", pairs(&self.stable_fields))?;
        if !spec.module_path.is_empty() {
            let module_path = join_paths(spec.module_path.iter().map(relocate_path))?;
            jvm.send("modules", [module_path].into_iter().chain(spec.module_options.iter().map(|it| relocate(it))))?;
        }
        jvm.send("classpath", &class_path)?;
        if self.is_single_use {
            jvm.send("system-loader", NO_FIELDS)?;
        }
        Ok(jvm)
    }

    /// Returns whether the framework must be given all test classes at once, since one can set up for others.
    pub fn runs_classes_together(&self) -> bool {
        self.is_single_use || matches!(self.spec.framework, TestFramework::TestNg(_))
    }

    /// Returns the classes to select for a run of all tests. TestNG's driver takes them from its settings.
    pub fn classes_of_whole_run(&self) -> &[String] {
        if matches!(self.spec.framework, TestFramework::TestNg(_)) { &[] } else { &self.spec.test_classes }
    }

    /// Returns whether the tests can load the classes in this folder of the baseline's sandbox.
    pub fn can_load(&self, class_folder: &Path) -> bool {
        self.spec.class_path.iter().any(|entry| entry == class_folder)
    }
}

/// Returns the source of the driver for the module's framework.
fn driver_for(spec: &TestJvmSpec) -> Result<&'static [(&'static str, &'static str)]> {
    match spec.framework {
        TestFramework::JUnitPlatform => Ok(PLATFORM_DRIVER),
        TestFramework::JUnit4 => Ok(JUNIT4_DRIVER),
        TestFramework::TestNg(_) => Ok(TESTNG_DRIVER),
        TestFramework::Other => bail!("its tests use neither TestNG nor JUnit 4 or later"),
    }
}

/// Returns the settings that the module's driver reads.
fn driver_settings(spec: &TestJvmSpec) -> BTreeMap<String, String> {
    let mut settings = spec.provider_settings.clone();
    if let TestFramework::TestNg(testng) = &spec.framework {
        let files = Vec::from_iter(testng.suite_files.iter().map(|file| file.to_string_lossy()));
        settings.extend(testng.options.iter().map(|(name, value)| (format!("testng-option.{name}"), value.clone())));
        settings.insert("testng-suites".into(), files.join("\n"));
        settings.insert("testng-classes".into(), spec.test_classes.join("\n"));
        settings.insert("testng-skips-classes-without-tests".into(), testng.skips_classes_without_tests.to_string());
    }
    settings
}

/// Compiles guest sources for Java 8. If they do not compile, the error starts with `reason`.
fn compile_guest(
    javac: &mut Javac,
    files: &[(&str, &str)],
    class_path: Vec<PathBuf>,
    output: &Path,
    reason: &str,
) -> Result<()> {
    let options = ["-proc:none", "-source", "8", "-target", "8"].map(Into::into).to_vec();
    let compilation = JavaCompilation { class_path, output: output.to_owned(), options, ..JavaCompilation::default() };
    let sources =
        Vec::from_iter(files.iter().map(|(name, text)| JavacSource { path: name.as_ref(), text: text.as_bytes() }));
    let diagnostics = javac.compile(&compilation, &sources, output)?;
    ensure!(diagnostics.is_empty(), "{reason}\n{}", diagnostics.errors.first().map_or("", |error| &error.message));
    Ok(())
}

/// Returns a sandbox's tree, its temporary folder and its private home folder.
fn sandbox_folders(env: &WorkerEnv) -> Vec<String> {
    let folders = [env.sandbox.tree().to_owned(), env.sandbox.temp_dir()];
    folders.into_iter().chain(env.sandbox.private_home()).map(|folder| folder.display().to_string()).collect()
}
