//! Restricts a launcher thread with Landlock and a seccomp filter.

use std::fs;
use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};
use landlock::{ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};

use super::seccomp::{SeccompListener, SeccompReply, SyscallTrap};
use super::syscalls;
use crate::system::Launcher;

/// Finds out whether the guard works here, on a thread that ends afterwards.
pub fn check_guard() -> Result<()> {
    let launcher = Launcher::start()?;
    let listener = confine(&launcher, Vec::new(), syscalls::traps())?;
    std::thread::scope(|scope| {
        scope.spawn(move || launcher.call(|| fs::create_dir("/")));
        let call = listener.next().context("seccomp holds no call")?;
        let decoded = syscalls::decode(&call);
        listener.reply(&call, SeccompReply::Continue);
        decoded.map(drop).context("cannot read a process's memory")
    })
}

/// Lets the launcher's processes write only below `folders`, and has these calls held for the returned listener.
pub(super) fn confine(launcher: &Launcher, folders: Vec<PathBuf>, traps: Vec<SyscallTrap>) -> Result<SeccompListener> {
    // A socket holds nobody's data, and no supervisor could bind one for a process.
    let writes = |version| AccessFs::from_write(version) & !AccessFs::MakeSock;
    let restrict = move || -> Result<_, landlock::RulesetError> {
        // The first version forbids every move between folders, and the third adds truncation.
        let required =
            Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(writes(ABI::V2))?;
        let ruleset = required.set_compatibility(CompatLevel::BestEffort).handle_access(writes(ABI::V3))?;
        ruleset.create()?.add_rules(path_beneath_rules(folders, writes(ABI::V3)))?.restrict_self()
    };
    let restricted = launcher.call(|| restrict().map_err(io::Error::other));
    restricted.ok().context("it needs Landlock, as Linux has it since 5.19")?;
    launcher.call(move || SeccompListener::install(&traps)).context("cannot install a seccomp filter")
}
