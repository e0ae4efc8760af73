//! Write isolation: a place in which tests and mutants may write anything, and which is put back after each trial.
//!
//! A run takes one [`Snapshot`] of the user's tree, and each worker opens a [`Sandbox`] on it for each project.
//! The [`Level`] decides whether that is an overlay mount or a copy. `docs/isolation.md` has the user's view.

mod backend;
mod conventions;
mod copier;
mod copy;
mod git;
mod instance;
mod isolation;
mod level;
mod mirror;
mod paths;
mod pool;
mod secrets;
mod selection;
mod snapshot;
mod tracker;
mod tree;

cfg_select! {
    target_os = "linux" => {
        mod linux;
        use linux as platform;
    }
    _ => {
        mod portable;
        use portable as platform;
    }
}

pub use backend::{Interference, SandboxRequest};
pub use conventions::{Conventions, Environment, Folder, ToolHome};
pub use instance::{Sandbox, SandboxFiles};
pub use isolation::{WRITABLE_VARIABLE, WriteIsolation};
pub use level::{ChosenLevel, LEVEL_VARIABLE, Level};
pub use platform::serve_probe_if_asked;
pub use pool::SandboxPool;
pub use secrets::Secrets;
pub use snapshot::{Content, Role, Roles, Snapshot};
