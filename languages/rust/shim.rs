//! polymut in the place of cargo's tools. It is started through a link, whose name says which tool it stands for.
//!
//! Flags go through these and not through `RUSTFLAGS`, which would replace those of the user's `config.toml`.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::adapter::WorkerEnv;
use crate::system;

const RUSTC: &str = "polymut-rustc";
const RUSTDOC: &str = "polymut-rustdoc";
const RECORDER: &str = "polymut-recorder";

const USERS_WRAPPER: &str = "POLYMUT_RUSTC_WRAPPER";
const USERS_RUSTDOC: &str = "POLYMUT_RUSTDOC";
/// The runtime's library, or nothing where the code has no switches.
pub const RUNTIME_VARIABLE: &str = "POLYMUT_RUST_RUNTIME";
pub const RUNTIME_CRATE: &str = "polymut_rt";

/// Rustdoc's name for every doctest's program.
const DOCTEST_PROGRAM: &str = "rust_out";
/// Tells a program of merged doctests to run each in a process of its own. Under a runner, rustdoc does not set it.
pub const MERGED_PATH_VARIABLE: &str = "RUSTDOC_DOCTEST_BIN_PATH";

/// How cargo or rustdoc started a test program.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub executable: PathBuf,
    pub args: Vec<String>,
    pub folder: PathBuf,
    pub variables: Vec<(OsString, OsString)>,
    pub is_doctest: bool,
    /// The source of the program's `main`, if it holds merged doctests.
    pub merged_main: Option<String>,
}

/// Puts polymut before rustc and rustdoc, and keeps what the user had there.
pub fn install(env: &mut WorkerEnv) -> Result<()> {
    let wrapper = users_tool(env, "RUSTC_WRAPPER", "rustc-wrapper");
    let rustdoc = users_tool(env, "RUSTDOC", "rustdoc");
    env.set_variable(USERS_WRAPPER, wrapper.unwrap_or_default());
    env.set_variable(USERS_RUSTDOC, rustdoc.unwrap_or_default());
    env.set_variable(RUNTIME_VARIABLE, "");
    env.set_variable("RUSTC_WRAPPER", link(env, RUSTC)?);
    env.set_variable("RUSTDOC", link(env, RUSTDOC)?);
    Ok(())
}

/// A `--config` value with which each test program leaves a [`Record`] in `records`.
/// Only doctests are also run, with this variable, since rustdoc must see how they end.
pub fn recorder(env: &WorkerEnv, records: &Path, variable: (&str, &Path)) -> Result<String> {
    let recorder = link(env, RECORDER)?;
    let words = [&recorder, records, Path::new(variable.0), variable.1].map(|word| word.display().to_string());
    Ok(format!("target.'cfg(all())'.runner={}", toml::Value::from(words.to_vec())))
}

fn link(env: &WorkerEnv, name: &str) -> Result<PathBuf> {
    let link = env.sandbox.scratch().join(name).with_extension(env::consts::EXE_EXTENSION);
    // It is missing at first, and any other fault shows in the next step.
    let _ = fs::remove_file(&link);
    system::link_program(&env::current_exe()?, &link).with_context(|| format!("cannot make {}", link.display()))?;
    Ok(link)
}

/// A program that the user gave cargo, by a variable or under `[build]` in a `config.toml`.
fn users_tool(env: &WorkerEnv, variable: &str, key: &str) -> Option<OsString> {
    let configured = || {
        let home = env.variable("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
        let folders: Vec<PathBuf> = env.folder().ancestors().map(|above| above.join(".cargo")).chain(home).collect();
        folders.iter().find_map(|folder| {
            let text = ["config", "config.toml"].iter().find_map(|name| fs::read_to_string(folder.join(name)).ok())?;
            let config: toml::Value = toml::from_str(&text).ok()?;
            let tool = config.get("build")?.get(key)?.as_str()?;
            Some(if tool.contains('/') { folder.parent()?.join(tool).into() } else { tool.into() })
        })
    };
    let tool = env.variable(variable).or_else(|| env.variable(&format!("CARGO_BUILD_{variable}")));
    // Under another polymut, that one's link would start this one's again for ever.
    tool.or_else(configured)
        .filter(|tool| ![RUSTC, RUSTDOC].iter().any(|own| Path::new(tool).file_stem() == Some(own.as_ref())))
}

pub fn serve() -> Option<ExitCode> {
    let mut args = env::args_os();
    let users = |variable: &str| env::var_os(variable).filter(|tool| !tool.is_empty());
    let served = match PathBuf::from(args.next()?).file_stem()?.to_str()? {
        RUSTC => compile(users(USERS_WRAPPER).into_iter().chain(args.next()).collect(), args),
        RUSTDOC => compile(vec![users(USERS_RUSTDOC).unwrap_or("rustdoc".into())], args),
        RECORDER => record(&args.collect::<Vec<_>>()),
        _ => return None,
    };
    Some(served.map_or_else(
        |error| {
            let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("error: {error:#}\n").as_bytes());
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    ))
}

fn compile(tool: Vec<OsString>, args: env::ArgsOs) -> Result<()> {
    let (program, first_args) = tool.split_first().context("cargo named no compiler")?;
    let mut command = Command::new(program);
    // A lint is not a test. Of several caps, the first counts.
    command.args(first_args).arg("--cap-lints=allow").args(args);
    if let Some(runtime) = env::var_os(RUNTIME_VARIABLE).map(PathBuf::from)
        && let Some(folder) = runtime.parent()
    {
        command.arg("--extern").arg(format!("{RUNTIME_CRATE}={}", runtime.display()));
        command.arg("-L").arg(format!("dependency={}", folder.display()));
    }
    Err(system::replace_process(command)).with_context(|| format!("cannot start {}", program.display()))
}

fn record(args: &[OsString]) -> Result<()> {
    let [records, variable, value, program, args @ ..] = args else { anyhow::bail!("cargo named no test program") };
    let program = std::path::absolute(program)?;
    let name = format!("{:024}-{}", UNIX_EPOCH.elapsed()?.as_nanos(), std::process::id());
    let kept = Path::new(records).join(name).with_extension(env::consts::EXE_EXTENSION);
    let is_doctest = program.file_stem().is_some_and(|stem| stem == DOCTEST_PROGRAM);
    let mut merged_main = None;
    if is_doctest {
        // Rustdoc deletes the program as soon as it has run.
        fs::hard_link(&program, &kept).or_else(|_| fs::copy(&program, &kept).map(drop))?;
        let mut beside = fs::read_dir(program.with_file_name(""))?.flatten();
        let main = beside.find(|file| file.file_name().to_string_lossy().starts_with("doctest_runner_"));
        merged_main = main.map(|main| fs::read_to_string(main.path()).unwrap_or_default());
    }
    let record = Record {
        executable: if is_doctest { kept.clone() } else { program.clone() },
        args: args.iter().map(|argument| argument.to_string_lossy().into_owned()).collect(),
        folder: env::current_dir()?,
        variables: env::vars_os().collect(),
        is_doctest,
        merged_main,
    };
    fs::write(kept.with_extension("json"), serde_json::to_vec(&record)?)?;
    if !is_doctest {
        return Ok(());
    }
    let mut command = Command::new(&program);
    command.args(args).env(variable, value).env(MERGED_PATH_VARIABLE, &program);
    Err(system::replace_process(command).into())
}
