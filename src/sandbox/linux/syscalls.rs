//! The system calls that change files: what each asks for, and how the supervisor carries one out itself.

use std::io;
use std::path::{Path, PathBuf};

use libc::{AT_FDCWD, AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, c_long};
use rustix::fs::{self, AtFlags, CWD, FileType, Gid, Mode, OFlags, RenameFlags, Uid};

use super::seccomp::{HeldSyscall, SeccompReply, SyscallTrap, TrapCondition};

const WRITE_FLAGS: u32 = (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC).cast_unsigned();
/// The same on every processor.
const SYS_FCHMODAT2: c_long = 452;

/// A held call that changes a file.
pub struct FileSyscall {
    pub operation: FileOperation,
    pub target: PathOperand,
    /// The existing path of a rename or a hard link.
    pub source: Option<PathOperand>,
}

/// What a system call does to a file.
pub enum FileOperation {
    Open {
        flags: OFlags,
        mode: Mode,
    },
    Truncate {
        length: u64,
    },
    MakeFolder {
        mode: Mode,
    },
    MakeNode {
        mode: u32,
    },
    Symlink {
        content: PathBuf,
    },
    HardLink,
    Rename {
        flags: RenameFlags,
    },
    Remove {
        is_folder: bool,
    },
    SetMode {
        mode: Mode,
    },
    SetTimes,
    SetOwner {
        user: Option<Uid>,
        group: Option<Gid>,
    },
    /// It changes an extended attribute.
    SetAttribute,
    /// It changes no file, but decides what later relative paths mean.
    EnterFolder,
}

/// A path as a call gives it.
pub struct PathOperand {
    /// The descriptor that a relative or empty path starts from. `None` for the working directory.
    pub descriptor: Option<i32>,
    pub path: PathBuf,
    /// Whether a symbolic link at its end is followed.
    pub follows_link: bool,
}

type SyscallDecoder = fn(&SyscallArguments) -> io::Result<FileSyscall>;

/// Each call with its decoder. Newer processors have only these, which can start from a descriptor.
const CALLS: &[(c_long, SyscallDecoder)] = &[
    (libc::SYS_openat, |call| open(call.at(0)?, call.int(2), call.mode(3))),
    (libc::SYS_truncate, |call| call.path(0)?.followed().with(FileOperation::Truncate { length: call.0.arguments[1] })),
    (libc::SYS_mkdirat, |call| call.at(0)?.with(FileOperation::MakeFolder { mode: call.mode(2) })),
    (libc::SYS_mknodat, |call| call.at(0)?.with(FileOperation::MakeNode { mode: call.int(2).cast_unsigned() })),
    (libc::SYS_symlinkat, |call| call.at(1)?.with(FileOperation::Symlink { content: call.0.path(0)? })),
    (libc::SYS_linkat, |call| {
        let source = PathOperand { follows_link: call.int(4) & AT_SYMLINK_FOLLOW != 0, ..call.at(0)? };
        Ok(FileSyscall { operation: FileOperation::HardLink, target: call.at(2)?, source: Some(source) })
    }),
    (SYS_RENAMEAT, |call| rename(call.at(0)?, call.at(2)?, 0)),
    (libc::SYS_renameat2, |call| rename(call.at(0)?, call.at(2)?, call.int(4))),
    (libc::SYS_unlinkat, |call| call.at(0)?.with(FileOperation::Remove { is_folder: call.int(2) & AT_REMOVEDIR != 0 })),
    (libc::SYS_fchmod, |call| call.file(0).with(FileOperation::SetMode { mode: call.mode(1) })),
    (libc::SYS_fchmodat, |call| call.at(0)?.followed().with(FileOperation::SetMode { mode: call.mode(2) })),
    (SYS_FCHMODAT2, |call| call.at_with_flags(0, 3)?.with(FileOperation::SetMode { mode: call.mode(2) })),
    (libc::SYS_utimensat, |call| call.at_with_flags(0, 3)?.with(FileOperation::SetTimes)),
    (libc::SYS_fchown, |call| call.file(0).with(call.owner(1))),
    (libc::SYS_fchownat, |call| call.at_with_flags(0, 4)?.with(call.owner(2))),
    (libc::SYS_setxattr, |call| call.path(0)?.followed().with(FileOperation::SetAttribute)),
    (libc::SYS_lsetxattr, |call| call.path(0)?.with(FileOperation::SetAttribute)),
    (libc::SYS_fsetxattr, |call| call.file(0).with(FileOperation::SetAttribute)),
    (libc::SYS_removexattr, |call| call.path(0)?.followed().with(FileOperation::SetAttribute)),
    (libc::SYS_lremovexattr, |call| call.path(0)?.with(FileOperation::SetAttribute)),
    (libc::SYS_fremovexattr, |call| call.file(0).with(FileOperation::SetAttribute)),
    (libc::SYS_chdir, |call| call.path(0)?.followed().with(FileOperation::EnterFolder)),
];

