//! Decides which compilations get their lints capped.
//!
//! A lint must not reject a mutant or a switch. But a test may start cargo itself and expect a lint, and its builds
//! go through the same shim. So they are left as they are, except where they repeat a build of the mutated crates.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::adapter::WorkerEnv;
use crate::system;

/// The variable that is set for polymut's own builds, which run no tests.
pub const OWN_BUILD_VARIABLE: &str = "POLYMUT_RUST_OWN_BUILD";
/// The variable that names a folder with one record for each of the project's libraries and programs.
/// Each line of a record holds the features with which polymut has built that crate.
const RECORDS_VARIABLE: &str = "POLYMUT_RUST_CRATES";

/// Tells the shim the main files of the project's libraries and programs, which are given relative to the root.
pub fn install(env: &mut WorkerEnv, crate_roots: &[String]) -> Result<()> {
    let records = env.sandbox.scratch().join("crates");
    fs::create_dir_all(&records)?;
    // A user's command runs at the repository's own path.
    let files = crate_roots.iter().flat_map(|file| [env.path(file), env.root.join(file)]);
    files.filter_map(|file| record_of(&records, &file)).try_for_each(|record| fs::write(record, ""))?;
    env.set_variable(RECORDS_VARIABLE, records);
    Ok(())
}

/// Returns the flag that caps the lints of the compilation with these arguments, if it needs one.
pub fn cap_for(args: &[OsString], is_instrumented: bool) -> Option<&'static str> {
    let (words, is_own_build) = (args.iter().filter_map(|it| it.to_str()), env::var_os(OWN_BUILD_VARIABLE).is_some());
    let main_file = words.clone().find(|word| word.ends_with(".rs"));
    let record = main_file.and_then(|file| record_of(env::var_os(RECORDS_VARIABLE)?.as_ref(), file.as_ref()));
    let Some((built, record)) = record.and_then(|record| Some((fs::read_to_string(&record).ok()?, record))) else {
        // Such a crate may include a mutated file. Cargo shows its warnings again to a test that asks for the same build.
        let is_capped = words.clone().any(|word| word.starts_with("--cap-lints"));
        return (is_own_build && !is_capped).then_some("--cap-lints=warn");
    };
    let features = format!("{:?}", Vec::from_iter(words.filter(|word| word.starts_with("feature="))));
    let is_known = built.lines().any(|line| line == features);
    if is_own_build && !is_known {
        let file = fs::File::options().append(true).open(record);
        let _ = file.and_then(|mut file| file.write_all(format!("{features}\n").as_bytes()));
    }
    (is_own_build || is_instrumented || is_known || built.is_empty()).then_some("--cap-lints=allow")
}

fn record_of(records: &Path, main_file: &Path) -> Option<PathBuf> {
    Some(records.join(system::digest(dunce::canonicalize(main_file).ok()?.as_os_str().as_encoded_bytes())))
}
