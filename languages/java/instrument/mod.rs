//! Instruments Java: adds switches and probes to the sources, and compiles them over the build tool's classes.
//!
//! A mutant that cannot have a switch is compiled on its own when a trial needs it.

mod anchor;
mod code;
mod constants;
mod context;
mod guest;
mod guest_jvm;
mod instrumenter;
mod javac;
mod mutant_compiler;
mod outline;
mod render;
mod sources;
mod statements;
mod switch_build;

pub use code::InstrumentedClasses;
pub use guest_jvm::{GuestJvm, NO_FIELDS, join_paths};
pub use instrumenter::JavaInstrumenter;
pub use javac::{Javac, JavacSource};
pub use mutant_compiler::JavaMutantCompiler;
pub use outline::JavaSite;
