//! The JVM that runs one module's tests, started as Surefire started its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::compiler::Compiler;
use super::guest::{Installed, Jvm, joined};
use super::log::{Compilation, Fork};
use crate::adapter::WorkerEnv;
use crate::java::tools;
use crate::system::Limits;

/// Names the file from which a JVM that a test starts reads the active mutant.
const BOARD_VARIABLE: &str = "POLYMUT_JAVA_BOARD";
pub const NO_MUTANT: &str = "-1";

pub struct Module {
    pub fork: Fork,
    driver: &'static str,
    /// The guest's classes, and this module's driver.
    guest_path: [PathBuf; 2],
    /// The sandbox's tree, and its temporary and home folders, to which the fork's paths lead.
    prepared: Vec<String>,
    /// The digests of the static fields that no test changes.
    pub steady_fields: BTreeMap<String, String>,
}

pub fn board(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("board")
}

/// Where those JVMs write the mutants that they reach.
pub fn posted_hits(env: &WorkerEnv) -> PathBuf {
    board(env).with_extension("hits")
}

fn places(env: &WorkerEnv) -> Vec<String> {
    let folders = [env.sandbox.tree().to_owned(), env.sandbox.temporary()];
    folders.into_iter().chain(env.sandbox.private_home()).map(|folder| folder.display().to_string()).collect()
}

impl Module {
    pub fn new(fork: Fork, number: usize, env: &WorkerEnv, guest: &Installed, compiler: &mut Compiler) -> Result<Self> {
        let provider = fork.settings.get("providerConfiguration").and_then(|class| class.rsplit('.').next());
        let driver = match provider.unwrap_or_default() {
            "JUnitPlatformProvider" => "PlatformDriver",
            "JUnit4Provider" | "JUnitCoreProvider" => "JUnit4Driver",
            _ => bail!("its tests use neither JUnit 4 nor JUnit 5"),
        };
        let output = env.sandbox.scratch().join(format!("driver-{number}"));
        let like = Compilation {
            class_path: [&fork.class_path[..], &fork.provider_path].concat(),
            output: output.clone(),
            options: ["-proc:none", "-source", "8", "-target", "8"].map(Into::into).to_vec(),
            ..Compilation::default()
        };
        let source = guest.source(driver);
        let complaints = compiler.compile(&like, &[(&joined([&source])?, &fs::read(&source)?)], &output)?;
        ensure!(complaints.is_empty(), "its version of JUnit is too old\n{}", complaints.errors[0].message);
        let (guest_path, prepared) = ([guest.classes(), output], places(env));
        Ok(Self { fork, driver, guest_path, prepared, steady_fields: BTreeMap::new() })
    }

    pub fn start(&self, env: &WorkerEnv) -> Result<Jvm> {
        let (fork, own) = (&self.fork, places(env));
        let moved = |text: &str| {
            self.prepared.iter().zip(&own).fold(text.to_owned(), |text, (old, new)| text.replace(old, new))
        };
        let moved_path = |path: &PathBuf| moved(&path.to_string_lossy());
        let class_path: Vec<String> = fork.class_path.iter().map(moved_path).collect();
        let whole_path = self.guest_path.iter().chain(&fork.class_path).chain(&fork.provider_path).map(moved_path);

        let mut java = env.command(&fork.java);
        let folder = moved_path(&fork.folder);
        fs::create_dir_all(&folder)?;
        java.current_dir(&folder).env("PWD", folder).envs(fork.variables.iter().map(|(name, it)| (name, moved(it))));
        // A class path may be too long for a command line.
        java.env("CLASSPATH", joined(whole_path)?).env(BOARD_VARIABLE, board(env));
        // The user's options come last, and so win. Java 8 knows no modules.
        java.args(tools::quick_start(env, &fork.options.join(" ")));
        java.args(["-XX:+IgnoreUnrecognizedVMOptions", "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED"]);
        // Switches make methods large, and each loader would soon bring a full collection about.
        java.args(["-XX:-DontCompileHugeMethods", "-XX:MetaspaceSize=256m"]);
        if !fork.options.iter().any(|option| option.starts_with("-Xms")) {
            java.arg(format!("-Xmx{}m", (env.memory >> 20) * 2 / 3));
        }
        java.arg(format!("-Djava.io.tmpdir={}", own[1])).args(tools::home_property(env));
        java.args(fork.options.iter().map(|option| moved(option)));
        java.args(["polymut.guest.TestHost", &format!("polymut.guest.{}", self.driver)]);
        write_board(env, NO_MUTANT)?;
        let mut jvm = Jvm::start(java, env.limits(Limits::SETUP.time))?;

        let pairs = |map: &BTreeMap<String, String>| -> Vec<String> {
            map.iter().flat_map(|(key, value)| [key.clone(), moved(value)]).collect()
        };
        let as_surefire_sets = ["java.class.path", "surefire.test.class.path"]
            .map(|key| [key.to_owned(), joined(&class_path).unwrap_or_default()]);
        jvm.tell("settings", pairs(&fork.settings))?;
        jvm.tell("properties", [pairs(&fork.properties), as_surefire_sets.concat()].concat())?;
        jvm.tell("expect", pairs(&self.steady_fields))?;
        jvm.tell("classpath", &class_path)?;
        Ok(jvm)
    }

    /// Whether its tests can load the classes in this folder.
    pub fn sees(&self, classes: &Path) -> bool {
        self.fork.class_path.iter().any(|entry| entry == classes)
    }
}

pub fn write_board(env: &WorkerEnv, mutant: &str) -> std::io::Result<()> {
    fs::write(board(env), mutant)
}
