//! Cargo's folders and configuration for one project, and what the user's `args` mean to it.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::adapter::WorkerEnv;
use crate::system::Command;

/// The file name of a package's or a workspace's manifest.
pub const MANIFEST: &str = "Cargo.toml";
/// The usual name of the folder that cargo builds in.
pub const TARGET_FOLDER: &str = "target";
/// The variable that tells cargo to keep its intermediate files apart from the target folder.
pub const BUILD_FOLDER_VARIABLE: &str = "CARGO_BUILD_BUILD_DIR";

/// The flags and the options with a value that say how cargo builds, whatever the packages are.
pub const BUILD_OPTIONS: OptionNames =
    (&["--release", "-r", "--locked", "--offline", "--frozen"], &["--profile", "--target", "--config"]);
/// The flags and the options with a value that choose packages and their features.
pub const PACKAGE_OPTIONS: OptionNames =
    (&["--all-features", "--no-default-features"], &["--features", "-F", "--package", "-p", "--exclude"]);

/// The names of some flags, and of some options that take a value.
pub type OptionNames = (&'static [&'static str], &'static [&'static str]);

/// Returns the folder in which cargo builds in this sandbox.
pub fn target_folder(env: &WorkerEnv) -> PathBuf {
    env.folder().join(TARGET_FOLDER)
}

/// Returns the folder for the builds without switches in a sandbox that holds instrumented code.
pub fn unswitched_target_folder(env: &WorkerEnv) -> PathBuf {
    target_folder(env).join("unswitched")
}

/// Returns the folder in which cargo starts for the project, relative to the root.
pub fn working_directory(env: &WorkerEnv) -> &str {
    env.project.settings.working_directory_or(&env.project.path)
}

/// Returns a command for the compiler that cargo uses for the project.
pub fn rustc(env: &WorkerEnv) -> Command {
    let mut rustc = env.command(env.variable("RUSTC").unwrap_or("rustc".into()));
    env.start_in(&mut rustc, working_directory(env));
    rustc
}

/// Returns the platform that the user's `args` or variables ask for, if they name one.
pub fn target_platform(env: &WorkerEnv) -> Option<String> {
    let mut words = env.project.settings.args.iter().flat_map(|argument| argument.splitn(2, '='));
    let named = words.find(|word| *word == "--target").and_then(|_| words.next()).map(str::to_owned);
    named.or_else(|| env.variable("CARGO_BUILD_TARGET")?.into_string().ok())
}

/// Returns those of cargo's own `args` that have one of these names, with their values.
pub fn options_among<'a>(args: &'a [String], names: &[OptionNames]) -> Vec<&'a String> {
    let takes_value = |word: &str| names.iter().any(|(_, options)| options.contains(&word));
    let (mut kept, mut args) = (Vec::new(), args.iter().take_while(|argument| *argument != "--"));
    while let Some(argument) = args.next() {
        if takes_value(argument) {
            kept.extend([argument].into_iter().chain(args.next()));
        } else if names.iter().any(|(flags, _)| flags.contains(&argument.as_str()))
            || argument.split_once('=').is_some_and(|(option, _)| takes_value(option))
        {
            kept.push(argument);
        }
    }
    kept
}

/// Returns a key of cargo's `[build]` table, from its variable or from a `config.toml`, for a start in `folder`.
pub fn build_setting(env: &WorkerEnv, folder: &str, key: &str) -> Option<OsString> {
    let from_config = |folder: PathBuf| {
        let mut files = ["config", "config.toml"].iter();
        let text = files.find_map(|name| std::fs::read_to_string(folder.join(name)).ok())?;
        let config: toml::Value = toml::from_str(&text).ok()?;
        let value = config.get("build")?.get(key)?.as_str()?;
        Some(if value.contains('/') { folder.parent()?.join(value).into() } else { value.into() })
    };
    env.variable(&format!("CARGO_BUILD_{}", key.to_uppercase().replace('-', "_")))
        .or_else(|| env.path(folder).ancestors().map(|it| it.join(".cargo")).chain(home(env)).find_map(from_config))
}

/// Returns cargo's home folder.
pub fn home(env: &WorkerEnv) -> Option<PathBuf> {
    env.variable("CARGO_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cargo")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_picked_with_their_values_up_to_those_for_the_tests() {
        let args = ["--lib", "-p", "a", "--profile=ci", "-r", "name", "--", "--locked"].map(str::to_owned);
        assert_eq!(options_among(&args, &[BUILD_OPTIONS]), ["--profile=ci", "-r"]);
        assert_eq!(options_among(&args, &[BUILD_OPTIONS, PACKAGE_OPTIONS]), ["-p", "a", "--profile=ci", "-r"]);
    }
}
