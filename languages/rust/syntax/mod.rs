//! Rust's grammar, the rules for its mutants, and the recognition of its tests.

mod arid;
pub mod attributes;
mod empty_values;
mod node_kinds;
mod rules;
mod test_style;
#[cfg(test)]
mod tests;
mod tree;

pub use rules::RustSyntax;
pub use test_style::{TEST_STYLE, inline_tests};
pub use tree::{LOOPS, block_contents, is_const_context, last_segment, node_at, parse};
