//! Instruments sources with switches and probes, which are calls into `guest/switches.cjs`.
//!
//! A mutant's index is also the number of its probe. The probes for line coverage are numbered after those.

mod built_copies;
mod code;
mod external_effects;
mod instrumenter;
mod lines;
mod switches;
#[cfg(test)]
mod tests;

pub use code::TypeScriptCode;
pub use instrumenter::TypeScriptInstrumenter;
