//! Chooses the best level of write isolation that works on this machine, and enters it.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::level::Level;
use super::platform;

/// The variable that forces a level.
pub const LEVEL_VARIABLE: &str = "POLYMUT_SANDBOX";

/// The level that a run uses.
pub struct ChosenLevel {
    pub level: Level,
    /// Whether [`LEVEL_VARIABLE`] has named the level.
    pub is_forced: bool,
    /// Each better level, with the reason why it is not available.
    pub unavailable: Vec<(Level, String)>,
}

impl Level {
    const BEST_FIRST: [Self; 3] = [Self::Overlay, Self::Guarded, Self::Copy];

    /// Returns the level that [`LEVEL_VARIABLE`] forces, or else the best that works for this repository.
    pub fn choose(root: &Path) -> Result<ChosenLevel> {
        let forced = std::env::var_os(LEVEL_VARIABLE).unwrap_or_default();
        let forced = forced.to_string_lossy().trim().to_lowercase();
        let mut unavailable = Vec::new();
        if forced.is_empty() {
            for level in [Self::Overlay, Self::Guarded] {
                match level.check(root) {
                    Ok(()) => return Ok(ChosenLevel { level, is_forced: false, unavailable }),
                    Err(error) => unavailable.push((level, format!("{error:#}"))),
                }
            }
            return Ok(ChosenLevel { level: Self::Copy, is_forced: false, unavailable });
        }
        let Some(level) = Self::BEST_FIRST.into_iter().find(|level| level.to_string() == forced) else {
            bail!("{LEVEL_VARIABLE} is `{forced}`. Set it to overlay, guarded or copy, or unset it.")
        };
        if let Err(error) = level.check(root) {
            bail!(
                "{LEVEL_VARIABLE} asks for the {level} level, which is not available here: {error:#}. \
                 Unset it to get the best level that is."
            );
        }
        Ok(ChosenLevel { level, is_forced: true, unavailable })
    }

    /// Prepares this process for the level. It must not have started a thread yet.
    pub fn enter(self) -> Result<()> {
        match self {
            Self::Overlay => platform::enter_namespace().context("cannot enter a mount namespace"),
            Self::Guarded | Self::Copy => Ok(()),
        }
    }

    fn check(self, root: &Path) -> Result<()> {
        match self {
            Self::Overlay => platform::check_overlay(root),
            Self::Guarded => platform::check_guard(),
            Self::Copy => Ok(()),
        }
    }
}
