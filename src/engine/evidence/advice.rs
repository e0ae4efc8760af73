//! Words a survivor's evidence as advice on the test to write.

use super::test_files::TestPlace;
use crate::engine::diagnosis::needed_input;
use crate::model::{Evidence, Mutant, name_of};

/// A value that is longer than this is not repeated in the advice.
const REPEATED_VALUE_LENGTH: usize = 24;

/// Returns the advice for a survivor that has evidence.
pub fn advice(mutant: &Mutant, evidence: &Evidence, place: &TestPlace) -> String {
    let Evidence { function, values, is_of_object, .. } = evidence;
    let test = place.file.as_ref().map_or(evidence.test.as_str(), |file| short_name(&evidence.test, file));
    let test = if test.contains(' ') { format!("\"{test}\"") } else { test.to_owned() };
    let at = match (&place.file, place.line) {
        (Some(file), Some(line)) => format!("at {file}:{line}"),
        _ => "in that test".to_owned(),
    };
    let call = format!("{function}({})", evidence.arguments.as_deref().unwrap_or("…"));
    let referred =
        |value: &'_ str| if value.len() <= REPEATED_VALUE_LENGTH { value.to_owned() } else { "the first".into() };
    match (&evidence.lost_in, values) {
        (None, Some([old, new])) if *is_of_object => format!(
            "After {call}, {test} has {old}. With this mutant it has {new}, and still passes. \
             Assert on what the call changes, {at}."
        ),
        (None, Some([old, new])) if evidence.call_line.is_some() => format!(
            "{test} calls {call} and gets {old}. With this mutant it gets {new}, and still passes. \
             If {} is right, assert it {at}.",
            referred(old)
        ),
        (None, Some([old, new])) => format!(
            "In {test}, {call} gives {old}. With this mutant it gives {new}, and the test still passes. \
             If {} is right, assert it {at}.",
            referred(old)
        ),
        (None, None) => format!(
            "In {test}, {function} gives another value with this mutant, and the test still passes. Assert on it {at}. \
             The values are not shown, since they may come from the environment or an ignored file."
        ),
        (Some(caller), _) => {
            let inner = match values {
                Some([old, new]) if *is_of_object => {
                    format!("{function} leaves {new} instead of {old}")
                }
                Some([old, new]) => format!("{function} gives {new} instead of {old}"),
                None if function == caller => format!("{caller} gives the same with this mutant"),
                None => format!("the calls of {function} change"),
            };
            let remedy = needed_input(mutant)
                .filter(|_| function == caller)
                .unwrap_or_else(|| format!("Add an input for which it matters, or assert on what else {caller} does."));
            match values.is_none() && function == caller {
                true => format!("In {test}, {inner}, so any difference is lost inside it. {remedy}"),
                false => format!("In {test}, {inner}, but the difference is lost in {caller}. {remedy}"),
            }
        }
    }
}

/// Returns a test's name without its file, or without the package of its file.
fn short_name<'a>(test: &'a str, file: &str) -> &'a str {
    let mut parts = ["::", " > "].into_iter().filter_map(|separator| test.split_once(separator));
    let stem = name_of(file).split('.').next().unwrap_or_default();
    let without_package = || test.find(&format!(".{stem}#")).map(|at| &test[at + 1..]);
    parts.find(|(first, _)| file.ends_with(first)).map(|(_, name)| name).or_else(without_package).unwrap_or(test)
}
