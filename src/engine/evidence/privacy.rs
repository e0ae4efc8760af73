//! Decides which of the values that tests have got may be shown, and shortens those.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::adapter::{Language, ProbeId};
use crate::model::{Evidence, Input, InputReader, ObservedInputs, Test, TestId, is_inside, parent, pattern};
use crate::reuse::FunctionHits;
use crate::sandbox::Secrets;

/// The most characters that are shown of a value, and of a call's arguments.
const MAX_VALUE_LENGTH: usize = 80;
/// The most characters at the start of a long value that are kept as its type.
const MAX_TYPE_LENGTH: usize = 70;
/// How many characters of two long values are shown before their first difference.
const CONTEXT_LENGTH: usize = 30;

/// Matches the files that build tools and runners keep for themselves, and that git often ignores.
static TOOL_FILE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\.lock|-lock\.(json|yaml)|\.pyc|\.tsbuildinfo|\.coverage|\.python-version)$"));

/// Returns the tests whose values may derive from a variable or an ignored file: those that may get such a file, or whose
/// own file, set-up or functions are [private](Secrets::private_code).
pub fn private_tests(
    secrets: &Secrets,
    language: &dyn Language,
    tests: &[Test],
    hits: &FunctionHits,
    inputs: &ObservedInputs,
) -> HashSet<TestId> {
    let code = secrets.private_code(|file| language.is_code(file).then(|| language.module_name(file).to_owned()));
    let known: HashSet<&String> =
        tests.iter().filter_map(|test| test.file.as_ref()).chain(hits.probes.iter().map(|it| &it.file)).collect();
    // A runner loads such a file by itself, and tests get its fixtures without naming it.
    let (read, mut set_up) = (inputs.all(), Vec::from_iter(code.iter().filter(|file| !known.contains(file))));
    set_up.retain(|&file| read.contains(&Input::Open(file.clone())) || read.contains(&Input::Repository));

    let is_private_data = |input: &&Input| match input {
        Input::Open(file) => !language.is_code(file) && !TOOL_FILE.is_match(file) && secrets.is_private_file(file),
        _ => false,
    };
    let mut readers = HashSet::new();
    for reader in read.iter().copied().filter(is_private_data).flat_map(|input| inputs.readers_of(input)) {
        match reader {
            InputReader::Test { name, .. } => readers.insert(name),
            // What is read as the code loads can get to any test.
            InputReader::Project | InputReader::Group { .. } => return (0..tests.len()).collect(),
        };
    }
    // The code that such a test runs may keep what it has read for later tests.
    let hits_of_readers = tests.iter().zip(&hits.by_test).filter(|(test, _)| readers.contains(&test.name));
    let entered: HashSet<ProbeId> = hits_of_readers.flat_map(|(_, probes)| probes.iter().copied()).collect();
    let keepers = hits.probes.iter().filter(|it| entered.contains(&it.probe)).map(|it| &it.file);
    let files: HashSet<&String> = keepers.chain(&code).collect();
    let probes: HashSet<ProbeId> =
        hits.probes.iter().filter(|it| files.contains(&it.file)).map(|it| it.probe).collect();

    let is_private_file = |file: &String| code.contains(file) || set_up.iter().any(|it| is_inside(file, parent(it)));
    let is_private = |&test: &TestId| {
        readers.contains(&tests[test].name)
            || tests[test].file.as_ref().map_or(!code.is_empty(), is_private_file)
            || hits.by_test[test].iter().any(|probe| probes.contains(probe))
    };
    (0..tests.len()).filter(is_private).collect()
}

/// Returns evidence with short values, or with none if its test `is_private` or `mask` finds a secret in them.
pub fn shown(evidence: Evidence, is_private: bool, mask: impl Fn(&str) -> Cow<str>) -> Evidence {
    let mut texts = evidence.values.iter().flatten().chain(&evidence.arguments);
    let test = mask(&evidence.test).into_owned();
    if is_private || texts.any(|text| holds_secret(text, &mask)) {
        return Evidence { test, arguments: None, values: None, ..evidence };
    }
    let arguments = evidence.arguments.filter(|it| it.chars().count() <= MAX_VALUE_LENGTH);
    Evidence { test, arguments, values: evidence.values.map(around_the_difference), ..evidence }
}

/// Returns whether `mask` finds a secret in a value, as it is written or without its escapes.
pub fn holds_secret(value: &str, mask: impl Fn(&str) -> Cow<str>) -> bool {
    let unescaped = value.split(r"\\").map(|part| part.replace('\\', "")).collect::<Vec<_>>().join(r"\");
    [value, &unescaped].iter().any(|text| matches!(mask(text), Cow::Owned(_)))
}

/// Shortens two values to their type, if they start with it, and the part in which they first differ.
fn around_the_difference(values: [String; 2]) -> [String; 2] {
    let [old, new] = values.each_ref().map(|value| Vec::from_iter(value.chars()));
    if old.len().max(new.len()) <= MAX_VALUE_LENGTH {
        return values;
    }
    let shared = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let earliest = shared.saturating_sub(CONTEXT_LENGTH);
    let start = (earliest..=shared).find(|&at| at == 0 || old[at - 1] == ' ').unwrap_or(earliest);
    let bracket = old[..shared.min(MAX_TYPE_LENGTH)].iter().position(|it| "({".contains(*it));
    let type_length = bracket.map_or(0, |at| at + 1);
    let start = start.max(type_length);
    [old, new].map(|value| {
        let end = value.len().min(start + MAX_VALUE_LENGTH);
        let (before, after) = ((start > type_length).then_some(&'…'), (end < value.len()).then_some(&'…'));
        value[..type_length].iter().chain(before).chain(&value[start..end]).chain(after).collect()
    })
}
