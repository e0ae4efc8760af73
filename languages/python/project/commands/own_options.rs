//! The options that a project adds to pytest in a `conftest.py`, such as one that turns its slow tests on.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::adapter::FileListing;
use crate::model::{is_inside, parent, pattern};

/// The start of a call that adds an option, up to its long name.
static ADDITION: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\s*(?:["']-\w["']\s*,\s*)?["'](--[\w-]+)["']"#));
static SWITCH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"action\s*=\s*["'](?:store_true|store_false|store_const|count)"#));

/// Returns the options that are added in, below or above a folder, each with whether it has a value.
pub fn own_options(listing: &FileListing, folder: &str) -> HashMap<String, bool> {
    let is_near = |file: &&str| is_inside(file, folder) || is_inside(folder, parent(file));
    let texts = Vec::from_iter(listing.named("conftest.py").filter(is_near).filter_map(|file| listing.read(file)));
    let calls = texts.iter().flat_map(|text| text.split(".addoption(").skip(1));
    calls.filter_map(|call| Some((ADDITION.captures(call)?[1].to_owned(), !SWITCH.is_match(call)))).collect()
}
