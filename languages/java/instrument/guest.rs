//! Installs the shared guest: the probes that instrumented code calls, and the host that keeps javac warm.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::adapter::{WorkerEnv, embedded};
use crate::java::project::compile_cached;
use crate::system;

/// The class whose static methods instrumented code calls.
pub const PROBE_CLASS: &str = "polymut.guest.Probe";
/// The environment variable that names the file from which instrumented code reads the active mutants.
pub const MUTANT_FILE_VARIABLE: &str = "POLYMUT_JAVA_MUTANT_FILE";
/// The class files that instrumented code needs in any JVM.
pub const PROBE_FILES: [&str; 2] = ["polymut/guest/Probe.class", "polymut/guest/ProbeState.class"];

const SOURCES: &[(&str, &str)] = embedded!["../guest":
    "ArchivePatcher.java", "CallLog.java", "Channel.java", "CompilerHost.java", "Probe.java", "ProbeState.java",
    "SwitchTypeChecker.java", "TraceData.java", "ValueText.java"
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
        compile_cached(env, guest.cache_inputs(), &guest.classes, || {
            let mut javac = env.command(java_home.join("bin/javac"));
            javac.args(["-J-XX:TieredStopAtLevel=1", "-nowarn", "-proc:none", "-source", "8", "-target", "8", "-cp"]);
            javac.arg(guest.tools_jar()).arg("-d").arg(&guest.classes);
            javac.args(SOURCES.iter().map(|(name, _)| folder.join(name)));
            system::stdout_of(javac).map(drop)
        })?;
        Ok(guest)
    }

    /// Returns what the guest's classes depend on, and so those of any code that is compiled against them.
    pub fn cache_inputs(&self) -> impl std::fmt::Debug {
        (SOURCES, &self.java_home)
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
