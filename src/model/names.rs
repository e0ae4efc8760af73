//! Newtypes for the strings that stand for a language, a test runner or a reason.

use std::borrow::Cow;
use std::fmt;

/// A language's name in lower case, as `--language` and the report have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LanguageName(pub &'static str);

/// A test runner's name, such as `pytest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RunnerName(pub &'static str);

/// Why the fast engine leaves a mutant to the plain one. The summary counts mutants by reason, so the text is
/// short and holds nothing that is particular to one mutant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FallbackReason(Cow<'static, str>);

impl FallbackReason {
    /// Takes the first line of an error as the reason.
    pub fn from_error(error: &impl fmt::Display) -> Self {
        error.to_string().lines().next().unwrap_or_default().to_owned().into()
    }
}

impl From<&'static str> for FallbackReason {
    fn from(text: &'static str) -> Self {
        Self(text.into())
    }
}

impl From<String> for FallbackReason {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for LanguageName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.0)
    }
}

impl fmt::Display for RunnerName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.0)
    }
}

impl fmt::Display for FallbackReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
