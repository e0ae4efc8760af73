//! Asks git what has changed since a merge base, without writing to the repository.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::files::copy_with_times;
use super::git::git;
use super::process::{capture_stdout, stdout_of};

/// A file that was added, changed, renamed or deleted since the merge base.
#[derive(Clone, Debug)]
pub struct ChangedFile {
    /// The file at the merge base, or `None` if it is new.
    pub old: Option<OldFile>,
    /// The file's present path relative to the root, or `None` if it is deleted.
    pub new: Option<String>,
}

/// A file as it was at the merge base.
#[derive(Clone, Debug)]
pub struct OldFile {
    /// The file's path at the merge base, relative to the root.
    pub path: String,
    pub is_link: bool,
    /// The repository or submodule that holds the file.
    repository: PathBuf,
    /// `COMMIT:PATH` in that repository.
    object: String,
}

impl ChangedFile {
    /// Returns the file's text at the merge base, which is empty for a new file.
    pub fn old_text(&self) -> Result<String> {
        let content = self.old.as_ref().map(OldFile::content).transpose()?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&content).into_owned())
    }

    /// Returns the file's old path and its new one, as far as it has them.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.old.iter().map(|old| &old.path).chain(&self.new)
    }
}

impl OldFile {
    /// Returns the file's content as a checkout would write it.
    pub fn content(&self) -> Result<Vec<u8>> {
        let answer = capture_stdout(git(&self.repository, &["cat-file", "--filters", &self.object]));
        Ok(answer.with_context(|| format!("cannot read {} as it was at the merge base", self.path))?.bytes())
    }
}

/// Returns the files that differ from the merge base of `reference` and HEAD, including uncommitted and untracked work.
pub fn changes_since(root: &Path, reference: &str) -> Result<Vec<ChangedFile>> {
    ensure!(root.join(".git").exists(), "--since needs a git repository, and {} is not one.", root.display());
    let is_shallow = git_output(root, &["rev-parse", "--is-shallow-repository"])? == "true";
    let Ok(commit) = commit_of(root, reference) else {
        bail!("git cannot find the commit `{reference}`. {}", fetch_advice(root, reference, is_shallow))
    };
    match git_output(root, &["merge-base", &commit, "HEAD"]) {
        Ok(base) => changes(root, &base, ""),
        Err(_) if is_shallow => bail!(
            "this clone is too shallow to hold the merge base with `{reference}`. Run `git fetch --unshallow`, \
             or clone with `fetch-depth: 0` on GitHub and `GIT_DEPTH: 0` on GitLab."
        ),
        Err(_) => bail!("`{reference}` and HEAD have no commit in common. Give the branch that this one comes from."),
    }
}

fn git_output(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(stdout_of(git(folder, arguments))?.trim_end().to_owned())
}

fn commit_of(root: &Path, reference: &str) -> Result<String> {
    git_output(root, &["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")])
}

/// Returns advice on how to make a missing reference available.
fn fetch_advice(root: &Path, reference: &str, is_shallow: bool) -> String {
    let quoted = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    let remote = format!("origin/{reference}");
    if commit_of(root, &remote).is_ok() {
        return format!("Give `--since {}`.", quoted(&remote));
    }
    let deepen = if is_shallow { " --unshallow" } else { "" };
    if reference.contains(['~', '^']) || reference.chars().all(|letter| letter.is_ascii_hexdigit()) {
        return format!("Check its spelling, or run `git fetch{deepen}`.");
    }
    let branch = reference.strip_prefix("origin/").unwrap_or(reference);
    let namespace = if branch == reference { "heads" } else { "remotes" };
    format!(
        "Check its spelling, or run `git fetch{deepen} origin {}`.",
        quoted(&format!("{branch}:refs/{namespace}/{reference}"))
    )
}

/// Returns the changes in one repository, which may be a submodule. `prefix` is its path from the root.
fn changes(repository: &Path, base: &str, prefix: &str) -> Result<Vec<ChangedFile>> {
    const SUBMODULE: &str = "160000";
    const LINK: &str = "120000";
    let listed = raw_differences(repository, base)?;
    let mut fields = listed.split_terminator('\0');
    let mut files = Vec::new();
    while let (Some(header), Some(first)) = (fields.next(), fields.next()) {
        let [old_mode, new_mode, old_object, _, kind] = header[1..].split(' ').collect::<Vec<_>>()[..] else {
            bail!("git lists a change in an unknown way: {header}")
        };
        let last = if kind.starts_with('R') { fields.next().unwrap_or(first) } else { first };
        if new_mode == SUBMODULE {
            let inner = repository.join(last);
            let empty_tree = || git_output(&inner, &["hash-object", "-t", "tree", "--stdin"]);
            let base = commit_of(&inner, old_object).or_else(|_| empty_tree())?;
            if inner.join(".git").exists() {
                files.extend(changes(&inner, &base, &format!("{prefix}{last}/"))?);
            }
        } else if old_mode != SUBMODULE {
            let old = (kind != "A").then(|| OldFile {
                path: format!("{prefix}{first}"),
                is_link: old_mode == LINK,
                repository: repository.to_owned(),
                object: format!("{base}:{first}"),
            });
            files.push(ChangedFile { old, new: (kind != "D").then(|| format!("{prefix}{last}")) });
        }
    }
    Ok(files)
}

/// Returns the output of `git diff --raw`. Git sees an untracked file, and so a rename to one, only once the index
/// names it. So this works on a temporary copy of the index.
fn raw_differences(repository: &Path, base: &str) -> Result<String> {
    let own = tempfile::tempdir()?;
    let (index, own_index) =
        (repository.join(git_output(repository, &["rev-parse", "--git-path", "index"])?), own.path().join("index"));
    if index.exists() {
        copy_with_times(&index, &own_index)?;
    }
    let with_own_index = |arguments: &[&str]| {
        let settings = ["-c", "core.splitIndex=false", "-c", "diff.autoRefreshIndex=true", "-c", "core.safecrlf=false"];
        let mut git = git(repository, &[&settings, arguments].concat());
        git.env("GIT_INDEX_FILE", &own_index).env("GIT_OPTIONAL_LOCKS", "0");
        git
    };
    let mut add = with_own_index(&["add", "--intent-to-add", "--ignore-errors", "--", "."]);
    add.env("GIT_OBJECT_DIRECTORY", own.path());
    // It refuses some things, such as a repository with no commit, and adds all the rest.
    let _ = stdout_of(add);
    stdout_of(with_own_index(&[
        "diff",
        "--raw",
        "-z",
        "--no-abbrev",
        "--find-renames",
        "-l0",
        "--ignore-submodules=none",
        base,
        "--",
    ]))
}