cfg_select! {
    target_arch = "x86_64" => {
        pub const SYS_RENAMEAT: c_long = libc::SYS_renameat;
        const SYS_OPEN: Option<c_long> = Some(libc::SYS_open);
        const OLDER_CALLS: &[(c_long, SyscallDecoder)] = &[
            (libc::SYS_open, |call| open(call.path(0)?, call.int(1), call.mode(2))),
            (libc::SYS_creat, |call| open(call.path(0)?, libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC, call.mode(1))),
            (libc::SYS_mkdir, |call| call.path(0)?.with(FileOperation::MakeFolder { mode: call.mode(1) })),
            (libc::SYS_mknod, |call| call.path(0)?.with(FileOperation::MakeNode { mode: call.int(1).cast_unsigned() })),
            (libc::SYS_symlink, |call| call.path(1)?.with(FileOperation::Symlink { content: call.0.path(0)? })),
            (libc::SYS_link, |call| {
                Ok(FileSyscall { operation: FileOperation::HardLink, target: call.path(1)?, source: Some(call.path(0)?) })
            }),
            (libc::SYS_rename, |call| rename(call.path(0)?, call.path(1)?, 0)),
            (libc::SYS_unlink, |call| call.path(0)?.with(FileOperation::Remove { is_folder: false })),
            (libc::SYS_rmdir, |call| call.path(0)?.with(FileOperation::Remove { is_folder: true })),
            (libc::SYS_chmod, |call| call.path(0)?.followed().with(FileOperation::SetMode { mode: call.mode(1) })),
            (libc::SYS_utime, |call| call.path(0)?.followed().with(FileOperation::SetTimes)),
            (libc::SYS_utimes, |call| call.path(0)?.followed().with(FileOperation::SetTimes)),
            (libc::SYS_futimesat, |call| call.at(0)?.followed().with(FileOperation::SetTimes)),
            (libc::SYS_chown, |call| call.path(0)?.followed().with(call.owner(1))),
            (libc::SYS_lchown, |call| call.path(0)?.with(call.owner(1))),
        ];
    }
    _ => {
        /// Its number in the table that newer processors share.
        pub const SYS_RENAMEAT: c_long = 38;
        const SYS_OPEN: Option<c_long> = None;
        const OLDER_CALLS: &[(c_long, SyscallDecoder)] = &[];
    }
}

/// Returns the calls to hold. Opening a file for reading is not among them.
pub fn traps() -> Vec<SyscallTrap> {
    let trap = |&(number, _): &(c_long, SyscallDecoder)| {
        let flags = if number == libc::SYS_openat { Some(2) } else { (Some(number) == SYS_OPEN).then_some(1) };
        let condition = flags.map_or(TrapCondition::Always, |argument| TrapCondition::With(argument, WRITE_FLAGS));
        SyscallTrap { number, condition }
    };
    CALLS.iter().chain(OLDER_CALLS).map(trap).collect()
}

/// Reads what a held call asks for from its arguments and the caller's memory.
pub fn decode(call: &HeldSyscall) -> io::Result<FileSyscall> {
    let known = CALLS.iter().chain(OLDER_CALLS).find(|(number, _)| *number == call.number);
    known.ok_or(io::ErrorKind::Unsupported)?.1(&SyscallArguments(call))
}

fn open(target: PathOperand, flags: i32, mode: Mode) -> io::Result<FileSyscall> {
    let flags = OFlags::from_bits_retain(flags.cast_unsigned());
    let follows_link = !flags.contains(OFlags::NOFOLLOW) && !flags.contains(OFlags::CREATE | OFlags::EXCL);
    PathOperand { follows_link, ..target }.with(FileOperation::Open { flags, mode })
}

fn rename(source: PathOperand, target: PathOperand, flags: i32) -> io::Result<FileSyscall> {
    let flags = RenameFlags::from_bits_retain(flags.cast_unsigned());
    Ok(FileSyscall { operation: FileOperation::Rename { flags }, target, source: Some(source) })
}

/// Reads a held call's arguments by their positions.
pub struct SyscallArguments<'a>(pub &'a HeldSyscall);

