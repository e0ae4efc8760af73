//! Python's test runners.
//!
//! [`runner`] is a project's own suite, and [`dependent_runner`] that of another project which uses its code.
//! Both run their tests through [`session`]. What differs between test frameworks has a folder for each.

mod dependent_runner;
mod extension;
mod frameworks;
mod pytest;
mod runner;
mod session;
mod unittest;

pub use dependent_runner::DependentPythonRunner;
pub use extension::extension_uses;
pub use runner::PythonRunner;
