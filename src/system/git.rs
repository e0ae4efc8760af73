//! What polymut needs of the user's git repository, which it only reads.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::Command;

pub(super) fn git(folder: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::unconfined("git");
    git.args(arguments).current_dir(folder);
    git
}

/// That of its `origin`, since a checkout's folder may have any name. Else that of the root.
pub fn repository_name(root: &Path) -> Option<String> {
    let address = one_line(root, &["config", "--get", "remote.origin.url"]).unwrap_or(root.display().to_string());
    let last =
        address.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', '\\', ':']).find(|it| !it.is_empty());
    last.map(str::to_owned)
}

pub fn head_commit(root: &Path) -> Option<String> {
    one_line(root, &["rev-parse", "--verify", "HEAD"])
}

fn one_line(root: &Path, arguments: &[&str]) -> Option<String> {
    let answer = root.join(".git").exists().then(|| super::stdout_of(git(root, arguments)).ok())??;
    Some(answer.trim().to_owned())
}

/// Relative to the root. There are none without git.
pub fn tracked(root: &Path) -> Vec<String> {
    listed(root, &[])
}

/// The files that match an ignore rule and are committed all the same.
pub fn tracked_but_ignored(root: &Path) -> Vec<PathBuf> {
    let paths = listed(root, &["--ignored", "--exclude-standard"]).into_iter().map(|file| root.join(file));
    paths.filter(|path| path.is_file() && !path.is_symlink()).collect()
}

fn listed(root: &Path, flags: &[&str]) -> Vec<String> {
    let listed = super::stdout_of(git(root, &[&["ls-files", "-z", "--cached"], flags].concat()));
    listed.unwrap_or_default().split_terminator('\0').map(str::to_owned).collect()
}

/// The folder of a worktree's own git files, and that of those which all worktrees share.
/// `dot_git` is a folder, or the file that leads to one in a worktree or a submodule.
pub fn git_folders(dot_git: &Path) -> io::Result<(PathBuf, PathBuf)> {
    let own = match fs::read_to_string(dot_git) {
        Ok(pointer) => dot_git.with_file_name("").join(pointer.trim_start_matches("gitdir:").trim()),
        Err(_) => dot_git.to_owned(),
    };
    let shared = dunce::canonicalize(own.join(fs::read_to_string(own.join("commondir")).unwrap_or_default().trim()))?;
    Ok((own, shared))
}
