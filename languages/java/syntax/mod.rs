//! Java's syntax: where mutants can be made, how they are spelled, which code is arid, and how tests are written.

mod arid;
mod declarations;
#[cfg(test)]
mod edit_tests;
mod empty;
mod grammar;
mod node_kinds;
mod review;
mod test_style;
#[cfg(test)]
mod tests;
pub mod tree;

pub use grammar::JavaSyntax;
pub use test_style::TEST_STYLE;
