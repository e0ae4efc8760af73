//! A javac that stays warm between compilations, in a JVM that runs `CompilerHost.java`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::guest::JavaGuest;
use super::guest_jvm::{GuestJvm, join_paths};
use crate::adapter::WorkerEnv;
use crate::java::project::{JavaCompilation, jvm_options};
use crate::system::Limits;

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

/// A running Java compiler in one sandbox.
pub struct Javac {
    jvm: GuestJvm,
    guest_classes: PathBuf,
    /// The folder into which the sources are written for it.
    folder: PathBuf,
    /// The options that were sent last. They are not sent again, since that makes javac reopen every jar.
    options: Vec<String>,
}

/// One file to compile.
#[derive(Clone, Copy)]
pub struct JavacSource<'a> {
    /// Only the file's name matters.
    pub path: &'a Path,
    pub text: &'a [u8],
}

/// The problems in one compilation. Classes are written only if there are none.
#[derive(Debug, Default)]
pub struct JavacDiagnostics {
    pub errors: Vec<JavacError>,
    /// The mutants whose switch compiles, but changes the type of an expression.
    pub mistyped: Vec<usize>,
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
    pub(super) fn start(env: &WorkerEnv, guest: &JavaGuest) -> Result<Self> {
        let mut java = env.command(guest.java());
        // Nested switches make deep syntax trees, which need a large stack.
        java.args(jvm_options::quick_start(env, "")).arg("-Xss64m").args(opened_packages(guest));
        java.arg("-cp").arg(join_paths([&guest.classes, &guest.tools_jar()])?).arg("polymut.guest.CompilerHost");
        let (jvm, folder) = (GuestJvm::start(java, Limits::SETUP)?, env.sandbox.scratch().join("compiler"));
        Ok(Self { jvm, guest_classes: guest.classes.clone(), folder, options: Vec::new() })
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
        *slot = Some(javac);
        Ok(result)
    }

    /// Compiles sources with the options and class path of a compilation, but into `output`.
    /// That folder and the shared guest are added to the class path.
    pub fn compile(
        &mut self,
        like: &JavaCompilation,
        sources: &[JavacSource],
        output: &Path,
    ) -> Result<JavacDiagnostics> {
        self.configure(like, output)?;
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
            ("mistyped", [mutant]) => diagnostics.mistyped.extend(mutant.parse::<usize>()),
            ("error", [file, ascii_before, message]) => diagnostics.errors.push(JavacError {
                source: Path::new(file).parent().and_then(|folder| folder.file_name()?.to_str()?.parse().ok()),
                ascii_before: ascii_before.parse().unwrap_or_default(),
                message: message.split_whitespace().collect::<Vec<_>>().join(" "),
            }),
            _ => {}
        })?;
        Ok(diagnostics)
    }

    fn configure(&mut self, like: &JavaCompilation, output: &Path) -> Result<()> {
        let generated = self.folder.join("generated");
        fs::create_dir_all(&generated)?;
        fs::create_dir_all(output)?;
        let class_path = [output.to_owned(), like.output.clone(), self.guest_classes.clone()];
        let class_path = join_paths(class_path.iter().chain(&like.class_path))?;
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
        self.errors.is_empty() && self.mistyped.is_empty()
    }
}

/// Returns the options that let annotation processors use javac's internals. Projects give them to Maven's JVM.
fn opened_packages(guest: &JavaGuest) -> impl Iterator<Item = String> {
    let packages = ["api", "code", "comp", "file", "jvm", "main", "model", "parser", "processing", "tree", "util"];
    let has_modules = !guest.tools_jar().exists();
    let opened = packages.into_iter().filter(move |_| has_modules);
    opened.map(|package| format!("--add-opens=jdk.compiler/com.sun.tools.javac.{package}=ALL-UNNAMED"))
}
