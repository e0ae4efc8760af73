//! The reasons for which survivors are one finding, and the words for each.

use serde::Serialize;

use super::wording::counted;

/// What the survivors of one finding have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum GroupKind {
    /// One new test would probably kill them all.
    OneTest,
    /// They are of the kinds that are often not worth a test.
    Minor,
    /// They lie in one folder at a project's top, of which no test runs anything.
    UntestedFolder,
}

impl GroupKind {
    /// Returns the words that introduce a group's other survivors.
    pub(super) fn introduction(self) -> &'static str {
        match self {
            Self::OneTest => "The same test should kill",
            Self::Minor => "Also minor in this project",
            Self::UntestedFolder => "Also in this top folder, whose judged code no test runs",
        }
    }

    /// Returns the words that say how many other survivors a group has.
    pub(super) fn count_of_others(self, count: usize) -> String {
        let comma = if self == Self::OneTest { "" } else { "," };
        format!("{}{comma} {}", self.introduction(), counted(count, "more survivor"))
    }
}
