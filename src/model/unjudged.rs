//! The account of the code in scope that has no verdicts.

use serde::{Deserialize, Serialize};

use super::omission::Omission;

/// The kinds of reason why code is not judged, from those that most need the user's attention to those that least do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UnjudgedKind {
    /// The file cannot be read or decoded, or is past a limit.
    Unreadable,
    /// The grammar does not parse a part of the file.
    Unparsed,
    /// The build leaves the code out, as with a feature that is off.
    NotBuilt,
    /// The change under `--since` puts the code where it is not judged, and that is not accepted.
    TakenOut,
    /// The code's project cannot be built or tested.
    ProjectFailed,
    UnsupportedLanguage,
    /// No project has the file among its sources.
    NoProject,
    /// The file lies in a hidden folder, or in one that is named like generated code, build output or test data.
    SkippedFolder,
    /// The path is a symbolic link to code that is not accounted for under another path.
    Link,
    OtherPlatform,
    ThirdParty,
    Generated,
    /// A marker in another file, such as on the declaration of a module, skips the file.
    SkippedModule,
    /// The user has left the file out, with a glob or a skip comment.
    Excluded,
    /// The path is a symbolic link to a file that is accounted for under its own path.
    Alias,
    /// The file is an example, a benchmark, a build script or a tool's configuration.
    NotProduct,
}

impl UnjudgedKind {
    /// Returns whether no gate can pass while such code is in its scope.
    pub fn blocks_gates(self) -> bool {
        self <= Self::TakenOut
    }

    /// Returns whether such code is likely to be the product's own, so that a score misleads without a word on it.
    pub fn is_likely_product(self) -> bool {
        self <= Self::NoProject
    }
}

/// A source file or a folder that is not test code, and that is not judged in whole or in part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Unjudged {
    pub path: String,
    pub kind: UnjudgedKind,
    /// Completes "It is not judged, since …".
    pub reason: String,
    /// A sentence on how to have the code judged, or to let a gate pass without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    /// The number of files that the entry stands for.
    pub files: usize,
    /// The first and the last line of each part that is not judged. Without any, the entry is about whole files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<[usize; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// The path of the project that holds the code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// Whether the code blocks gates and lies in a project that has a `break` of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_project_gate: bool,
}

impl Unjudged {
    /// Makes the entry for one whole file.
    pub fn new(path: &str, kind: UnjudgedKind, reason: impl Into<String>) -> Self {
        Self {
            path: path.to_owned(),
            kind,
            reason: reason.into(),
            remedy: None,
            files: 1,
            lines: Vec::new(),
            language: None,
            project: None,
            has_project_gate: false,
        }
    }

    /// Makes the entry for a file that its language or its build leaves out. Test code gets none.
    pub fn omitted(path: &str, omission: &Omission) -> Option<Self> {
        let of_kind = |kind| Self::new(path, kind, omission.to_string());
        Some(match omission {
            Omission::TestCode => return None,
            Omission::NotProduct(_) => of_kind(UnjudgedKind::NotProduct),
            Omission::Marked(_) => of_kind(UnjudgedKind::SkippedModule).with_remedy("Remove the marker."),
            Omission::OtherPlatform(_) => of_kind(UnjudgedKind::OtherPlatform),
            Omission::NotBuilt(_) => of_kind(UnjudgedKind::NotBuilt).with_remedy(
                "Have it built with the project's `features`, `profiles` or `build` in polymut.toml, or exclude it.",
            ),
        })
    }

    /// Returns the entry with this remedy.
    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// Returns the entry as one of the project at this path.
    pub fn in_project(self, path: &str, language: &str) -> Self {
        Self { project: Some(path.to_owned()), language: Some(language.to_owned()), ..self }
    }

    /// Sorts entries by kind and path, and joins those that have the same path and reason.
    pub fn normalise(entries: &mut Vec<Self>) {
        fn key(entry: &Unjudged) -> (UnjudgedKind, &str, &str, [Option<&String>; 2]) {
            (entry.kind, &entry.path, &entry.reason, [entry.language.as_ref(), entry.project.as_ref()])
        }
        entries.sort_by(|one, other| key(one).cmp(&key(other)));
        entries.dedup_by(|later, kept| {
            let is_same = key(later) == key(kept);
            if is_same {
                kept.lines.append(&mut later.lines);
            }
            is_same
        });
        for Self { lines, .. } in entries {
            lines.sort_unstable();
            lines.dedup_by(|[first, last], [_, kept_last]| {
                let adjoins = *first <= kept_last.saturating_add(1);
                if adjoins {
                    *kept_last = (*last).max(*kept_last);
                }
                adjoins
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_of_one_path_and_reason_become_one_with_all_their_lines() {
        let part = |path, lines| Unjudged { lines, ..Unjudged::new(path, UnjudgedKind::NotBuilt, "it is off") };
        let mut entries =
            vec![part("b", vec![[9, 9], [2, 6]]), part("a", vec![[1, 1]]), part("b", vec![[3, 4], [7, 7]])];
        Unjudged::normalise(&mut entries);
        assert_eq!(entries, [part("a", vec![[1, 1]]), part("b", vec![[2, 7], [9, 9]])]);
    }
}
