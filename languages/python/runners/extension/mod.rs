//! Runs a project's tests on another language's builds of the native extensions that they import.

mod loader;
mod session;

pub use loader::extension_uses;
