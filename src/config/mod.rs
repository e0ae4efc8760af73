//! Reads and validates `polymut.toml`.

mod file;
mod project_rule;
mod settings;
mod spelling;
mod template;
mod validation;

#[cfg(test)]
pub use file::ConfigFile;
pub use file::{CONFIG_FILE, CRAP_RANGE};
pub use project_rule::{ProjectRule, settings_of};
pub use settings::{Config, RemovedGate};
pub use spelling::suggestion;
pub use template::template;
pub use validation::Globs;
