//! Follows a survivor's fault towards a test, by the calls that the test makes with and without it.

mod advice;
mod comparison;
mod privacy;
mod test_files;
#[cfg(test)]
mod tests;

pub use advice::advice;
pub use comparison::{compare, repeated, usefulness};
pub use privacy::{private_tests, shown};
pub use test_files::TestFiles;
