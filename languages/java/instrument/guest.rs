//! Installs the shared guest: the probes that instrumented code calls, and the host that keeps javac warm.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::adapter::{WorkerEnv, embedded};
use crate::system;

/// The class whose static methods instrumented code calls.
pub const PROBE_CLASS: &str = "polymut.guest.Probe";
/// The class files that instrumented code needs in any JVM.
pub const PROBE_FILES: [&str; 2] = ["polymut/guest/Probe.class", "polymut/guest/ProbeState.class"];

const SOURCES: &[(&str, &str)] = embedded!["../guest":
    "Channel.java", "CompilerHost.java", "Probe.java", "ProbeState.java", "SwitchTypeChecker.java", "TraceData.java"
];

/// The shared guest's classes in one sandbox, and the JDK that runs them.
#[derive(Clone)]
pub struct JavaGuest {
    /// The folder of the class files.
    pub classes: PathBuf,
    java_home: PathBuf,
}

impl JavaGuest {
    /// Compiles the guest with the project's JDK, unless an earlier run has done so.
    pub fn install(env: &WorkerEnv, java_home: &Path) -> Result<Self> {
        let folder = env.install("guest", SOURCES)?;
        let guest = Self { classes: folder.join("classes"), java_home: java_home.to_owned() };
        compile_cached(env, java_home, SOURCES, &guest.classes, || {
            let mut javac = env.command(java_home.join("bin/javac"));
            javac.args(["-J-XX:TieredStopAtLevel=1", "-nowarn", "-proc:none", "-source", "8", "-target", "8", "-cp"]);
            javac.arg(guest.tools_jar()).arg("-d").arg(&guest.classes);
            javac.args(SOURCES.iter().map(|(name, _)| folder.join(name)));
            system::stdout_of(javac).map(drop)
        })?;
        Ok(guest)
    }

    /// Returns the JDK's `java` program.
    pub fn java(&self) -> PathBuf {
        self.java_home.join("bin/java")
    }

    /// Returns the jar in which Java 8 keeps its compiler. Later JDKs have no such file, and need none.
    pub fn tools_jar(&self) -> PathBuf {
        self.java_home.join("lib/tools.jar")
    }
}

/// Fills `output` with the classes of guest sources: from the project's cache if they are there, else by `compile`.
pub fn compile_cached(
    env: &WorkerEnv,
    java_home: &Path,
    sources: &[(&str, &str)],
    output: &Path,
    compile: impl FnOnce() -> Result<()>,
) -> Result<()> {
    // Guest code may be compiled against the shared guest, so a change to that counts too.
    let cached = env.cache.join(system::digest(format!("{SOURCES:?}{sources:?}{java_home:?}")));
    if cached.exists() {
        system::copy_with_times(&cached, output)?;
        return Ok(());
    }
    fs::create_dir_all(output)?;
    compile()?;
    // An interrupted copy must not be taken for a complete one.
    let draft = cached.with_extension("draft");
    system::copy_with_times(output, &draft)?;
    Ok(fs::rename(draft, cached)?)
}
