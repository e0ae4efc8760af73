//! Cargo's command lines and folders for one project.

use std::path::PathBuf;

use crate::adapter::WorkerEnv;
use crate::system::Command;

/// The file name of a package's or a workspace's manifest.
pub const MANIFEST: &str = "Cargo.toml";
/// The usual name of the folder that cargo builds in.
pub const TARGET_FOLDER: &str = "target";

/// The variables that tell cargo where to build.
pub const TARGET_FOLDER_VARIABLES: [&str; 2] = ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];

/// The flags of `cargo test` that decide which code is compiled, and so go to `cargo check` too.
const FLAGS_FOR_CHECK: &[&str] =
    &["--all-features", "--no-default-features", "--release", "-r", "--locked", "--offline", "--frozen"];
/// The options with a value that go to `cargo check` for the same reason.
const OPTIONS_FOR_CHECK: &[&str] =
    &["--features", "-F", "--package", "-p", "--exclude", "--profile", "--target", "--config"];

/// Returns the folder in which cargo builds in this sandbox.
pub fn target_folder(env: &WorkerEnv) -> PathBuf {
    env.folder().join(TARGET_FOLDER)
}

/// Returns the folder for the builds without switches in a sandbox that holds instrumented code.
pub fn unswitched_target_folder(env: &WorkerEnv) -> PathBuf {
    target_folder(env).join("unswitched")
}

/// Empties `CARGO_TARGET_TMPDIR`, which a reset of the sandbox leaves alone because it is in the target folder.
pub fn clear_target_temp_dir(env: &WorkerEnv) {
    for temporary in [target_folder(env), unswitched_target_folder(env)].map(|folder| folder.join("tmp")) {
        // Cargo creates it only for integration tests and benchmarks.
        if std::fs::remove_dir_all(&temporary).is_ok() {
            let _ = std::fs::create_dir(&temporary);
        }
    }
}

/// Returns the platform that the user's `args` or variables ask for, if they name one.
pub fn target_platform(env: &WorkerEnv) -> Option<String> {
    let mut words = env.project.settings.args.iter().flat_map(|argument| argument.splitn(2, '='));
    let named = words.find(|word| *word == "--target").and_then(|_| words.next()).map(str::to_owned);
    named.or_else(|| env.variable("CARGO_BUILD_TARGET")?.into_string().ok())
}

/// Returns `cargo test` with these options, followed by the user's `args`.
pub fn test(env: &WorkerEnv, options: &[&str]) -> Command {
    command(env, "test", options, env.project.settings.args.iter())
}

/// Returns `cargo test` with these options for another workspace. Of the user's `args` it gets only those for the tests.
pub fn test_in(env: &WorkerEnv, workspace: &str, options: &[&str]) -> Command {
    let mut command = env.command("cargo");
    command
        .current_dir(env.path(workspace))
        .env("PWD", env.path(workspace))
        .args(["test", "--workspace"])
        .args(options);
    command.args(env.project.settings.args.iter().skip_while(|argument| *argument != "--"));
    command
}

/// Returns the command that compiles all that [`test`] runs, except the doctests.
pub fn build_tests(env: &WorkerEnv, options: &[&str]) -> Command {
    // Cargo refuses `--doc` together with `--no-run`.
    let args = env.project.settings.args.iter().filter(|argument| *argument != "--doc");
    command(env, "test", &[&["--no-run"], options].concat(), args)
}

/// Returns the command that checks the libraries and programs, without their tests.
pub fn check(env: &WorkerEnv, options: &[&str]) -> Command {
    let mut kept = Vec::new();
    let mut args = env.project.settings.args.iter().take_while(|argument| *argument != "--");
    while let Some(argument) = args.next() {
        if OPTIONS_FOR_CHECK.contains(&argument.as_str()) {
            kept.extend([argument].into_iter().chain(args.next()));
        } else if FLAGS_FOR_CHECK.contains(&argument.as_str())
            || argument.split_once('=').is_some_and(|(option, _)| OPTIONS_FOR_CHECK.contains(&option))
        {
            kept.push(argument);
        }
    }
    command(env, "check", &[&["--keep-going"], options].concat(), kept.into_iter())
}

fn command<'a>(env: &WorkerEnv, subcommand: &str, options: &[&str], args: impl Iterator<Item = &'a String>) -> Command {
    let args: Vec<&String> = args.collect();
    let mut command = env.command("cargo");
    command.arg(subcommand).args(options);
    let names_packages = |argument: &&String| {
        argument.starts_with("-p") || argument.starts_with("--package") || *argument == "--workspace"
    };
    if !args.iter().take_while(|argument| **argument != "--").any(names_packages) {
        command.arg("--workspace");
    }
    command.args(env.project.settings.features.iter().map(|feature| format!("--features={feature}"))).args(args);
    command
}
