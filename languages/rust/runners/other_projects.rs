//! What the suites of other projects have in common, in any language.
//!
//! Such a suite is left out where it cannot be built or is not installed, as in a CI job for one package of many.
//! That can only add survivors, so no gate passes because of it.

use crate::model::{Mutant, Omission};
use crate::rust::project::job::LeftOutReason;

/// Returns the warning for the suite of the project in `path`, if it is left out.
pub fn caveat(path: &str, left_out: Option<&LeftOutReason>) -> Option<String> {
    let reason = left_out?.get()?.trim_end_matches('.');
    Some(format!("the tests of `{path}` may run its code, but are left out: {reason}."))
}

/// Returns the answer on uncompiled mutants that changes nothing. The project's first suite has asked all builds.
pub fn no_more_code(mutants: &[Mutant]) -> Vec<Option<Omission>> {
    vec![Some(Omission::NotBuilt("no build has it".to_owned())); mutants.len()]
}
