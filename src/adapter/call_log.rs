//! The file in which a trial records the calls of the project's functions, from which a survivor gets its evidence.
//!
//! A guest records each call that no function of the project has made, each call of the watched function, and the calls
//! that lead to one. It writes lines whose fields tabs separate, and a call's last line when that call ends:
//!
//! | first field | other fields | meaning |
//! |---|---|---|
//! | `test` | key or name | This test runs from now on. It is empty between tests. |
//! | `argument` | value | An argument of the next call at depth 0. |
//! | `object` | value | The receiver of the next call, or an argument that it could change, after it. |
//! | `returns` | depth, 1 if watched, function, value | A call has ended with a result. |
//! | `outputs` | the same | The result is only a part of what the call gives, as a yielded value is. |
//! | `ends` | the same | The call has no result. The value is the language's word for that, if it has one. |
//! | `throws` | the same | The call has ended with an exception. The value is empty for a panic. |
//!
//! A value has `…` in place of each part that is left out.

use std::path::PathBuf;

use crate::model::Mutant;

/// The most calls that a guest records for one test at depth 0, and the most below that.
pub const MAX_RECORDED_CALLS: usize = 100;

/// Asks a trial to record calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallRequest {
    /// The file to append to.
    pub log: PathBuf,
    /// The file of the watched function, relative to the root.
    pub file: String,
    /// The name of the watched function. It is empty for a mutant outside functions.
    pub function: String,
}

impl CallRequest {
    /// Watches the innermost named function around a mutant.
    pub fn new(log: PathBuf, mutant: &Mutant) -> Self {
        Self { log, file: mutant.source.path.clone(), function: mutant.function_name().unwrap_or_default().to_owned() }
    }

    /// Returns the watched function's [`function_key`].
    pub fn key(&self) -> u32 {
        function_key(&self.file, &self.function)
    }
}

/// Returns the number by which instrumented code names the functions of one name in a file. It has 30 bits.
pub fn function_key(file: &str, name: &str) -> u32 {
    let digest = blake3::hash(format!("{file}\0{name}").as_bytes());
    u32::from_le_bytes(digest.as_bytes().as_chunks().0[0]) >> 2
}

/// One call that has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordedCall {
    /// The number of the project's calls that it lies inside.
    pub depth: usize,
    pub is_watched: bool,
    pub function: String,
    /// The arguments, which are recorded only at depth 0.
    pub arguments: Option<String>,
    /// The result or the exception, in words that can follow "gets".
    pub result: String,
    /// The objects that the call could change, after it.
    pub objects: Vec<String>,
    pub outcome: CallOutcome,
}

/// Where all that a call has given is to be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallOutcome {
    /// In its result or its exception.
    Result,
    /// In its objects, since it has no result.
    Objects,
    /// Nowhere, since its result is only a part of it.
    Partial,
}

impl RecordedCall {
    /// Returns whether the values show all that the call has given.
    pub fn is_complete(&self) -> bool {
        match self.outcome {
            CallOutcome::Result => !self.result.contains('…'),
            CallOutcome::Objects => !self.objects.is_empty() && !self.objects.iter().any(|it| it.contains('…')),
            CallOutcome::Partial => false,
        }
    }
}

/// Returns the calls in a log, in the order of their ends, with the test that has made them.
pub fn parse_calls(log: &str) -> Vec<(&str, RecordedCall)> {
    let (mut calls, mut test, mut arguments, mut objects) = (Vec::new(), "", Vec::new(), Vec::new());
    for line in log.lines() {
        match line.splitn(5, '\t').collect::<Vec<_>>()[..] {
            ["test", name] => (test, arguments, objects) = (name, Vec::new(), Vec::new()),
            ["argument", value] => arguments.push(value),
            ["object", value] => objects.push(value.to_owned()),
            [ending, depth, watched, function, value] => {
                let (depth, objects) = (depth.parse().unwrap_or(0), std::mem::take(&mut objects));
                let result = match (ending, value) {
                    ("throws", "") => "a panic".to_owned(),
                    ("throws", _) => format!("exception {value}"),
                    ("ends", "") => "nothing".to_owned(),
                    _ => value.to_owned(),
                };
                let outcome = match ending {
                    "outputs" => CallOutcome::Partial,
                    "ends" => CallOutcome::Objects,
                    _ => CallOutcome::Result,
                };
                let call = RecordedCall {
                    depth,
                    is_watched: watched == "1",
                    function: function.to_owned(),
                    arguments: (depth == 0).then(|| std::mem::take(&mut arguments).join(", ")),
                    result,
                    objects,
                    outcome,
                };
                calls.push((test, call));
            }
            _ => {}
        }
    }
    calls
}
