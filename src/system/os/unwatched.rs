//! macOS and Windows may tell of a write only some time after it, so there a sandbox is walked after every trial.

use std::path::Path;

pub struct WriteWatch;

impl WriteWatch {
    pub fn new() -> Self {
        Self
    }

    pub fn add(&mut self, _folder: &Path) {}

    pub fn take_writes(&mut self) -> bool {
        true
    }
}
