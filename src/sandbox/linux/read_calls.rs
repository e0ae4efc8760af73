//! The system calls by which a process can come to depend on something outside itself, and what each asks for.

use std::io;
use std::path::PathBuf;

use libc::{AT_EMPTY_PATH, AT_SYMLINK_NOFOLLOW, c_long};
use rustix::fs::OFlags;

use super::seccomp::{HeldSyscall, SyscallTrap, TrapCondition};
use super::syscalls::{PathOperand, SYS_RENAMEAT, SyscallArguments};

/// The size of `sockaddr_un`, which is the longest address that matters.
const MAX_ADDRESS_BYTES: usize = 110;

/// What a held call means for the record of inputs.
pub enum ObservedCall {
    Path(PathUse, PathOperand),
    /// It gives the file at the first path a second one, by a rename or a hard link.
    Move(PathOperand, PathOperand),
    /// It connects to the server at this socket address.
    Connect(Vec<u8>),
    /// It sets up an `io_uring`, through which files can be opened with no system call.
    SetUpRing,
}

/// What a call does with a path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PathUse {
    LookUp,
    Read,
    Execute,
    /// It replaces the content, so that the old one cannot matter.
    Overwrite,
    /// It makes the entry if there is none, and reads nothing.
    Create,
    /// It makes the file if there is none, and else reads it.
    CreateOrRead,
    MakeLink,
}

type ReadDecoder = fn(&SyscallArguments) -> io::Result<ObservedCall>;

/// Each call with its decoder. Newer processors have only these.
const CALLS: &[(c_long, ReadDecoder)] = &[
    (libc::SYS_openat, |call| open(call.at(0)?, call.int(2))),
    (libc::SYS_newfstatat, |call| look_up(call.at_with_flags(0, 3)?)),
    (libc::SYS_statx, |call| look_up(call.at_with_flags(0, 2)?)),
    (libc::SYS_faccessat, |call| look_up(call.at(0)?.followed())),
    (libc::SYS_faccessat2, |call| look_up(call.at_with_flags(0, 3)?)),
    (libc::SYS_readlinkat, |call| look_up(call.at(0)?)),
    (libc::SYS_chdir, |call| look_up(call.path(0)?.followed())),
    (libc::SYS_openat2, |call| {
        let flags = call.0.bytes(2, size_of::<u64>())?.try_into().map_or(0, u64::from_ne_bytes);
        open(call.at(0)?, flags as i32)
    }),
    (libc::SYS_execve, |call| Ok(ObservedCall::Path(PathUse::Execute, call.path(0)?.followed()))),
    (libc::SYS_execveat, |call| {
        let follows_link = call.int(4) & AT_SYMLINK_NOFOLLOW == 0;
        Ok(ObservedCall::Path(PathUse::Execute, PathOperand { follows_link, ..call.at(0)? }))
    }),
    (libc::SYS_mkdirat, |call| Ok(ObservedCall::Path(PathUse::Create, call.at(0)?))),
    (libc::SYS_symlinkat, |call| Ok(ObservedCall::Path(PathUse::MakeLink, call.at(1)?))),
    (libc::SYS_linkat, |call| Ok(ObservedCall::Move(call.at(0)?, call.at(2)?))),
    (SYS_RENAMEAT, |call| Ok(ObservedCall::Move(call.at(0)?, call.at(2)?))),
    (libc::SYS_renameat2, |call| Ok(ObservedCall::Move(call.at(0)?, call.at(2)?))),
    (libc::SYS_connect, |call| {
        Ok(ObservedCall::Connect(call.0.bytes(1, (call.0.arguments[2] as usize).min(MAX_ADDRESS_BYTES))?))
    }),
    (libc::SYS_io_uring_setup, |_| Ok(ObservedCall::SetUpRing)),
];

const OLDER_CALLS: &[(c_long, ReadDecoder)] = cfg_select! {
    target_arch = "x86_64" => {
        &[
            (libc::SYS_open, |call| open(call.path(0)?, call.int(1))),
            (libc::SYS_creat, |call| Ok(ObservedCall::Path(PathUse::Overwrite, call.path(0)?.followed()))),
            (libc::SYS_stat, |call| look_up(call.path(0)?.followed())),
            (libc::SYS_lstat, |call| look_up(call.path(0)?)),
            (libc::SYS_access, |call| look_up(call.path(0)?.followed())),
            (libc::SYS_readlink, |call| look_up(call.path(0)?)),
            (libc::SYS_mkdir, |call| Ok(ObservedCall::Path(PathUse::Create, call.path(0)?))),
            (libc::SYS_symlink, |call| Ok(ObservedCall::Path(PathUse::MakeLink, call.path(1)?))),
            (libc::SYS_link, |call| Ok(ObservedCall::Move(call.path(0)?, call.path(1)?))),
            (libc::SYS_rename, |call| Ok(ObservedCall::Move(call.path(0)?, call.path(1)?))),
        ]
    }
    _ => { &[] }
};

/// Returns the calls to hold. A `stat` of an open file is not among them.
pub fn traps() -> Vec<SyscallTrap> {
    let trap = |&(number, _): &(c_long, ReadDecoder)| {
        let unless_open = |argument| TrapCondition::Without(argument, AT_EMPTY_PATH.cast_unsigned());
        let condition = match number {
            libc::SYS_newfstatat => unless_open(3),
            libc::SYS_statx => unless_open(2),
            _ => TrapCondition::Always,
        };
        SyscallTrap { number, condition }
    };
    CALLS.iter().chain(OLDER_CALLS).map(trap).collect()
}

/// Reads what a held call asks for. Returns `None` for a call that only the guard holds.
pub fn decode(call: &HeldSyscall) -> Option<io::Result<ObservedCall>> {
    let (_, decoder) = CALLS.iter().chain(OLDER_CALLS).find(|(number, _)| *number == call.number)?;
    Some(decoder(&SyscallArguments(call)))
}

/// Returns the interpreter that the first line of a script names. The kernel opens it with no system call.
pub fn interpreter_of(start: &[u8]) -> Option<PathBuf> {
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    line.split_whitespace().next().map(PathBuf::from).filter(|path| path.is_absolute())
}

fn look_up(operand: PathOperand) -> io::Result<ObservedCall> {
    Ok(ObservedCall::Path(PathUse::LookUp, operand))
}

fn open(operand: PathOperand, flags: i32) -> io::Result<ObservedCall> {
    let flags = OFlags::from_bits_retain(flags.cast_unsigned());
    let usage = match (flags.contains(OFlags::CREATE), flags.contains(OFlags::WRONLY)) {
        _ if flags.intersects(OFlags::PATH) || flags.contains(OFlags::TMPFILE) => PathUse::LookUp,
        _ if flags.contains(OFlags::TRUNC) => PathUse::Overwrite,
        (true, is_write_only) if is_write_only || flags.contains(OFlags::EXCL) => PathUse::Create,
        (true, _) => PathUse::CreateOrRead,
        (false, true) => PathUse::LookUp,
        (false, false) => PathUse::Read,
    };
    Ok(ObservedCall::Path(usage, PathOperand { follows_link: !flags.contains(OFlags::NOFOLLOW), ..operand }))
}
