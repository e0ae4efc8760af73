//! Keeps compiled dependencies for a project's other sandboxes and later runs, so that they are built once.
//!
//! Only packages from a registry or from git are kept: no mutant changes them, and they hold nothing of the user's.
//! Cargo still checks that each is up to date, so an error here only costs a rebuild.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use super::job::CargoJob;
use crate::adapter::WorkerEnv;
use crate::system;

/// The number of hexadecimal digits in the hash by which cargo tells its units apart.
const HASH_LENGTH: usize = 16;
const PARTIAL_COPY: &str = "partial-copy";

/// Keeps one worker from copying a unit while another stores it.
static CACHE_LOCK: Mutex<()> = Mutex::new(());

/// Copies the stored dependencies into the target folder of a sandbox that is about to build.
pub fn restore(env: &WorkerEnv, job: &CargoJob, target_folder: &Path) {
    let external = external_packages(&env.path(&job.workspace));
    // With no lock file yet, any of them may be needed.
    copy_units(&job.folder_in(env, &env.cache), target_folder, |name| {
        external.as_ref().is_none_or(|it| it.contains(name))
    });
}

/// Stores the dependencies that a sandbox has built.
pub fn store(env: &WorkerEnv, job: &CargoJob) {
    let external = external_packages(&env.path(&job.workspace)).unwrap_or_default();
    copy_units(&job.target_folder(env), &job.folder_in(env, &env.cache), |name| external.contains(name));
}

fn copy_units(from: &Path, to: &Path, is_wanted: impl Fn(&str) -> bool) {
    let _lock = CACHE_LOCK.lock();
    for profile in names_in(from) {
        let _ = copy_newer_units(&from.join(&profile), &to.join(&profile), &is_wanted);
    }
}

/// Returns the names of the registry and git packages in the lock file, except those that a local package shares.
fn external_packages(project: &Path) -> Option<HashSet<String>> {
    let lock: toml::Value = toml::from_str(&fs::read_to_string(project.join("Cargo.lock")).ok()?).ok()?;
    let packages = lock.get("package")?.as_array()?;
    let names = |is_external: bool| -> HashSet<String> {
        let chosen = packages.iter().filter(|package| package.get("source").is_some() == is_external);
        chosen.filter_map(|package| Some(package.get("name")?.as_str()?.to_owned())).collect()
    };
    Some(&names(true) - &names(false))
}

/// The files and folders of one compilation, or of one run of a build script.
#[derive(Default)]
struct BuildUnit {
    /// Whether an entry's name shows that it belongs to a wanted package.
    is_wanted: bool,
    /// Its entries, relative to the profile's folder.
    entries: Vec<PathBuf>,
}

