//! The guest's classes, and a JVM that runs one of its hosts.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use crate::adapter::{WorkerEnv, embedded};
use crate::system::{self, Channel, ChannelError, Command, Guest, Limits};

pub const PROBE: &str = "polymut.guest.Probe";
pub const PROBE_FILES: [&str; 2] = ["polymut/guest/Probe.class", "polymut/guest/Board.class"];
const START_TIME: Duration = Duration::from_secs(120);
/// Inside a field these travel as Unicode's pictures of them.
const ESCAPES: [(&str, &str); 3] = [("\t", "\u{2409}"), ("\n", "\u{240A}"), ("\r", "\u{240D}")];

const HOSTS: &[(&str, &str)] = embedded!["../guest":
    "Allowance.java", "Ambience.java", "ArmTypes.java", "Board.java", "CompilerHost.java", "Digest.java",
    "Driver.java", "Probe.java", "Recorder.java", "Statics.java", "Tally.java", "TestHost.java", "Threads.java",
    "Wire.java", "World.java"
];
/// Each is compiled against the project's own JUnit.
const DRIVERS: &[(&str, &str)] = embedded!["../guest": "JUnit4Driver.java", "PlatformDriver.java"];

#[derive(Clone)]
pub struct Installed {
    home: PathBuf,
    java_home: PathBuf,
}

impl Installed {
    /// Compiles the guest with the project's JDK, unless an earlier run has.
    pub fn new(env: &WorkerEnv, java_home: &Path) -> Result<Self> {
        let installed = Self { home: env.sandbox.scratch().join("guest"), java_home: java_home.to_owned() };
        let cached = env.cache.join(system::digest(format!("{HOSTS:?}{java_home:?}")));
        env.install("guest", &[HOSTS, DRIVERS].concat())?;
        if cached.exists() {
            system::copy_with_times(&cached, &installed.classes())?;
        } else {
            fs::create_dir_all(installed.classes())?;
            let mut javac = env.command(java_home.join("bin/javac"));
            javac.args(["-J-XX:TieredStopAtLevel=1", "-nowarn", "-proc:none", "-source", "8", "-target", "8", "-cp"]);
            javac.arg(installed.java_8_compiler()).arg("-d").arg(installed.classes());
            javac.args(HOSTS.iter().map(|(name, _)| installed.home.join(name)));
            system::stdout_of(javac)?;
            // A copy that breaks off must not be taken for a whole one.
            let draft = cached.with_extension("draft");
            system::copy_with_times(&installed.classes(), &draft)?;
            fs::rename(draft, cached)?;
        }
        Ok(installed)
    }

    pub fn classes(&self) -> PathBuf {
        self.home.join("classes")
    }

    pub fn source(&self, class: &str) -> PathBuf {
        self.home.join(format!("{class}.java"))
    }

    pub fn java(&self) -> PathBuf {
        self.java_home.join("bin/java")
    }

    /// Later JDKs have no such file, and need none.
    pub fn java_8_compiler(&self) -> PathBuf {
        self.java_home.join("lib/tools.jar")
    }
}

pub fn joined(paths: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
    std::env::join_paths(paths)?.into_string().map_err(|list: OsString| anyhow!("{} is not UTF-8", list.display()))
}

/// A request is a line of fields. Its answer is any number of such lines, and then `done`.
pub struct Jvm {
    channel: Channel,
    _guest: Guest,
}

impl Jvm {
    pub fn start(command: Command, limits: Limits) -> Result<Self> {
        let guest = Guest::start(command, limits)?;
        match guest.accept(START_TIME) {
            Ok(channel) => Ok(Self { channel, _guest: guest }),
            Err(_) => Err(anyhow!("a JVM did not start\n{}", guest.end().1)),
        }
    }

    /// `hear` gets each line's first word and its other fields.
    pub fn ask(
        &mut self,
        word: &str,
        fields: impl IntoIterator<Item = impl AsRef<str>>,
        limit: Duration,
        mut hear: impl FnMut(&str, &[String]),
    ) -> Result<(), ChannelError> {
        let began = Instant::now();
        let escape = |field: &str| ESCAPES.iter().fold(field.to_owned(), |text, (raw, sent)| text.replace(raw, sent));
        let unescape = |field: &str| ESCAPES.iter().fold(field.to_owned(), |text, (raw, sent)| text.replace(sent, raw));
        let line = fields.into_iter().fold(word.to_owned(), |line, field| line + "\t" + &escape(field.as_ref()));
        self.channel.send_line(&line)?;
        loop {
            let line = self.channel.receive_line(limit.saturating_sub(began.elapsed()))?;
            let fields: Vec<String> = line.split('\t').map(unescape).collect();
            match fields[0].as_str() {
                "done" => return Ok(()),
                "crash" => return Err(ChannelError::Garbled(fields[1..].concat())),
                word => hear(word, &fields[1..]),
            }
        }
    }

    /// For a request that has no answer but `done`.
    pub fn tell(&mut self, word: &str, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), ChannelError> {
        self.ask(word, fields, START_TIME, |_, _| {})
    }
}
