//! What a test has seen of a survivor: the values that came back with and without it.

use serde::{Deserialize, Serialize};

/// How far a survivor's fault has got towards one test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    /// The test's name.
    pub test: String,
    /// The outermost function whose call differs, or else the mutant's own.
    pub function: String,
    /// The arguments of that call, if the test's own code may have made it.
    pub arguments: Option<String>,
    /// How often the test has made the same call before.
    #[serde(default)]
    pub earlier_calls: usize,
    /// The line on which the test's own code calls the function, if it does.
    #[serde(default)]
    pub call_line: Option<usize>,
    /// What the call gives without the mutant and with it. It is `None` if they are the same, or may not be shown.
    pub values: Option<[String; 2]>,
    /// Whether the values are those of the call's receiver or of an argument after it, and not of its result.
    pub is_of_object: bool,
    /// The function that gives the same with and without the mutant, if the difference does not get to the test.
    pub lost_in: Option<String>,
}

impl Evidence {
    /// Returns the two values, if the test has got them.
    pub fn values_in_test(&self) -> Option<&[String; 2]> {
        self.values.as_ref().filter(|_| self.lost_in.is_none())
    }
}
