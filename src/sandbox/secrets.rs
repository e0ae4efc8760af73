//! Keeps the values of environment variables and of ignored files out of messages and reports.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;

use super::conventions::Conventions;
use super::snapshot::Snapshot;
use super::tree::{ListingKind, ListingNode, TreeLister, is_dotenv};

const MASK: &str = "***";
/// Shorter values are ordinary words and numbers, unless their name says otherwise.
const SHORTEST_VALUE: usize = 6;
const SHORTEST_NAMED_SECRET: usize = 4;
/// A value this long is masked even if it is all letters, and inside a longer word too.
const UNMISTAKABLE_LENGTH: usize = 12;
/// A password or a PIN that is shorter than this could be found from its digest by trying.
const UNGUESSABLE_LENGTH: usize = 20;
/// In a larger file, the unknown rest keeps a secret from being found from the file's digest. A `.env` file is often
/// made from a public template, so its size does not matter.
const MAX_GUESSABLE_FILE_BYTES: usize = 256;
/// Settings are small files in small folders. Larger ones are data, logs and build output.
const MAX_SETTINGS_FILE_BYTES: u64 = 64 << 10;
const MAX_ENTRIES_BESIDE_SETTINGS: usize = 32;
const MAX_SETTINGS_FILES: usize = 500;

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub(super) static SECRET_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)secret|token|pass|pwd|auth|key|pin\b|credential"));
static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([\w.-]+)["']?\s*[=:]\s*(?:"([^"]*)"|'([^']*)'|([^\s"'{\[]\S*?)[,;]?\s*(?:\s#.*)?$)"#));
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"://[^/:@\s]*:([^/@\s]+)@"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b\d[\d_]*(\.\d[\d_]*)?([eE][-+]?\d+)?"));

/// Decides which texts and numbers that tests have produced may be shown. It reads files when it first needs them.
pub struct Secrets {
    pub(super) listing: Arc<ListingNode>,
    pub(super) tree: PathBuf,
    values: OnceLock<SecretValues>,
    /// For each value that has been met, whether a file that git does not ignore has it too.
    is_public: Mutex<HashMap<String, bool>>,
    /// By a file's path, the numbers that are written in it.
    literals: Mutex<HashMap<String, HashSet<u64>>>,
}

/// What the environment and the ignored files hold.
struct SecretValues {
    texts: Option<AhoCorasick>,
    numbers: HashSet<u64>,
}

impl Secrets {
    /// Makes the filter for the environment and a snapshot's ignored files.
    pub fn new(snapshot: &Snapshot) -> Self {
        let (values, is_public, literals) = Default::default();
        Self { listing: snapshot.listing.clone(), tree: snapshot.tree().to_owned(), values, is_public, literals }
    }

    /// Takes the secrets from the user's own tree, for a command that has no snapshot. It masks more than [`Self::new`]
    /// does, since it does not search the repository for values that are public.
    pub fn without_snapshot(
        root: &Path,
        conventions: &dyn Conventions,
        is_output: &(dyn Fn(&Path) -> bool + Sync),
    ) -> Self {
        let listing =
            Arc::new(TreeLister { root, conventions, is_output }.list().unwrap_or(ListingKind::Hidden.into()));
        let (values, is_public, literals) = Default::default();
        Self { listing, tree: root.to_owned(), values, is_public, literals }
    }

    /// Replaces each secret value in a tool's message or a test's name.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let (mut masked, mut copied) = (String::new(), 0);
        for found in self.values().texts.iter().flat_map(|texts| texts.find_iter(text)) {
            let (before, value, after) = (&text[..found.start()], &text[found.range()], &text[found.end()..]);
            let is_in_word = before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
            if (!is_in_word || value.len() >= UNMISTAKABLE_LENGTH) && !self.is_public(value) {
                masked.extend([&text[copied..found.start()], MASK]);
                copied = found.end();
            }
        }
        if copied == 0 { text.into() } else { (masked + &text[copied..]).into() }
    }

    /// Returns whether a number that the tests passed to the code may be shown. Nothing tells where it came from, so it
    /// must be written in one of these `files`, and not be the value of a variable or in an ignored file.
    pub fn may_show<'a>(&self, number: f64, files: impl IntoIterator<Item = &'a str>) -> bool {
        let mut literals = self.literals.lock().unwrap();
        let read = |file: &str| {
            let is_ignored = self.listing.along(file.as_ref()).any(|node| node.is_ignored);
            let text = if is_ignored { Vec::new() } else { fs::read(self.tree.join(file)).unwrap_or_default() };
            NUMBER.find_iter(&String::from_utf8_lossy(&text)).filter_map(|it| magnitude(it.as_str())).collect()
        };
        let number = number.abs().to_bits();
        let mut has_it = |file: &str| literals.entry(file.to_owned()).or_insert_with(|| read(file)).contains(&number);
        !self.values().numbers.contains(&number) && files.into_iter().any(&mut has_it)
    }

    /// Returns whether a variable or a setting holds a password or a PIN that could be found from its digest.
    /// A number under an ordinary name is taken for a PIN only if the value `is_used`, since most are tools' settings.
    pub fn is_guessable(&self, name: &str, value: &str, is_used: bool) -> bool {
        let is_credential = SECRET_NAME.is_match(name) || URL_PASSWORD.is_match(value);
        secret_parts(name, value).into_iter().any(|part| {
            part.len() < UNGUESSABLE_LENGTH
                && (is_credential || is_used && part.bytes().all(|byte| byte.is_ascii_digit()))
                && !self.is_public(part)
        })
    }

    /// Returns whether a file holds a password or a PIN that could be found from the digest of its content.
    pub fn is_guessable_file(&self, file: &Path, content: &[u8]) -> bool {
        let file_name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_guessable = |(name, value): &(String, String)| {
            self.is_guessable(if name.is_empty() { &file_name } else { name }, value, true)
        };
        (content.len() <= MAX_GUESSABLE_FILE_BYTES || is_dotenv(file))
            && settings_in(&String::from_utf8_lossy(content)).iter().any(is_guessable)
    }

    /// Returns the names and values in the environment and in the ignored files.
    pub(super) fn settings(&self) -> Vec<(String, String)> {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let mut settings = Vec::from_iter(std::env::vars_os().map(|(name, it)| (lossy(name), lossy(it))));
        for file in self.ignored_settings_files() {
            settings.extend(settings_in(&fs::read_to_string(self.tree.join(file)).unwrap_or_default()));
        }
        settings
    }

    fn values(&self) -> &SecretValues {
        self.values.get_or_init(|| {
            let settings = self.settings();
            // Many variables are switches and counters of one digit.
            let numbers =
                settings.iter().filter(|(_, value)| value.len() > 1).filter_map(|(_, it)| magnitude(it.trim()));
            let texts: BTreeSet<&str> = settings.iter().flat_map(|(name, value)| secret_parts(name, value)).collect();
            let texts = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(texts).ok();
            SecretValues { texts, numbers: numbers.collect() }
        })
    }

    /// Returns the small ignored files, which may hold settings, the shallowest first.
    fn ignored_settings_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        self.listing.walk(Path::new(""), &mut |path, node| {
            if node.is_ignored
                && matches!(
                    node.kind,
                    ListingKind::Link(_) | ListingKind::File { bytes: ..=MAX_SETTINGS_FILE_BYTES, .. }
                )
            {
                files.push(path.to_owned());
            }
            !node.is_ignored || node.children().count() <= MAX_ENTRIES_BESIDE_SETTINGS
        });
        files.sort_by_key(|file| file.iter().count());
        files.truncate(MAX_SETTINGS_FILES);
        files.retain(|file| {
            self.tree.join(file).metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SETTINGS_FILE_BYTES)
        });
        files
    }

    /// Returns whether a value is the path of a file that git does not ignore, or occurs in one, as `production` may.
    fn is_public(&self, value: &str) -> bool {
        let search = || {
            let (needle, mut is_found) = (AhoCorasick::new([value]).expect("one short pattern"), false);
            self.listing.walk(Path::new(""), &mut |path, node| {
                // Generated lists of sources, as in an `.egg-info` folder, name the files of tests.
                is_found |= !node.is_ignored && path.ends_with(value);
                if !is_found && !node.is_ignored && node.is_copied && matches!(node.kind, ListingKind::File { .. }) {
                    is_found = fs::read(self.tree.join(path)).is_ok_and(|text| needle.is_match(&text));
                }
                !is_found && !node.is_ignored && node.is_copied
            });
            is_found
        };
        *self.is_public.lock().unwrap().entry(value.to_owned()).or_insert_with(search)
    }
}

