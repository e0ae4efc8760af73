//! A PATH argument: a folder, a file, or a range of lines in a file.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::model::{is_inside, join};
use crate::system;

/// A PATH of the command line, resolved against the root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScopePath {
    /// A file or a folder, relative to the root.
    pub path: String,
    pub lines: Option<RangeInclusive<usize>>,
}

impl ScopePath {
    /// Stands for the whole of a file or folder that is relative to the root.
    pub fn whole(path: &str) -> Self {
        Self { path: path.to_owned(), lines: None }
    }

    /// Resolves a PATH as the user typed it, relative to the current folder. It must exist inside `root`.
    pub fn parse(root: &Path, typed: &str) -> Result<Self> {
        let with_lines =
            typed.rsplit_once(':').filter(|(path, _)| !Path::new(typed).exists() && Path::new(path).is_file());
        let path = with_lines.map_or(typed, |(path, _)| path);
        let invalid = || format!("`{typed}` has no valid range of lines. Write it as `{path}:10-40`.");
        let lines = with_lines.map(|(_, lines)| line_range(lines).with_context(invalid)).transpose()?;
        let Ok(full) = dunce::canonicalize(path) else {
            bail!("`{typed}` does not exist. A PATH is a folder, a file or FILE:10-40.")
        };
        ensure!(
            full.starts_with(root),
            "`{typed}` is outside the root, {}. Run polymut in the repository that holds it.",
            root.display()
        );
        Ok(Self { path: join(".", &system::with_slashes(full.strip_prefix(root)?)), lines })
    }

    /// Returns whether this line of a file lies within the PATH.
    pub fn contains_line(&self, file: &str, line: usize) -> bool {
        is_inside(file, &self.path) && self.lines.as_ref().is_none_or(|lines| lines.contains(&line))
    }
}

fn line_range(text: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.parse().ok()?..=last.parse().ok()?).filter(|lines| !lines.is_empty() && *lines.start() > 0)
}
