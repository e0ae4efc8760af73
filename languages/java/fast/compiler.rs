//! A warm javac.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::guest::{Installed, Jvm, joined};
use super::log::Compilation;
use crate::adapter::WorkerEnv;
use crate::java::tools;
use crate::system::Limits;

/// All errors come in one round, those of flow too, and no file is compiled that was not asked for.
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

pub struct Compiler {
    jvm: Jvm,
    guest: Installed,
    folder: PathBuf,
    /// As last sent. Sending them again would close every jar.
    options: Vec<String>,
}

/// Classes are written only if it is empty.
#[derive(Debug, Default)]
pub struct Complaints {
    pub errors: Vec<Error>,
    /// The mutants whose switch changes a type.
    pub mistyped: Vec<usize>,
}

#[derive(Debug)]
pub struct Error {
    /// An index into the sources that were given.
    pub source: Option<usize>,
    pub offset: usize,
    pub message: String,
}

/// A path, of which only the file's name counts, and a text.
pub type Text<'a> = (&'a str, &'a [u8]);

impl Compiler {
    pub fn start(env: &WorkerEnv, guest: &Installed) -> Result<Self> {
        let mut java = env.command(guest.java());
        // Nested switches make deep trees.
        java.args(tools::quick_start(env, "")).arg("-Xss64m").args(opened_packages(guest));
        java.arg("-cp").arg(joined([guest.classes(), guest.java_8_compiler()])?).arg("polymut.guest.CompilerHost");
        let (jvm, folder) = (Jvm::start(java, Limits::SETUP)?, env.sandbox.scratch().join("compiler"));
        Ok(Self { jvm, guest: guest.clone(), folder, options: Vec::new() })
    }

    /// Compiles as Maven did, but into `output`, which also comes first on the class path.
    pub fn compile(&mut self, like: &Compilation, sources: &[Text], output: &Path) -> Result<Complaints> {
        let generated = self.folder.join("generated");
        fs::create_dir_all(&generated)?;
        fs::create_dir_all(output)?;
        let class_path = [output.to_owned(), like.output.clone(), self.guest.classes()];
        let class_path = joined(class_path.iter().chain(&like.class_path))?;
        let places = ["-classpath", &class_path, "-d", &joined([output])?, "-s", &joined([generated])?];
        let ours = OPTIONS.iter().chain(&places).map(|option| (*option).to_owned());
        let options: Vec<String> =
            [like.encoding.clone()].into_iter().chain(like.options.clone()).chain(ours).collect();
        if options != self.options {
            self.jvm.tell("options", &options)?;
            self.options = options;
        }

        let mut files = Vec::new();
        for (index, (path, text)) in sources.iter().enumerate() {
            let file = self.folder.join(index.to_string()).join(Path::new(path).file_name().unwrap_or_default());
            fs::create_dir_all(file.with_file_name(""))?;
            fs::write(&file, text)?;
            files.push(joined([file])?);
        }
        let mut complaints = Complaints::default();
        self.jvm.ask("compile", &files, Limits::SETUP.time, |word, fields| match (word, fields) {
            ("mistyped", [mutant]) => complaints.mistyped.extend(mutant.parse::<usize>()),
            ("error", [file, offset, message]) => complaints.errors.push(Error {
                source: Path::new(file).parent().and_then(|folder| folder.file_name()?.to_str()?.parse().ok()),
                offset: offset.parse().unwrap_or_default(),
                message: message.split_whitespace().collect::<Vec<_>>().join(" "),
            }),
            _ => {}
        })?;
        Ok(complaints)
    }
}

impl Complaints {
    pub fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.mistyped.is_empty()
    }
}

/// Annotation processors reach into javac, for which projects give Maven's JVM these options.
fn opened_packages(guest: &Installed) -> impl Iterator<Item = String> {
    let packages = ["api", "code", "comp", "file", "jvm", "main", "model", "parser", "processing", "tree", "util"];
    let has_modules = !guest.java_8_compiler().exists();
    let opened = packages.into_iter().filter(move |_| has_modules);
    opened.map(|package| format!("--add-opens=jdk.compiler/com.sun.tools.javac.{package}=ALL-UNNAMED"))
}
