//! Replaces a folder's path in a text, such as a variable's value or a script's first line. Pure.

use std::path::Path;

/// Replaces each path in `text` that is `from` or lies below it by the same path at `to`.
/// `accepts` is asked with the part below `from`. Returns `None` if nothing was replaced.
pub(super) fn relocate(text: &str, from: &Path, to: &Path, accepts: impl Fn(&Path) -> bool) -> Option<String> {
    let (from, to) = (from.to_str()?, to.to_str()?);
    let is_in_name = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
    let (mut relocated, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(from) {
        let (before, after) = (&text[..start], &text[start + from.len()..]);
        // A short path, such as `/app`, is also the end of `/srv/app` and the start of `/apple`.
        // In an address, `//app` is a host.
        let is_host = before.ends_with('/') && !before.ends_with("//");
        let is_whole = !is_host && !before.ends_with(is_in_name) && !after.starts_with(is_in_name);
        let below = after.split([':', ';', '"', '\'', '\n']).next().unwrap_or_default();
        if is_whole && accepts(below.trim_start_matches(['/', '\\']).as_ref()) {
            relocated.extend([&text[copied..start], to]);
            copied = start + from.len();
        }
    }
    (copied > 0).then(|| relocated + &text[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(text: &str) -> Option<String> {
        relocate(text, "/app".as_ref(), "/box".as_ref(), |below| !below.starts_with("target"))
    }

    #[test]
    fn whole_paths_are_replaced_wherever_they_stand() {
        assert_eq!(moved("/app/bin:/usr/bin:/app").unwrap(), "/box/bin:/usr/bin:/box");
        assert_eq!(moved("sqlite:////app/db").unwrap(), "sqlite:////box/db");
        assert_eq!(moved("#!/app/.venv/bin/python\n").unwrap(), "#!/box/.venv/bin/python\n");
    }

    #[test]
    fn other_paths_and_refused_ones_stay() {
        assert_eq!(moved("/srv/app:/apple:/app-data:/app/target/debug"), None);
        assert_eq!(moved("postgres://app:secret@db/x //app"), None);
    }
}
