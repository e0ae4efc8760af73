//! A javac that stays warm between compilations, in a JVM that runs `CompilerHost.java`.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::guest::{JavaGuest, MUTANT_FILE_VARIABLE};
use super::guest_jvm::{GuestJvm, NO_FIELDS, join_paths};
use crate::adapter::{ProbeId, WorkerEnv};
use crate::java::project::{JavaCompilation, jvm_options};
use crate::system::{self, ChannelError, Limits};

/// These make javac report all errors at once, those of flow analysis included, and compile only the given files.
const OPTIONS: &[&str] = &[
    "-nowarn",
    "-implicit:none",
    "-Xprefer:source",
    "-sourcepath",
    "",
    "-Xmaxerrs",
    "100000",
    "-XDshould-stop.ifError=FLOW",
    "-XDshouldStopPolicyIfError=FLOW",
];

/// A compiler is replaced after this many whole compilations, since annotation processors leak memory.
const MAX_WHOLE_RUNS: usize = 300;

/// A running Java compiler in one sandbox.
pub struct Javac {
    jvm: GuestJvm,
    guest_classes: PathBuf,
    /// The folder into which the sources are written for it.
    pub(super) folder: PathBuf,
    /// The options that were sent last. They are not sent again, since that makes javac reopen every jar.
    options: Vec<String>,
    /// How many more whole compilations it may run.
    whole_runs_left: usize,
}

/// The result of a whole compilation.
#[derive(Default)]
pub struct JavacRun {
    /// The first error, if it has failed.
    pub error: Option<String>,
    /// The mutants' probes that annotation processors have hit, if it was traced.
    pub hits: HashSet<ProbeId>,
}

/// One file to compile.
#[derive(Clone, Copy)]
pub struct JavacSource<'a> {
    /// javac sees only the file's name.
    pub path: &'a Path,
    pub text: &'a [u8],
}

/// The problems in one compilation. Classes are written only if there are none.
#[derive(Debug, Default)]
pub struct JavacDiagnostics {
    pub errors: Vec<JavacError>,
    /// The mutants whose switch compiles, but changes the type of an expression.
    pub mistyped: Vec<usize>,
    /// The message of an annotation processor that has reported an error or has thrown.
    pub processor_failure: Option<String>,
}

/// One error that javac has reported.
#[derive(Debug)]
pub struct JavacError {
    /// An index into the sources that were compiled.
    pub source: Option<usize>,
    /// The number of ASCII characters that come before it in that source, which is the same in any encoding.
    ascii_before: usize,
    pub message: String,
}

impl JavacError {
    /// Returns the error's offset in the decoded text of its source.
    pub fn offset_in(&self, text: &str) -> usize {
        let mut ascii = text.bytes().enumerate().filter(|(_, byte)| byte.is_ascii());
        ascii.nth(self.ascii_before).map_or(text.len(), |(offset, _)| offset)
    }
}

impl Javac {
    /// Starts a compiler in this sandbox.
    fn start(env: &WorkerEnv, guest: &JavaGuest) -> Result<Self> {
        let mut java = env.command(guest.java());
        // Nested switches make deep syntax trees, which need a large stack.
        java.args(jvm_options::quick_start(env, "")).arg("-Xss64m").args(opened_packages(guest));
        java.args(jvm_options::no_open_temporary_file());
        // A mutant of an annotation processor runs here.
        java.arg(format!("-Xmx{}m", env.memory >> 20)).args(jvm_options::private_home(env));
        java.arg("-cp").arg(join_paths([&guest.classes, &guest.tools_jar()])?).arg("polymut.guest.CompilerHost");
        let folder = env.install("compiler", &[("active-mutant", "-1")])?;
        java.env(MUTANT_FILE_VARIABLE, folder.join("active-mutant"));
        let (jvm, guest_classes) = (GuestJvm::start(java, Limits::SETUP)?, guest.classes.clone());
        Ok(Self { jvm, guest_classes, folder, options: Vec::new(), whole_runs_left: MAX_WHOLE_RUNS })
    }

    /// Calls `compile` with the compiler in `slot`, or with a new one if there is none.
    /// The compiler is kept there afterwards, unless an error may have left it in a bad state.
    pub(super) fn reuse<T>(
        slot: &mut Option<Self>,
        env: &WorkerEnv,
        guest: &JavaGuest,
        compile: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut javac = slot.take().map_or_else(|| Self::start(env, guest), Ok)?;
        let result = compile(&mut javac)?;
        *slot = Some(javac).filter(|javac| javac.whole_runs_left > 0);
        Ok(result)
    }