/// The bits of a number without its sign, which is no part of a literal.
fn magnitude(text: &str) -> Option<u64> {
    text.replace('_', "").parse::<f64>().ok().map(|number| number.abs().to_bits())
}

/// The names and values in a file of settings. A line of one word, as a key file has, is a value with no name.
fn settings_in(text: &str) -> Vec<(String, String)> {
    let mut settings = Vec::new();
    for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
        for found in ASSIGNMENT.captures_iter(line) {
            let value = found.get(2).or(found.get(3)).or(found.get(4)).map_or("", |value| value.as_str());
            settings.push((found[1].to_owned(), value.to_owned()));
        }
        settings.extend((!line.contains(char::is_whitespace)).then(|| (String::new(), line.to_owned())));
    }
    settings
}

/// The parts of a setting's value to mask. Paths are left, since messages are of no use without them.
fn secret_parts<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let is_long_enough = |line: &str| match SECRET_NAME.is_match(name) {
        true => line.len() >= SHORTEST_NAMED_SECRET,
        false if line.chars().all(char::is_alphabetic) => line.len() >= UNMISTAKABLE_LENGTH,
        false => line.len() >= SHORTEST_VALUE,
    };
    let is_path = |text: &str| {
        std::env::split_paths(text).any(|path| {
            path.has_root() && path.parent().is_some_and(Path::exists) && (path.exists() || path.iter().count() > 2)
        })
    };
    let lines = value
        .lines()
        .map(str::trim)
        .filter(|line| is_long_enough(line) && line.contains(char::is_alphanumeric) && !is_path(line));
    let passwords = URL_PASSWORD.captures_iter(value).filter_map(|found| Some(found.get(1)?.as_str()));
    lines.chain(passwords.filter(|password| password.len() >= SHORTEST_NAMED_SECRET)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets_in(text: &str) -> Vec<String> {
        let named = settings_in(text).into_iter().filter(|(name, _)| !name.is_empty());
        named
            .flat_map(|(name, value)| secret_parts(&name, &value).into_iter().map(str::to_owned).collect::<Vec<_>>())
            .collect()
    }

    #[test]
    fn values_are_found_in_each_usual_syntax() {
        let text = "\u{feff}export TOKEN=abc123 # note\r\nkey: 'two words'\n{\"a\": \"first1\", \"b\": \"second2\"}\nPIN = 4711\n";
        assert_eq!(secrets_in(text), ["abc123", "two words", "first1", "second2", "4711"]);
    }

    #[test]
    fn the_password_in_an_address_is_a_secret_by_itself() {
        assert_eq!(secrets_in("DB=pg://app:hunter2@db/x"), ["pg://app:hunter2@db/x", "hunter2"]);
    }

    #[test]
    fn short_values_plain_words_and_paths_are_none() {
        assert_eq!(secrets_in(&format!("PORT=8080\nMODE=failure\nDATA={}", env!("CARGO_MANIFEST_DIR"))), [""; 0]);
    }
}