impl SyscallArguments<'_> {
    /// An integer.
    pub fn int(&self, index: usize) -> i32 {
        self.0.arguments[index] as i32
    }

    fn mode(&self, index: usize) -> Mode {
        Mode::from_raw_mode(self.int(index).cast_unsigned())
    }

    /// A user, followed by a group. -1 leaves one as it is.
    fn owner(&self, index: usize) -> FileOperation {
        let [user, group] =
            [index, index + 1].map(|index| Some(self.int(index).cast_unsigned()).filter(|id| *id != u32::MAX));
        FileOperation::SetOwner { user: user.map(Uid::from_raw), group: group.map(Gid::from_raw) }
    }

    /// A path from the working directory.
    pub fn path(&self, index: usize) -> io::Result<PathOperand> {
        Ok(PathOperand { descriptor: None, path: self.0.path(index)?, follows_link: false })
    }

    /// A descriptor, followed by a path.
    pub fn at(&self, index: usize) -> io::Result<PathOperand> {
        Ok(PathOperand { descriptor: Some(self.int(index)).filter(|it| *it != AT_FDCWD), ..self.path(index + 1)? })
    }

    /// A descriptor and a path, with the position of the flags that say whether a link is followed.
    pub fn at_with_flags(&self, index: usize, flags: usize) -> io::Result<PathOperand> {
        Ok(PathOperand { follows_link: self.int(flags) & AT_SYMLINK_NOFOLLOW == 0, ..self.at(index)? })
    }

    /// A descriptor alone.
    fn file(&self, index: usize) -> PathOperand {
        PathOperand { descriptor: Some(self.int(index)), path: PathBuf::new(), follows_link: false }
    }
}

impl PathOperand {
    /// Returns the operand of a call that follows a link at its end.
    pub fn followed(self) -> Self {
        Self { follows_link: true, ..self }
    }

    fn with(self, operation: FileOperation) -> io::Result<FileSyscall> {
        Ok(FileSyscall { operation, target: self, source: None })
    }
}

impl FileOperation {
    /// Returns whether the operation changes only a file's metadata, which Landlock does not restrict.
    pub fn is_on_metadata(&self) -> bool {
        matches!(self, Self::SetMode { .. } | Self::SetOwner { .. } | Self::SetTimes | Self::SetAttribute)
    }

    /// Returns whether the operation succeeds only if its target is missing.
    pub fn needs_new_target(&self) -> bool {
        match self {
            Self::Open { flags, .. } => flags.contains(OFlags::CREATE | OFlags::EXCL),
            Self::MakeFolder { .. } | Self::MakeNode { .. } | Self::Symlink { .. } | Self::HardLink => true,
            _ => false,
        }
    }

    /// Returns whether the operation makes its target if that is missing.
    pub fn creates_target(&self) -> bool {
        let opens_anew = matches!(self, Self::Open { flags, .. } if flags.contains(OFlags::CREATE));
        opens_anew || self.needs_new_target() || matches!(self, Self::Rename { .. })
    }

    /// Carries the operation out on resolved paths, with the supervisor's own rights.
    pub fn carry_out(&self, target: &Path, source: Option<&Path>) -> io::Result<SeccompReply> {
        let source = source.unwrap_or(target);
        // No link was left in the path, so one that is there now leads to a place that nobody has checked.
        let own_flags = OFlags::CLOEXEC | OFlags::NOFOLLOW;
        match self {
            Self::Open { flags, mode } => {
                // A named pipe with no reader must not stop the supervisor.
                let file = fs::open(target, *flags | own_flags | OFlags::NONBLOCK, *mode)?;
                fs::fcntl_setfl(&file, *flags)?;
                return Ok(SeccompReply::Opened { file, closes_on_exec: flags.contains(OFlags::CLOEXEC) });
            }
            Self::Truncate { length } => {
                fs::ftruncate(fs::open(target, OFlags::WRONLY | own_flags, Mode::empty())?, *length)
            }
            Self::MakeFolder { mode } => fs::mkdir(target, *mode),
            Self::MakeNode { mode } => {
                fs::mknodat(CWD, target, FileType::from_raw_mode(*mode), Mode::from_raw_mode(*mode), 0)
            }
            Self::Symlink { content } => fs::symlink(content, target),
            Self::HardLink => fs::link(source, target),
            Self::Rename { flags } => fs::renameat_with(CWD, source, CWD, target, *flags),
            Self::Remove { is_folder: true } => fs::unlinkat(CWD, target, AtFlags::REMOVEDIR),
            Self::Remove { is_folder: false } => fs::unlink(target),
            Self::SetOwner { user, group } => fs::chownat(CWD, target, *user, *group, AtFlags::SYMLINK_NOFOLLOW),
            Self::SetMode { mode } if !target.is_symlink() => fs::chmod(target, *mode),
            Self::SetMode { .. } | Self::SetTimes | Self::SetAttribute | Self::EnterFolder => {
                Err(rustix::io::Errno::ACCESS)
            }
        }?;
        Ok(SeccompReply::Done)
    }
}
