//! Mutant generation: source text in, mutants out.
//!
//! A language's query captures the sites, the shared operators propose edits of them, and regions drop or skip some
//! of those edits. `generate.rs` has these steps in order.

mod captures;
mod declarations;
mod equivalence;
mod file_structure;
mod generate;
mod ids;
#[cfg(test)]
pub mod invariants;
mod logging;
mod node_kinds;
mod operators;
mod regions;
mod site;
mod syntax;
mod tree;
mod wrapping;

pub use declarations::{Declaration, TextRole, is_named_outside, is_whole_word};
#[cfg(test)]
pub use generate::TooDeep;
pub use generate::{MAX_NESTING_DEPTH, functions, mutate};
pub use node_kinds::{FieldNames, KeywordNames, KindSet, NodeKinds};
pub use regions::{Comment, Region, RegionEffect};
pub use site::{Edit, Site, SiteKind};
pub use syntax::{EmbeddedCode, Grammar, Spelling, Syntax, parse};
pub use tree::{child_nodes, descendants, error_guard, self_and_ancestors, span_of};
pub use wrapping::{SpanWrapper, WrappedText};
