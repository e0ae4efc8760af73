//! Describes the code in scope that was not judged, and why a gate cannot pass on it.

use std::collections::{BTreeMap, HashSet};

use super::wording::{counted, shortened};
use crate::model::{Results, Unjudged, UnjudgedKind};

const MAX_LISTED: usize = 10;
const MAX_PARTS: usize = 5;

fn label(kind: UnjudgedKind) -> &'static str {
    match kind {
        UnjudgedKind::Unreadable => "unreadable",
        UnjudgedKind::Unparsed => "not parsed",
        UnjudgedKind::NotBuilt => "not built",
        UnjudgedKind::TakenOut => "taken out by the change",
        UnjudgedKind::ProjectFailed => "in a project that cannot be judged",
        UnjudgedKind::UnsupportedLanguage => "in an unsupported language",
        UnjudgedKind::NoProject => "in no project",
        UnjudgedKind::SkippedFolder => "in skipped folders",
        UnjudgedKind::Link | UnjudgedKind::Alias => "behind links",
        UnjudgedKind::OtherPlatform => "for another platform",
        UnjudgedKind::ThirdParty => "third-party",
        UnjudgedKind::Generated => "generated",
        UnjudgedKind::SkippedModule => "in skipped modules",
        UnjudgedKind::Excluded => "excluded",
        UnjudgedKind::NotProduct => "not part of the product",
    }
}

/// Counts the files that these entries stand for. A file with several entries counts once.
pub(super) fn file_count<'a>(entries: impl IntoIterator<Item = &'a Unjudged>) -> usize {
    let (mut parts, mut whole) = (HashSet::new(), 0usize);
    for entry in entries {
        if entry.files == 1 {
            parts.insert(&entry.path);
        } else {
            whole = whole.saturating_add(entry.files);
        }
    }
    whole.saturating_add(parts.len())
}

/// Counts the files by kind, and names the unsupported languages.
pub(super) fn by_kind<'a>(entries: impl IntoIterator<Item = &'a Unjudged>) -> String {
    let mut groups: BTreeMap<_, Vec<&Unjudged>> = BTreeMap::new();
    for entry in entries {
        let kind = if entry.kind == UnjudgedKind::Alias { UnjudgedKind::Link } else { entry.kind };
        let language = entry.language.as_ref().filter(|_| kind == UnjudgedKind::UnsupportedLanguage);
        groups.entry((kind, language)).or_default().push(entry);
    }
    let count = |((kind, language), own): ((_, Option<&String>), _)| match language {
        Some(language) => format!("{} in {language} (unsupported)", file_count(own)),
        None => format!("{} {}", file_count(own), label(kind)),
    };
    Vec::from_iter(groups.into_iter().map(count)).join(", ")
}

/// Returns the sentence that stands beside the score, if any code was not judged.
pub fn count(entries: &[Unjudged]) -> Option<String> {
    let extent = if entries.iter().any(|entry| !entry.lines.is_empty()) { " in whole or in part" } else { "" };
    (!entries.is_empty())
        .then(|| format!("{} not judged{extent}: {}.", counted(file_count(entries), "file"), by_kind(entries)))
}

/// Returns an entry's place and reason on one line.
pub fn line(entry: &Unjudged) -> String {
    let range = |&[first, last]: &[usize; 2]| if first == last { first.to_string() } else { format!("{first}-{last}") };
    let more = (entry.lines.len() > MAX_PARTS).then(|| "…".to_owned());
    let parts = Vec::from_iter(entry.lines.iter().take(MAX_PARTS).map(range).chain(more)).join(",");
    let detail = match entry.files {
        1 if parts.is_empty() => String::new(),
        1 => format!(":{parts}"),
        files => format!(" ({files} {}files)", entry.language.as_ref().map_or(String::new(), |it| format!("{it} "))),
    };
    format!("{}{detail}: {}", entry.path, entry.reason)
}

/// Returns an entry's line with what to do about it.
pub(super) fn with_remedy(entry: &Unjudged) -> String {
    format!("{}. {}", line(entry), entry.remedy.as_deref().unwrap_or_default()).trim_end().to_owned()
}

/// Returns a message for each file or changed command that keeps the gates from passing.
pub(super) fn gate_obstacles(results: &Results) -> Vec<String> {
    let code = results.unjudged_under_gates().map(|entry| format!("no gate can pass on {}", with_remedy(entry)));
    let commands = results.unreviewed_commands().next().map(|_| {
        "no gate can pass on a change that alters how its own tests are judged. Make that a change of its own, \
         or have a reviewer rerun the job with --accept-exclusions."
            .to_owned()
    });
    shortened(commands.into_iter().chain(code).collect(), MAX_LISTED, "report.json")
}
