//! Write isolation: a place in which tests and mutants may write anything, and which is put back after each trial.
//!
//! A run takes one [`Snapshot`] of the user's tree, and each worker opens a [`Sandbox`] on it for each project.
//! The [`Level`] decides whether that is an overlay mount or a copy. `docs/isolation.md` has the user's view.

mod access_log;
mod backend;
mod conventions;
mod copier;
mod copy;
mod git;
mod instance;
mod isolation;
mod level;
mod level_choice;
#[cfg(target_os = "linux")]
mod linux;
mod mirror;
mod paths;
mod platform;
mod platform_backends;
mod pool;
#[cfg(not(target_os = "linux"))]
mod portable;
mod private_code;
mod secrets;
mod selection;
mod snapshot;
mod tracker;
mod tree;

pub use access_log::{Access, Accessor, BUILD_STAGE};
pub use backend::{Interference, SandboxRequest};
pub use conventions::{Conventions, InstalledEnvironment, ToolFolder, ToolHome};
pub use instance::{Sandbox, SandboxFiles};
pub use isolation::{WRITABLE_VARIABLE, WriteIsolation};
pub use level::Level;
pub use level_choice::{ChosenLevel, LEVEL_VARIABLE};
pub use platform::serve_probe_if_asked;
pub use pool::SandboxPool;
pub use secrets::Secrets;
pub use snapshot::{Content, FileRole, FileRoles, Snapshot};