    /// Compiles sources with the options and class path of a compilation, but into `output`.
    /// The compilation's own folder and the shared guest are added to the class path.
    pub fn compile(
        &mut self,
        like: &JavaCompilation,
        sources: &[JavacSource],
        output: &Path,
    ) -> Result<JavacDiagnostics> {
        let class_path = [std::slice::from_ref(&self.guest_classes), &like.class_path].concat();
        self.configure(&JavaCompilation { class_path, ..like.clone() }, output, &self.folder.join("generated"))?;
        let mut files = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            // The folder's name lets an error be traced back to its source.
            let file = self.folder.join(index.to_string()).join(source.path.file_name().unwrap_or_default());
            fs::create_dir_all(file.with_file_name(""))?;
            fs::write(&file, source.text)?;
            files.push(join_paths([file])?);
        }
        let mut diagnostics = JavacDiagnostics::default();
        self.jvm.request("compile", &files, Limits::SETUP.time, |kind, fields| match (kind, fields) {
            ("processor-failure", [message]) => diagnostics.processor_failure = Some(on_one_line(message)),
            ("mistyped", [mutant]) => diagnostics.mistyped.extend(mutant.parse::<usize>()),
            ("error", [file, ascii_before, message]) => diagnostics.errors.push(JavacError {
                source: Path::new(file).parent().and_then(|folder| folder.file_name()?.to_str()?.parse().ok()),
                ascii_before: ascii_before.parse().unwrap_or_default(),
                message: on_one_line(message),
            }),
            _ => {}
        })?;
        Ok(diagnostics)
    }

    /// Runs a compilation on all of its files, with annotation processors that are loaded anew.
    pub(super) fn run_whole(&mut self, compilation: &JavaCompilation, time_limit: Duration) -> Result<JavacRun> {
        let generated = compilation.generated_sources.clone().unwrap_or_else(|| self.folder.join("generated"));
        self.options.clear();
        self.configure(compilation, &compilation.output, &generated)?;
        self.whole_runs_left = self.whole_runs_left.saturating_sub(1);
        let (mut run, files) = (JavacRun::default(), compilation.files.iter().map(|file| file.to_string_lossy()));
        let ending = self.jvm.request("build", files, time_limit, |kind, fields| match (kind, fields) {
            ("error", [.., message]) => _ = run.error.get_or_insert_with(|| format!("error: {}", on_one_line(message))),
            ("thrown", [exception]) => run.error = Some(format!("error: {}", on_one_line(exception))),
            ("hits", _) => run.hits.extend(fields.iter().step_by(2).flat_map(|probe| probe.parse::<ProbeId>())),
            _ => {}
        });
        match ending {
            Err(ChannelError::TimedOut) => {
                self.whole_runs_left = 0;
                Ok(JavacRun { error: Some("the build never ends".to_owned()), ..run })
            }
            ending => Ok(ending.map(|()| run)?),
        }
    }

    /// Has instrumented annotation processors record what they do, given the numbers of mutants and of all probes.
    pub(super) fn start_tracing(&mut self, mutants: usize, probes: usize) -> Result<()> {
        Ok(self.jvm.send("trace", [mutants, probes].map(|count| count.to_string()))?)
    }

    /// Ends the trace, and returns the guest's messages on line coverage and on the values of conditions.
    pub(super) fn stop_tracing(&mut self) -> Result<Vec<(String, Vec<String>)>> {
        let mut messages = Vec::new();
        let keep = |kind: &str, fields: &[String]| messages.push((kind.to_owned(), fields.to_vec()));
        self.jvm.request("probes", NO_FIELDS, Limits::SETUP.time, keep)?;
        Ok(messages)
    }

    /// Writes changed copies of archives into `output`. Each archive is given, and returned, as its path in the build
    /// and the file that holds it. Each entry has its name, the file that it was made from, and the new one if any.
    pub(super) fn patch_archives(
        &mut self,
        archives: &[(PathBuf, PathBuf)],
        entries: &[(&Path, PathBuf, Option<&Path>)],
        output: &Path,
    ) -> Result<Vec<(PathBuf, PathBuf)>> {
        fs::create_dir_all(output)?;
        let text = |path: &Path| path.display().to_string();
        let names = Vec::from_iter(archives.iter().filter_map(|(path, _)| path.file_name()?.to_str())).join("/");
        let fields_of = |(name, old, new): &(&Path, PathBuf, Option<&Path>)| {
            [system::with_slashes(name), text(old), new.map(text).unwrap_or_default()]
        };
        let mut patched = Vec::new();
        for (index, (path, file)) in archives.iter().enumerate() {
            let copy = output.join(index.to_string());
            let fields = [text(file), text(&copy), names.clone()].into_iter().chain(entries.iter().flat_map(fields_of));
            self.jvm.send("patch", fields).context("a test needs its archive, which only the build can make")?;
            patched.push((path.clone(), copy));
        }
        Ok(patched)
    }

    /// Sets the options of a compilation. Its own folder leads the class path, but classes go into `output`.
    fn configure(&mut self, like: &JavaCompilation, output: &Path, generated: &Path) -> Result<()> {
        fs::create_dir_all(generated)?;
        fs::create_dir_all(output)?;
        let class_path = join_paths([&like.output].into_iter().chain(&like.class_path))?;
        let paths = ["-classpath", &class_path, "-d", &join_paths([output])?, "-s", &join_paths([generated])?];
        let added = OPTIONS.iter().chain(&paths).map(|option| (*option).to_owned());
        let options: Vec<String> =
            [like.encoding.clone()].into_iter().chain(like.options.clone()).chain(added).collect();
        if options != self.options {
            self.jvm.send("options", &options)?;
            self.options = options;
        }
        Ok(())
    }
}

impl JavacDiagnostics {
    /// Returns whether the compilation has succeeded.
    pub fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.mistyped.is_empty() && self.processor_failure.is_none()
    }
}

fn on_one_line(message: &str) -> String {
    message.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Returns the options that let annotation processors use javac's internals. Projects give them to Maven's JVM.
fn opened_packages(guest: &JavaGuest) -> impl Iterator<Item = String> {
    let packages = ["api", "code", "comp", "file", "jvm", "main", "model", "parser", "processing", "tree", "util"];
    let has_modules = !guest.tools_jar().exists();
    let opened = packages.into_iter().filter(move |_| has_modules);
    opened.map(|package| format!("--add-opens=jdk.compiler/com.sun.tools.javac.{package}=ALL-UNNAMED"))
}
