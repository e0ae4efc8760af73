//! The seam that every language implements. It keeps three things apart:
//!
//! - what the language is: [`Syntax`];
//! - how a project is built and tested, which is enough for the plain engine: [`Harness`];
//! - how its mutants are switched, which the fast engine needs: [`Switcher`].

mod harness;
mod switcher;
pub mod test_style;
mod toolchain;
mod worker_env;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::model::{Source, name_of};
use crate::mutate::Syntax;
use crate::sandbox::{Environment, Folder};

pub use harness::{Harness, Stage, SuiteResult};
pub use switcher::{Build, Isolation, Runner, Switcher, Trial, TrialOutcome, tick_limit};
pub use toolchain::{Toolchain, folder_in_home, variable_of, version_of};
pub use worker_env::WorkerEnv;

/// Each of these files with its text, for [`WorkerEnv::install`]. The folder is seen from the file that calls it.
macro_rules! embedded {
    ($folder:literal: $($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!($folder, "/", $name)))),*] };
}
pub(crate) use embedded;

pub trait Language: Sync {
    /// In lower case, as `--language` and the report have it.
    fn name(&self) -> &'static str;

    /// Without the dot.
    fn extensions(&self) -> &'static [&'static str];

    fn syntax(&self) -> &dyn Syntax;

    fn test_style(&self) -> &'static test_style::TestStyle;

    /// Whether this folder is one of its tools' own, given the full path in the user's tree or in a sandbox.
    /// No project or source is looked for in such a folder.
    fn folder(&self, path: &Path) -> Option<Folder>;

    /// The variables by which its tools find the environment that they install into.
    fn environment_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// What ties an installed environment of its tools to its place. `None` if the folder is no such environment.
    fn environment(&self, _folder: &Path) -> Option<Environment> {
        None
    }

    /// Its package managers' download caches, relative to the home folder.
    fn download_caches(&self) -> &'static [&'static str];

    /// Whether this file among installed packages is an installer's note, which differs from one install to the next.
    fn is_bookkeeping(&self, _file: &Path) -> bool {
        false
    }

    /// The text of the tests that stand inside a source file, by which a change to them is seen.
    fn inline_tests(&self, _source: &Source) -> String {
        String::new()
    }

    /// The usual name of a project's manifest.
    fn manifest(&self) -> &'static str;

    /// The name of a file that makes its folder a package of sources, if the language has one.
    fn package_file(&self) -> Option<&'static str> {
        None
    }

    /// Its projects, by conventions and manifests alone: this starts no tool and writes nothing.
    fn discover(&self, listing: &FileListing) -> Vec<DiscoveredProject>;

    /// Does the work if one of its tools started polymut as a helper, such as a compiler's wrapper.
    fn serve_tool(&self) -> Option<ExitCode> {
        None
    }
}

impl dyn Language + '_ {
    pub fn is_code(&self, file: &str) -> bool {
        file.rsplit_once('.').is_some_and(|(_, extension)| self.extensions().contains(&extension))
    }
}

/// The files in which projects are looked for.
pub struct FileListing {
    pub root: PathBuf,
    /// Relative to the root, with `/`, and sorted. Ignored files, links and passed-over folders are left out.
    pub files: Vec<String>,
}

impl FileListing {
    /// The files with exactly this name, in any folder.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.files.iter().map(String::as_str).filter(move |file| name_of(file) == name)
    }

    /// The files with one of these extensions.
    pub fn with_extension<'a>(&'a self, extensions: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let matches = |file: &&str| file.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension));
        self.files.iter().map(String::as_str).filter(matches)
    }

    /// A manifest's text without its byte-order mark, if it can be read.
    pub fn read(&self, file: &str) -> Option<String> {
        let bytes = std::fs::read(self.root.join(file)).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
    }
}

/// A project as its language found it.
pub struct DiscoveredProject {
    /// Its folder, relative to the root. The root itself is `.`.
    pub path: String,
    /// The files that may be mutated, relative to the root. No file belongs to two projects.
    pub sources: Vec<String>,
    pub harness: Box<dyn Harness>,
}
