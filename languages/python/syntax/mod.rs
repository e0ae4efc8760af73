//! Python's syntax: where mutants are made, how they are spelled, and which code is arid.

mod arid;
mod declarations;
#[cfg(test)]
mod edit_tests;
mod empty_values;
mod grammar;
mod misparses;
mod node_kinds;
mod pragmas;
mod review;
#[cfg(test)]
mod shared_tests;
mod test_style;
#[cfg(test)]
mod tests;
mod tree;

pub use grammar::PythonSyntax;
pub use test_style::{TEST_STYLE, doctests};
