//! Functions on paths in the reports' form: relative to the root, with `/`, and `.` for the root itself.

/// Returns whether `path` is `folder` or lies inside it.
pub fn is_inside(path: &str, folder: &str) -> bool {
    folder == "." || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Returns the folder that holds a path.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

/// Returns the path itself, and then each folder above it up to the root.
pub fn path_and_parents(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (*path != ".").then(|| parent(path)))
}

/// Returns each folder above a path, from the nearest up to the root.
pub fn parent_folders(path: &str) -> impl Iterator<Item = &str> {
    path_and_parents(path).skip(1)
}

/// Returns the last component of a path.
pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Makes a path relative to a folder above it. Any other path is returned unchanged.
pub fn relative_to<'a>(path: &'a str, folder: &str) -> &'a str {
    if folder != "." && is_inside(path, folder) { path[folder.len()..].trim_start_matches('/') } else { path }
}

/// Joins `relative` to `folder`, and resolves `.` and `..` in the result.
pub fn join(folder: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_holds_its_children_but_not_its_namesakes() {
        assert!(is_inside("web/a.ts", "web") && is_inside("web", "web") && is_inside("web", "."));
        assert!(!is_inside("website/a.ts", "web"));
    }

    #[test]
    fn a_path_is_taken_apart_at_its_slashes() {
        assert_eq!(Vec::from_iter(parent_folders("a/b/c.rs")), ["a/b", "a", "."]);
        assert_eq!([name_of("a/b/c.rs"), name_of("c.rs")], ["c.rs"; 2]);
        assert_eq!(["a", ".", "b"].map(|folder| relative_to("a/b/c.rs", folder)), ["b/c.rs", "a/b/c.rs", "a/b/c.rs"]);
    }

    #[test]
    fn joining_resolves_dots() {
        assert_eq!(join("a/b", "../c/./d"), "a/c/d");
        assert_eq!(join(".", "a/.."), ".");
        assert_eq!(join("a", "../../b"), "../b");
    }
}
