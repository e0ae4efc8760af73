//! Builds a workspace once, with a switch for every mutant and probes for line coverage.
//!
//! `plan` chooses each mutant's kind of switch, and `render` writes the instrumented text. `workspace` builds it, and
//! `compile_errors` changes the plan until the compiler accepts it. The switches call the `guest` runtime, which
//! talks to polymut through `shared_memory`.

mod call_recording;
mod code;
mod compile_errors;
mod constants;
mod coverage_blocks;
mod inference;
mod instrumenter;
mod plan;
mod positions;
mod probes;
mod recording;
mod render;
mod runtime;
mod shared_memory;
mod single_line;
mod workspace;

pub use code::{BuiltJob, RustCode, WorkerBuild};
pub use instrumenter::RustInstrumenter;
pub use positions::MovedCode;
pub use shared_memory::SharedMemory;