/// Returns the hash of the unit for which cargo has named a file or folder, and what stands before it.
pub fn split_unit_name(name: &str) -> Option<(&str, &str)> {
    let stem = name.split('.').next()?;
    let (before, hash) = stem.rsplit_once('-').unwrap_or(("", stem));
    (hash.len() == HASH_LENGTH && hash.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some((before, hash))
}

/// Finds the units in a profile's folder by their hashes. Cargo reports none for a build by a user's own `command`.
///
/// One of cargo's layouts has entries named `package-hash` in several folders, and the other has one `package/hash`.
fn units_in(profile: &Path, is_wanted: impl Fn(&str) -> bool) -> HashMap<String, BuildUnit> {
    let mut units: HashMap<String, BuildUnit> = HashMap::new();
    let mut add = |entry: PathBuf, package: &str, hash: &str| {
        let unit = units.entry(hash.to_owned()).or_default();
        // A file or a bundle is named for its target, which a local package may have called after a wanted one.
        unit.is_wanted |= is_wanted(package) && entry.extension().is_none() && profile.join(&entry).is_dir();
        unit.entries.push(entry);
    };
    for folder in names_in(profile).into_iter().filter(|name| name != PARTIAL_COPY) {
        for name in names_in(&profile.join(&folder)) {
            let entry = Path::new(&folder).join(&name);
            match split_unit_name(&name) {
                Some((package, hash)) => add(entry, package, hash),
                None => {
                    let hashes = names_in(&profile.join(&entry));
                    for hash in hashes.iter().filter(|hash| split_unit_name(hash) == Some(("", hash))) {
                        add(entry.join(hash), &name, hash);
                    }
                }
            }
        }
    }
    units
}

/// Copies the wanted packages' units that are newer than their copies.
fn copy_newer_units(from: &Path, to: &Path, is_wanted: impl Fn(&str) -> bool) -> io::Result<()> {
    for BuildUnit { entries, .. } in units_in(from, is_wanted).into_values().filter(|unit| unit.is_wanted) {
        let built_at = |profile: &Path| entries.iter().filter_map(|entry| last_write(&profile.join(entry))).max();
        if built_at(from) <= built_at(to) || entries.iter().any(|entry| names_its_own_place(&from.join(entry))) {
            continue;
        }
        // Cargo builds a unit again if an entry is missing, but would take half of one for the whole.
        let partial = to.join(PARTIAL_COPY);
        for outdated in entries.iter().map(|entry| to.join(entry)).filter(|copy| copy.exists()) {
            system::remove_all(&partial)?;
            fs::rename(outdated, &partial)?;
        }
        for entry in entries {
            let copy = to.join(&entry);
            system::remove_all(&partial)?;
            system::copy_with_times(&from.join(&entry), &partial)?;
            fs::create_dir_all(copy.with_file_name(""))?;
            fs::rename(&partial, copy)?;
        }
    }
    Ok(())
}

/// Returns whether the run of a build script in this folder has left its own absolute path in a text file, as Tauri's
/// does. Cargo would take a copy for up to date, although that path is gone with its sandbox.
///
/// Only the top of `OUT_DIR` is read. The build trees of C libraries below it have such paths too, which nothing uses.
fn names_its_own_place(run: &Path) -> bool {
    let record = files_near(run).find(|file| file.file_name() == "root-output");
    let Some(out_dir) = record.and_then(|file| fs::read_to_string(file.path()).ok()) else { return false };
    // JSON and Rust literals double the backslashes of Windows.
    let spellings = [out_dir.replace('\\', r"\\"), out_dir];
    let files = names_in(&run.join("out")).into_iter().filter(|name| !name.ends_with(".d"));
    let mut texts = files.filter_map(|name| fs::read_to_string(run.join("out").join(name)).ok());
    texts.any(|text| spellings.iter().any(|path| text.contains(path)))
}

fn last_write(entry: &Path) -> Option<SystemTime> {
    files_near(entry).filter_map(|file| file.metadata().ok()?.modified().ok()).max()
}

/// Returns the file at this path, or the files at most two levels below it, which include cargo's own records.
fn files_near(entry: &Path) -> impl Iterator<Item = ignore::DirEntry> {
    let walk = ignore::WalkBuilder::new(entry).standard_filters(false).max_depth(Some(2)).build();
    walk.flatten().filter(|it| it.file_type().is_some_and(|kind| kind.is_file()))
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HASH: &str = "0123456789abcde";

    #[test]
    fn a_build_script_whose_output_names_its_own_place_runs_again_in_each_sandbox() {
        for (separator, record) in [("-", "root-output"), ("/", "run/root-output")] {
            let root = tempfile::tempdir().unwrap();
            let [from, to] = ["from", "to"].map(|name| root.path().join(name));
            let units = [("bound", "list.json"), ("free", "probe.d"), ("native", "build/Makefile"), ("own", "a.d")];
            let folder_of = |number: usize| format!("build/{}{separator}{HASH}{number}", units[number].0);
            for (number, (_, file)) in units.iter().enumerate() {
                let run = from.join(folder_of(number));
                for path in [run.join(record), run.join("out").join(file)] {
                    fs::create_dir_all(path.parent().unwrap()).unwrap();
                    fs::write(path, run.join("out").display().to_string()).unwrap();
                }
            }
            copy_newer_units(&from, &to, |package| package != "own").unwrap();
            assert_eq!([0, 1, 2, 3].map(|number| to.join(folder_of(number)).exists()), [false, true, true, false]);
        }
    }
}
