//! Tells whether write isolation may be why a project fails with no mutant, and what to do then.

use std::fmt;

use super::engine::PlainEngine;
use crate::model::ProjectError;
use crate::sandbox::{Interference, LEVEL_VARIABLE, Level, WRITABLE_VARIABLE};

/// How runtimes word the errors that only an overlay causes: `EXDEV`, `EROFS` and `EOVERFLOW`.
const OVERLAY_ERRORS: &[&str] = &["cross-device link", "read-only file system", "too large for defined data type"];

/// The context of a [`ProjectError`] that the guarded level may not have.
#[derive(Debug)]
pub struct OverlayFailure;

impl fmt::Display for OverlayFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("it fails on an overlay")
    }
}

impl PlainEngine {
    /// Adds advice to the project error for a command that printed this `output`, if the sandbox may have caused it.
    pub(super) fn blame_isolation(
        &self,
        error: ProjectError,
        interference: Option<Interference>,
        output: &str,
    ) -> anyhow::Error {
        let output = output.to_lowercase();
        let advice = match interference {
            Some(Interference::Denied(path) | Interference::Redirected(path)) => {
                let way_out = match path.starts_with(&self.env.root) {
                    true => "Have the tests use a relative path".to_owned(),
                    false => format!("If the tests may change that, name its folder in {WRITABLE_VARIABLE}"),
                };
                format!("The sandbox kept a process from writing {}. {way_out}.", path.display())
            }
            None if OVERLAY_ERRORS.iter().any(|words| output.contains(words)) => return self.blame_overlay(error),
            None if self.env.sandbox.level() == Level::Guarded && output.contains("symbolic link") => {
                format!(
                    "This sandbox has symbolic links in place of large folders. Set {LEVEL_VARIABLE}=copy to copy them; \
                     tests can then change your files through absolute paths."
                )
            }
            None => return error.into(),
        };
        with_advice(error, &advice).into()
    }

    /// Marks a project error as an [`OverlayFailure`], if the sandbox is an overlay.
    pub(super) fn blame_overlay(&self, error: ProjectError) -> anyhow::Error {
        if self.env.sandbox.level() != Level::Overlay {
            return error.into();
        }
        let advice = format!("The overlay may be the cause, so try {LEVEL_VARIABLE}=guarded.");
        anyhow::Error::from(with_advice(error, &advice)).context(OverlayFailure)
    }
}

fn with_advice(error: ProjectError, advice: &str) -> ProjectError {
    ProjectError { remedy: format!("{advice}\nOr else: {}", error.remedy), ..error }
}
