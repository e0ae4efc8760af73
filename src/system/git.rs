//! What polymut needs of the user's git repository, which it only reads.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::mirror::{Entry, Layout};

pub(super) fn git(folder: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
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

/// A `.git` for a sandbox, since builds and tests ask git for a version or for the top level.
/// It has the references and the index of the user's own, and borrows its objects. So git answers
/// as it does there, and nothing that it is told can change the user's repository.
///
/// `dot_git` is a folder, or the file that leads to one in a worktree or a submodule.
pub(super) fn stand_in(dot_git: &Path) -> io::Result<Layout> {
    let own = match fs::read_to_string(dot_git) {
        Ok(pointer) => dot_git.with_file_name("").join(pointer.trim_start_matches("gitdir:").trim()),
        Err(_) => dot_git.to_owned(),
    };
    let shared = dunce::canonicalize(own.join(fs::read_to_string(own.join("commondir")).unwrap_or_default().trim()))?;

    let written = |content: &[u8]| Entry::Written(content.into());
    let mut layout = Layout::from(["", "objects", "objects/info"].map(|folder| (folder.into(), Entry::Folder)));
    layout.insert("objects/info/alternates".into(), written(shared.join("objects").as_os_str().as_encoded_bytes()));
    // These two settings would lead git to the user's tree, or to none.
    let stays = |line: &&str| !["worktree", "bare"].contains(&line.split('=').next().unwrap_or_default().trim());
    let config = String::from_utf8_lossy(&fs::read(shared.join("config"))?).into_owned();
    layout.insert("config".into(), written(config.split_inclusive('\n').filter(stays).collect::<String>().as_bytes()));

    let of_all = ["refs", "reftable", "packed-refs", "shallow"].map(|name| (&shared, PathBuf::from(name)));
    let mut unread = Vec::from(of_all);
    unread.extend(["HEAD", "index"].map(|name| (&own, PathBuf::from(name))));
    while let Some((folder, path)) = unread.pop() {
        if let Ok(content) = fs::read(folder.join(&path)) {
            layout.insert(path, written(&content));
        } else if let Ok(entries) = fs::read_dir(folder.join(&path)) {
            unread.extend(entries.flatten().map(|entry| (folder, path.join(entry.file_name()))));
            layout.insert(path, Entry::Folder);
        }
    }
    Ok(layout)
}
