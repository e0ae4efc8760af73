//! What a build does with each Java file, by its own account.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::adapter::WorkerEnv;
use crate::model::{Mutant, Omission, Source};

/// The name of the saved [`SourceSets`] in a sandbox's scratch folder.
const FILE: &str = "java-source-sets.json";

/// The use of each file that the build knows, by its full path in one sandbox. It is empty if the build gave no answer.
#[derive(Default, Deserialize, Serialize)]
pub struct SourceSets(BTreeMap<PathBuf, JavaFileUse>);

/// What a build does with a file. Where it does several things, the first here counts.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub enum JavaFileUse {
    /// It is compiled as main code, in this encoding. That is empty if the build does not say.
    Main(String),
    /// It is compiled with the tests.
    Test,
    /// It belongs to the product, but is not compiled before the tests run.
    LeftOut,
    /// It lies among the tests, but is not compiled.
    UnusedTest,
}

impl SourceSets {
    /// Records one use of these files.
    pub(super) fn add(&mut self, files: impl IntoIterator<Item = PathBuf>, file_use: &JavaFileUse) {
        for file in files {
            let known = self.0.entry(file).or_insert_with(|| file_use.clone());
            *known = file_use.min(known).clone();
        }
    }

    /// Returns what is stored with this sandbox, or else asks the build and stores its answer.
    /// If the build fails there is no answer, and the baseline gets to explain the failure.
    pub(super) fn remembered(env: &mut WorkerEnv, ask: impl FnOnce(&mut WorkerEnv) -> Result<Self>) -> Result<Self> {
        let file = env.sandbox.scratch().join(FILE);
        if let Ok(saved) = fs::read(&file) {
            return Ok(serde_json::from_slice(&saved)?);
        }
        let answer = ask(env).inspect_err(|error| tracing::debug!(%error, "the build did not name its source sets"));
        let sets = answer.unwrap_or_default();
        fs::write(file, serde_json::to_vec(&sets)?)?;
        Ok(sets)
    }

    /// Returns the project's sources that are test code, relative to the root.
    pub fn test_files(&self, env: &WorkerEnv) -> Vec<String> {
        let is_test =
            |file: &&String| matches!(self.0.get(&env.path(file)), Some(JavaFileUse::Test | JavaFileUse::UnusedTest));
        env.project.sources.iter().filter(is_test).cloned().collect()
    }

    /// Returns why a source cannot be judged, if it cannot. `undeclared` are the sources that discovery was unsure of.
    pub fn omission(&self, env: &WorkerEnv, source: &Source, undeclared: &BTreeSet<String>) -> Option<Omission> {
        let not_built = |reason: &str| Some(Omission::NotBuilt(reason.to_owned()));
        let has_answer = self.0.keys().any(|file| file.starts_with(env.sandbox.tree()));
        match (self.0.get(&env.path(&source.path)), undeclared.contains(&source.path)) {
            (Some(JavaFileUse::Main(name)), _) if !name.is_empty() && !reads_alike(source, name) => {
                not_built(&format!(
                    "the build compiles it as {name}, but it was read as {}. Declare the encoding in its pom or build script",
                    source.encoding.name()
                ))
            }
            (Some(JavaFileUse::Main(_)), _) => None,
            (Some(JavaFileUse::Test | JavaFileUse::UnusedTest), _) => Some(Omission::TestCode),
            (Some(JavaFileUse::LeftOut), _) => not_built("this build does not compile it for the tests"),
            (None, false) if has_answer => not_built("this build leaves its module or folder out"),
            (None, false) => None,
            (None, true) if has_answer => Some(Omission::NotProduct("the build does not compile it".to_owned())),
            (None, true) => not_built("the build did not say whether it compiles it"),
        }
    }

    /// Returns the [`Self::omission`] of each mutant's file.
    pub fn omissions(
        &self,
        env: &WorkerEnv,
        mutants: &[Mutant],
        undeclared: &BTreeSet<String>,
    ) -> Vec<Option<Omission>> {
        let files = mutants.chunk_by(|one, next| one.source.path == next.source.path);
        files.flat_map(|file| vec![self.omission(env, &file[0].source, undeclared); file.len()]).collect()
    }
}

/// Returns whether javac sees the same code in a file when it reads it in this encoding. Edits are made at ASCII
/// characters and leave all other bytes as they are, so only those characters must agree.
pub(super) fn reads_alike(source: &Source, encoding: &str) -> bool {
    let content = source.encode(&source.text);
    let ascii = |source: &Source| Vec::from_iter(source.text.bytes().filter(u8::is_ascii));
    let read = |encoding| Source::decode(&source.path, &content, Some(encoding), true);
    // An unknown encoding, or one in which javac only warns of invalid bytes, most likely has one byte for each character.
    let seen = read(encoding).or_else(|_| read("ISO-8859-1"));
    seen.is_ok_and(|seen| ascii(&seen) == ascii(source))
}

/// Returns all files below a folder. Links below it are not followed.
pub fn files_below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    entries.filter(|entry| entry.file_type().is_some_and(|it| it.is_file())).map(ignore::DirEntry::into_path)
}

/// Returns the Java files below a folder.
pub(super) fn java_files_below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files_below(folder).filter(|file| file.extension() == Some("java".as_ref()))
}
