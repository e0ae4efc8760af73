//! Lets polymut stand in for rustc, rustdoc and cargo's test runner. Cargo starts it through a link, whose name says
//! which tool it replaces.
//!
//! Compiler flags go through the shim because `RUSTFLAGS` would replace the flags in the user's `config.toml`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::{cargo, lints, recorder};
use crate::adapter::WorkerEnv;
use crate::system;

const RUSTC_LINK: &str = "polymut-rustc";
const RUSTDOC_LINK: &str = "polymut-rustdoc";
const RECORDER_LINK: &str = "polymut-recorder";

/// The variables that hold the user's own compiler wrapper and rustdoc, which the shim starts in turn.
const USER_WRAPPER_VARIABLE: &str = "POLYMUT_RUSTC_WRAPPER";
const USER_RUSTDOC_VARIABLE: &str = "POLYMUT_RUSTDOC";
/// The variable that holds the path of the guest runtime's library. It is empty if the code is not instrumented.
pub const RUNTIME_VARIABLE: &str = "POLYMUT_RUST_RUNTIME";
/// The variable that tells the guest runtime the path of its shared memory.
pub const MEMORY_VARIABLE: &str = "POLYMUT_RUST_SHARED_MEMORY";
/// The variable that holds that path for rustc. Cargo keeps what a macro has made, so no switch can stand for its mutants.
pub const COMPILER_MEMORY_VARIABLE: &str = "POLYMUT_RUST_COMPILER_MEMORY";
/// The crate name by which instrumented code calls the guest runtime.
pub const RUNTIME_CRATE: &str = "polymut_rt";

/// Makes cargo start rustc and rustdoc through the shim, which still uses any wrapper that the user has configured.
pub fn install(env: &mut WorkerEnv) -> Result<()> {
    let wrapper = configured_tool(env, "RUSTC_WRAPPER", "rustc-wrapper");
    let rustdoc = configured_tool(env, "RUSTDOC", "rustdoc");
    env.set_variable(USER_WRAPPER_VARIABLE, wrapper.unwrap_or_default());
    env.set_variable(USER_RUSTDOC_VARIABLE, rustdoc.unwrap_or_default());
    env.set_variable(RUNTIME_VARIABLE, "");
    env.set_variable("RUSTC_WRAPPER", make_link(env, RUSTC_LINK)?);
    env.set_variable("RUSTDOC", make_link(env, RUSTDOC_LINK)?);
    Ok(())
}

/// Returns a value for cargo's `--config` that hands every test program to [`recorder::record`].
/// The records go into the folder `records`, and doctests run with `variable` set to `value`.
pub fn recorder_config(env: &WorkerEnv, records: &Path, variable: &str, value: &Path) -> Result<String> {
    let recorder = make_link(env, RECORDER_LINK)?;
    let words = [&recorder, records, Path::new(variable), value].map(|word| word.display().to_string());
    Ok(format!("target.'cfg(all())'.runner={}", toml::Value::from(words.to_vec())))
}

fn make_link(env: &WorkerEnv, name: &str) -> Result<PathBuf> {
    let link = env.sandbox.scratch().join(name).with_extension(env::consts::EXE_EXTENSION);
    // The link is usually missing, and the next step reports any other error.
    let _ = fs::remove_file(&link);
    system::link_program(&env::current_exe()?, &link).with_context(|| format!("cannot create {}", link.display()))?;
    Ok(link)
}

/// Returns the program that the user has given cargo, by a variable or under `[build]` in a `config.toml`.
fn configured_tool(env: &WorkerEnv, variable: &str, key: &str) -> Option<OsString> {
    let tool = env.variable(variable).or_else(|| cargo::build_setting(env, cargo::working_directory(env), key));
    // When polymut runs under another polymut, the two shims would start each other for ever.
    let is_shim = |tool: &OsString| {
        [RUSTC_LINK, RUSTDOC_LINK].iter().any(|link| Path::new(tool).file_stem() == Some(OsStr::new(link)))
    };
    tool.filter(|tool| !is_shim(tool))
}

/// Acts as the tool that this process's name stands for. Returns `None` if it was not started through a link.
pub fn serve() -> Option<ExitCode> {
    let mut args = env::args_os();
    let user_tool = |variable: &str| env::var_os(variable).filter(|tool| !tool.is_empty());
    let result = match PathBuf::from(args.next()?).file_stem()?.to_str()? {
        RUSTC_LINK => {
            let words = Vec::from_iter(user_tool(USER_WRAPPER_VARIABLE).into_iter().chain(args));
            let cap = lints::cap_for(&words, user_tool(RUNTIME_VARIABLE).is_some());
            run_compiler(cap, words, user_tool(COMPILER_MEMORY_VARIABLE))
        }
        RUSTDOC_LINK => {
            let rustdoc = user_tool(USER_RUSTDOC_VARIABLE).unwrap_or("rustdoc".into());
            let words = Vec::from_iter(std::iter::once(rustdoc).chain(args));
            run_compiler(words.iter().any(|word| word == "--test").then_some("--cap-lints=allow"), words, None)
        }
        RECORDER_LINK => recorder::record(&args.collect::<Vec<_>>()),
        _ => return None,
    };
    let Err(error) = result else { return Some(ExitCode::SUCCESS) };
    let _ = writeln!(io::stderr(), "error: {error:#}");
    Some(ExitCode::FAILURE)
}

/// Replaces this process with the command line of rustc or rustdoc, with a lint cap and the guest runtime added.
fn run_compiler(cap: Option<&str>, words: Vec<OsString>, memory: Option<OsString>) -> Result<()> {
    let (program, args) = words.split_first().context("cargo named no compiler")?;
    let mut command = Command::new(program);
    // The cap follows any further wrappers, such as clippy's. It comes before other caps, since the first one counts.
    let (wrapped, args) = args.split_at(args.iter().take_while(|it| !it.as_encoded_bytes().starts_with(b"-")).count());
    command.args(wrapped).args(cap).args(args).envs(memory.map(|path| (MEMORY_VARIABLE, path)));
    if let Some(runtime) = env::var_os(RUNTIME_VARIABLE).map(PathBuf::from)
        && let Some(folder) = runtime.parent()
    {
        command.arg("--extern").arg(format!("{RUNTIME_CRATE}={}", runtime.display()));
        command.arg("-L").arg(format!("dependency={}", folder.display()));
        // Linking is much quicker without the debug information, and the code is the same.
        command.arg("-Cstrip=debuginfo");
    }
    Err(system::replace_process(command)).with_context(|| format!("cannot start {}", program.display()))
}
