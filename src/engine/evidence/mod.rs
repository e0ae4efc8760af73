//! Follows a survivor's fault towards a test, by the calls that the test makes with and without it.

mod advice;
mod comparison;
mod privacy;
mod test_files;
#[cfg(test)]
mod tests;
mod volatile;

pub use advice::advice;
pub use comparison::{compare, may_have_volatile_arguments, repeated, usefulness};
pub use privacy::{holds_secret, private_tests, shown};
pub use test_files::TestFiles;
