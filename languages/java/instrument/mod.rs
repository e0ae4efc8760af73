//! Instruments Java: adds switches and probes to the sources, and compiles them over the build tool's classes.
//!
//! A mutant that cannot have a switch is compiled on its own when a trial needs it. So is one for a test that reads
//! class files, and one in an annotation processor.

mod anchor;
mod call_recording;
mod code;
mod constants;
mod context;
mod file_changes;
mod guest;
mod guest_jvm;
mod instrumenter;
mod javac;
mod mutant_builder;
mod mutant_compiler;
mod outline;
mod partial_build;
mod processors;
mod render;
mod sources;
mod statements;
mod switch_build;

pub use code::InstrumentedClasses;
pub use file_changes::FileChanges;
pub use guest::MUTANT_FILE_VARIABLE;
pub use guest_jvm::{GuestJvm, NO_FIELDS, join_paths};
pub use instrumenter::JavaInstrumenter;
pub use javac::{Javac, JavacSource};
pub use mutant_builder::MutantBuilder;
pub use outline::JavaSite;
