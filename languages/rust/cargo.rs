//! Cargo's command lines for one project, and what it says about a build.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;

use crate::adapter::WorkerEnv;
use crate::system::{self, Command, Limits, ProcessOutput};

pub const MANIFEST: &str = "Cargo.toml";
pub const TARGET: &str = "target";

/// The options of `cargo test` that decide which code is compiled, and so go to `cargo check` too.
const SWITCHES_FOR_CHECK: &[&str] =
    &["--all-features", "--no-default-features", "--release", "-r", "--locked", "--offline", "--frozen"];
const OPTIONS_FOR_CHECK: &[&str] =
    &["--features", "-F", "--package", "-p", "--exclude", "--profile", "--target", "--config"];

pub fn target_folder(env: &WorkerEnv) -> PathBuf {
    env.folder().join(TARGET)
}

/// Empties the folder that cargo offers integration tests, which no tidying of the sandbox reaches.
pub fn clear_temp_dir(env: &WorkerEnv) {
    let temporary = target_folder(env).join("tmp");
    // Most projects have none.
    if std::fs::remove_dir_all(&temporary).is_ok() {
        let _ = std::fs::create_dir(&temporary);
    }
}

pub fn empty_temporaries(env: &WorkerEnv) -> Result<()> {
    clear_temp_dir(env);
    env.sandbox.clear_temp_dir()
}

/// `cargo test` with these options, and then the user's.
pub fn test(env: &WorkerEnv, options: &[&str]) -> Command {
    command(env, "test", options, env.project.settings.args.iter())
}

/// Compiles all that [`test`] runs, except the doctests.
pub fn build_tests(env: &WorkerEnv, options: &[&str]) -> Command {
    // Cargo refuses `--doc` together with `--no-run`.
    let args = env.project.settings.args.iter().filter(|argument| *argument != "--doc");
    command(env, "test", &[&["--no-run"], options].concat(), args)
}

/// Checks the libraries and programs, without their tests.
pub fn check(env: &WorkerEnv, options: &[&str]) -> Command {
    let mut kept = Vec::new();
    let mut args = env.project.settings.args.iter().take_while(|argument| *argument != "--");
    while let Some(argument) = args.next() {
        if OPTIONS_FOR_CHECK.contains(&argument.as_str()) {
            kept.extend([argument].into_iter().chain(args.next()));
        } else if SWITCHES_FOR_CHECK.contains(&argument.as_str())
            || argument.split_once('=').is_some_and(|(option, _)| OPTIONS_FOR_CHECK.contains(&option))
        {
            kept.push(argument);
        }
    }
    command(env, "check", &[&["--keep-going"], options].concat(), kept.into_iter())
}

fn command<'a>(env: &WorkerEnv, verb: &str, options: &[&str], args: impl Iterator<Item = &'a String>) -> Command {
    let args: Vec<&String> = args.collect();
    let mut command = env.command("cargo");
    command.arg(verb).args(options);
    let names_packages = |argument: &&String| {
        argument.starts_with("-p") || argument.starts_with("--package") || *argument == "--workspace"
    };
    if !args.iter().any(names_packages) {
        command.arg("--workspace");
    }
    command.args(env.project.settings.features.iter().map(|feature| format!("--features={feature}"))).args(args);
    command
}

/// What a build made, and what the compiler refused.
pub struct Built {
    pub finished: ProcessOutput,
    pub artifacts: Vec<Artifact>,
    pub errors: Vec<Diagnostic>,
}

#[derive(Deserialize)]
pub struct Artifact {
    pub manifest_path: PathBuf,
    pub target: Target,
    pub profile: Profile,
    pub executable: Option<PathBuf>,
}

#[derive(Clone, PartialEq, Deserialize)]
pub struct Target {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: PathBuf,
}

#[derive(Deserialize)]
pub struct Profile {
    pub test: bool,
}

#[derive(Deserialize)]
pub struct Diagnostic {
    pub message: String,
    pub code: Option<Code>,
    level: String,
    pub spans: Vec<Place>,
    pub children: Vec<Diagnostic>,
    pub rendered: Option<String>,
}

#[derive(Deserialize)]
pub struct Code {
    pub code: String,
}

#[derive(Deserialize)]
pub struct Place {
    /// Relative to the workspace, if it lies in it.
    pub file_name: String,
    pub byte_start: usize,
    pub byte_end: usize,
    pub is_primary: bool,
    pub expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
pub struct Expansion {
    /// Where the macro was called.
    pub span: Place,
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Message {
    CompilerArtifact(Artifact),
    CompilerMessage { message: Diagnostic },
}

/// [`check`] or [`build_tests`].
pub type Step = fn(&WorkerEnv, &[&str]) -> Command;

pub fn compile(env: &mut WorkerEnv, step: Step) -> Result<Built> {
    let finished = system::run(step(env, &["--message-format=json"]), Limits::SETUP)?;
    env.sandbox.keep_built_files()?;
    let (mut artifacts, mut errors) = (Vec::new(), Vec::new());
    for message in finished.output.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        match message {
            Message::CompilerArtifact(artifact) => artifacts.push(artifact),
            Message::CompilerMessage { message } if message.level == "error" => errors.push(message),
            Message::CompilerMessage { .. } => {}
        }
    }
    Ok(Built { finished, artifacts, errors })
}

impl Built {
    /// Why it failed, for a person.
    pub fn complaint(&self) -> String {
        let said_by_cargo = || self.finished.output.lines().filter(|line| !line.starts_with('{')).collect::<Vec<_>>();
        match self.errors.first().and_then(|error| error.rendered.as_deref()) {
            // The lines with switches in them are far too long to show.
            Some(rendered) => rendered.lines().take(2).collect::<Vec<_>>().join("\n"),
            None => said_by_cargo().rchunks(20).next().unwrap_or_default().join("\n"),
        }
    }
}

impl Diagnostic {
    pub fn code(&self) -> &str {
        self.code.as_ref().map_or("", |code| &code.code)
    }
}
