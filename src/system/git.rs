//! Read-only queries to the user's git repository.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::command::Command;
use super::process::stdout_of;

/// Returns a git command that runs in `folder`.
pub(super) fn git(folder: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::unconfined("git");
    git.args(arguments).current_dir(folder);
    git
}

/// Returns the repository's name from its `origin` remote, since a checkout's folder may have any name. Without one, it
/// is the name of the root folder.
pub fn repository_name(root: &Path) -> Option<String> {
    let address = one_line(root, &["config", "--get", "remote.origin.url"]).unwrap_or(root.display().to_string());
    let last =
        address.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', '\\', ':']).find(|it| !it.is_empty());
    last.map(str::to_owned)
}

/// Returns the hash of the commit that is checked out, or `None` outside a git repository.
pub fn head_commit(root: &Path) -> Option<String> {
    one_line(root, &["rev-parse", "--verify", "HEAD"])
}

fn one_line(root: &Path, arguments: &[&str]) -> Option<String> {
    let answer = root.join(".git").exists().then(|| stdout_of(git(root, arguments)).ok())??;
    Some(answer.trim().to_owned())
}

/// Returns the files that git tracks, relative to the root. There are none outside a git repository.
pub fn tracked(root: &Path) -> Vec<String> {
    ls_files(root, &[])
}

/// Returns the full paths of the files that git tracks although they match an ignore rule.
pub fn tracked_but_ignored(root: &Path) -> Vec<PathBuf> {
    let paths = ls_files(root, &["--ignored", "--exclude-standard"]).into_iter().map(|file| root.join(file));
    paths.filter(|path| path.is_file() && !path.is_symlink()).collect()
}

fn ls_files(root: &Path, flags: &[&str]) -> Vec<String> {
    let output = stdout_of(git(root, &[&["ls-files", "-z", "--cached"], flags].concat()));
    output.unwrap_or_default().split_terminator('\0').map(str::to_owned).collect()
}

/// Returns the folder of a worktree's own git files, and that of the files which all worktrees share. `dot_git` is a
/// folder, or the file that points to one in a worktree or a submodule.
pub fn git_folders(dot_git: &Path) -> io::Result<(PathBuf, PathBuf)> {
    let own = match fs::read_to_string(dot_git) {
        Ok(pointer) => dot_git.with_file_name("").join(pointer.trim_start_matches("gitdir:").trim()),
        Err(_) => dot_git.to_owned(),
    };
    let shared = dunce::canonicalize(own.join(fs::read_to_string(own.join("commondir")).unwrap_or_default().trim()))?;
    Ok((own, shared))
}
