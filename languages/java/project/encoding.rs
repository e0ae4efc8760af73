//! Estimates from a project's manifests how its sources are encoded. The baseline checks that against the build.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::gradle_builds::GRADLE_SCRIPTS;
use super::pom::Poms;
use crate::model::{Source, join, parent_folders, pattern};

/// The encoding in which any bytes can be read, and are written back unchanged.
const ANY_BYTES: &str = "ISO-8859-1";
/// Matches the ways in which a Gradle script or its properties set javac's encoding.
static GRADLE_ENCODING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^[^/#\n]*?(?:[eE]ncoding['",=( ]+['"]|-Dfile\.encoding=)([\w.-]+)"#));

/// Returns the encoding in which to read a source file, or `None` for UTF-8.
pub fn declared_encoding(root: &Path, file: &str, content: &[u8]) -> Option<String> {
    // The usual encodings agree on these bytes.
    if content.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()) {
        return None;
    }
    let in_pom = |folder: &str| {
        let pom = Some(join(folder, "pom.xml")).filter(|pom| root.join(pom).is_file())?;
        Poms::read_with_parents(root, &pom).encoding(&pom)
    };
    let in_script = |path: String| {
        let text = fs::read_to_string(root.join(path)).ok()?;
        Some(GRADLE_ENCODING.captures(&text)?[1].to_owned())
    };
    let scripts = |folder| GRADLE_SCRIPTS.iter().chain(&["gradle.properties"]).map(move |name| join(folder, name));
    let declared = parent_folders(file).find_map(|it| in_pom(it).or_else(|| scripts(it).find_map(in_script)));
    // The declaration may lie in a parent outside the repository, and javac tolerates invalid bytes in comments.
    let fits = |encoding: &Option<String>| Source::decode(file, content, encoding.as_deref(), true).is_ok();
    [declared, None].into_iter().find(fits).unwrap_or_else(|| Some(ANY_BYTES.to_owned()))
}
