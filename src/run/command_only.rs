//! A project that no language found, and that exists because the user gave a folder a test command.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex::Regex;

use crate::adapter::{
    DiscoveredProject, FileListing, Harness, Language, Stage, SuiteResult, Switcher, Toolchain, WorkerEnv,
};
use crate::model::{Project, ProjectError, is_below, pattern};
use crate::system::{Command, ProcessOutput};

static TEST_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|[/._-])(tests?|specs?)([/._-])|[a-z0-9](Tests?|Spec)\.\w+$"));

/// The language's sources below `folder`, taken from any project above it.
pub(super) fn carve(
    listing: &FileListing,
    language: &dyn Language,
    folder: &str,
    others: Vec<&mut DiscoveredProject>,
) -> Option<DiscoveredProject> {
    let own = listing.with_extension(language.extensions()).filter(|file| is_below(file, folder));
    let is_test = |file: &str| TEST_PATH.is_match(file.strip_prefix(folder).unwrap_or(file));
    let mut sources: Vec<String> = own.filter(|file| !is_test(file)).map(str::to_owned).collect();
    for other in others {
        if is_below(&other.path, folder) {
            sources.retain(|file| !is_below(file, &other.path));
        } else {
            other.sources.retain(|file| !is_below(file, folder));
        }
    }
    (!sources.is_empty()).then(|| DiscoveredProject {
        path: folder.to_owned(),
        sources,
        harness: Box::new(CommandOnly),
    })
}

/// The plain engine runs and reads a configured command by itself, so there is nothing to know here.
struct CommandOnly;

impl Harness for CommandOnly {
    fn runner(&self) -> &'static str {
        "command"
    }

    fn check(&self, _root: &Path, _project: &Project) -> Result<String, ProjectError> {
        Ok(String::new())
    }

    fn toolchain(&self, _root: &Path, _project: &Project) -> Toolchain {
        Toolchain::default()
    }

    fn test(&self, _bench: &WorkerEnv, _stage: Stage) -> Result<Vec<Command>> {
        bail!("the project has no test command")
    }

    fn read(&self, _bench: &WorkerEnv, _stage: Stage, _finished: &ProcessOutput) -> SuiteResult {
        SuiteResult::Inconclusive("the project has no test runner".to_owned())
    }

    fn args_to_leave_out(&self, _tests: &[String]) -> Option<Vec<String>> {
        None
    }

    fn switcher(&self) -> Result<&dyn Switcher, String> {
        Err("it has no known test runner".to_owned())
    }
}
