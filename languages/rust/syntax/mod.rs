//! Rust's grammar, the rules for its mutants, and the recognition of its tests.

mod arid;
pub mod attributes;
pub mod conditions;
mod declarations;
#[cfg(test)]
mod edit_tests;
mod empty_values;
mod grammar_gaps;
mod macro_definitions;
mod macro_forms;
pub mod macros;
pub mod modules;
mod node_kinds;
mod rules;
mod test_style;
#[cfg(test)]
mod tests;
mod tree;

pub use macro_definitions::MacroDefinitions;
pub use macro_forms::{LAZY_STATIC_MACROS, MacroCall};
pub use rules::RustSyntax;
pub use test_style::{TEST_STYLE, inline_tests};
pub use tree::{LOOPS, block_contents, is_const_context, last_segment, node_at, parse};
