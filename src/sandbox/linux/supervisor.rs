//! Answers the system calls by which a guarded sandbox's processes change files, before Landlock sees them.
//!
//! It replaces the placeholders on a call's path by copies, and itself carries out the writes outside the sandbox
//! that `outside_writes.rs` allows. It also denies changes of mode and owner, which Landlock does not cover.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustix::fs::Access;
use rustix::io::Errno;

use super::outside_writes::OutsideWrites;
use super::resolution::{full_path, resolve};
use super::seccomp::{HeldSyscall, SeccompReply};
use super::syscalls::{self, FileOperation, FileSyscall, PathOperand};
use crate::sandbox::isolation::WriteIsolation;
use crate::sandbox::mirror::Mirror;

/// The supervisor of one sandbox.
pub struct SyscallSupervisor {
    pub isolation: Arc<WriteIsolation>,
    /// The snapshot's folder.
    pub copies: PathBuf,
    /// The folders in which Landlock allows writes.
    pub open: Vec<PathBuf>,
    pub mirror: Arc<Mutex<Mirror>>,
    pub outside: Arc<Mutex<OutsideWrites>>,
}

/// Where an operand of a call leads.
struct ResolvedOperand {
    /// It holds no symbolic link, except at its end.
    path: PathBuf,
    /// Whether this is the sandbox's counterpart of the file that the call names.
    is_redirected: bool,
    is_in_sandbox: bool,
}

/// What a call does with an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OperandUsage {
    Read,
    Enter,
    /// It makes the entry, and fails if there is one.
    Create,
    /// It removes the entry or puts another in its place, which needs no copy of the content.
    Replace,
    Change,
}

impl SyscallSupervisor {
    /// Makes the copies that unmutated tests have needed in the run's other sandboxes.
    pub fn repeat_redirects(&self) -> io::Result<()> {
        let originals = self.isolation.platform.usual_writes.lock().unwrap().redirected.clone();
        let mut mirror = self.mirror.lock().unwrap();
        for counterpart in originals.iter().filter_map(|original| mirror.counterpart(original)).collect::<Vec<_>>() {
            mirror.materialize_folders_above(&counterpart)?;
            mirror.materialize(&counterpart)?;
        }
        Ok(())
    }

    /// Decides on a held call, and carries it out if the process itself would be denied.
    pub fn answer(&self, call: &HeldSyscall) -> SeccompReply {
        // Landlock still guards a process whose memory cannot be read.
        let Ok(request) = syscalls::decode(call) else { return SeccompReply::Continue };
        self.try_to_answer(call.thread, &request).unwrap_or_else(|error| match request.operation {
            FileOperation::EnterFolder => SeccompReply::Continue,
            _ => SeccompReply::Failed(error),
        })
    }

    fn try_to_answer(&self, thread: u32, request: &FileSyscall) -> io::Result<SeccompReply> {
        let operation = &request.operation;
        let replaces = matches!(operation, FileOperation::Remove { is_folder: false } | FileOperation::Rename { .. });
        let usage = match operation {
            FileOperation::EnterFolder => OperandUsage::Enter,
            _ if operation.needs_new_target() => OperandUsage::Create,
            _ if replaces => OperandUsage::Replace,
            _ => OperandUsage::Change,
        };
        let target = self.locate(thread, &request.target, usage)?;
        let source_usage =
            if matches!(operation, FileOperation::HardLink) { OperandUsage::Read } else { OperandUsage::Change };
        let source = request.source.as_ref().map(|source| self.locate(thread, source, source_usage));
        let source = source.transpose()?;
        let operands = || std::iter::once(&target).chain(&source);
        if usage == OperandUsage::Enter || operands().all(|it| it.is_in_sandbox && !it.is_redirected) {
            return Ok(SeccompReply::Continue);
        }
        if matches!(operation, FileOperation::HardLink) && operands().any(|it| it.is_in_sandbox != target.is_in_sandbox)
        {
            // A write through the link would change the user's file. Tools copy it when they get this error.
            return Err(Errno::XDEV.into());
        }

        let is_present = target.path.symlink_metadata().is_ok();
        match is_present {
            true if operation.needs_new_target() => return Err(Errno::EXIST.into()),
            false if !operation.creates_target() => return Err(Errno::NOENT.into()),
            _ => {}
        }
        let mut outside = self.outside.lock().unwrap();
        let outside_paths = || operands().filter(|it| !it.is_in_sandbox).map(|it| &*it.path);
        if let Some(denied) = outside_paths().find(|path| !outside.allows(path, &self.isolation)) {
            let needs_right_to = if is_present && !replaces { denied } else { denied.parent().unwrap_or(denied) };
            rustix::fs::access(needs_right_to, Access::WRITE_OK)?;
            // Git refreshes the times of the objects that it borrows, and does without.
            if !matches!(operation, FileOperation::SetTimes) {
                outside.record_denial(denied, &self.isolation);
            }
            return Err(Errno::ACCESS.into());
        }
        let reply = match operation.is_on_metadata() && !target.is_redirected {
            true => SeccompReply::Continue,
            false => operation.carry_out(&target.path, source.as_ref().map(|source| &*source.path))?,
        };
        let moves_users_file =
            source.as_ref().is_some_and(|it| !it.is_in_sandbox && !outside.is_made_by_mutant(&it.path));
        for path in outside_paths() {
            outside.record(path, path == target.path && !is_present && !moves_users_file, &self.isolation);
        }
        Ok(reply)
    }

    /// Resolves an operand, and replaces the placeholders that the call would write through.
    fn locate(&self, thread: u32, operand: &PathOperand, usage: OperandUsage) -> io::Result<ResolvedOperand> {
        let mut mirror = self.mirror.lock().unwrap();
        let follow = |mirror: &mut Mirror, path: &Path| -> io::Result<(PathBuf, bool)> {
            let mut has_copied = false;
            let path = resolve(thread, path, operand.follows_link, |link, is_last| {
                let needs_copy = usage != OperandUsage::Read
                    && (!is_last || matches!(usage, OperandUsage::Enter | OperandUsage::Change));
                let is_copied = needs_copy && mirror.materialize(link)?;
                has_copied |= is_copied;
                Ok(is_copied)
            })?;
            Ok((path, has_copied))
        };
        let (original, _) = follow(&mut mirror, &full_path(thread, operand)?)?;
        let counterpart = self.must_redirect(&original, operand, usage).then(|| mirror.counterpart(&original));
        let Some(counterpart) = counterpart.flatten() else {
            return Ok(ResolvedOperand {
                is_in_sandbox: self.is_open(&original),
                is_redirected: false,
                path: original,
            });
        };
        let (path, has_copied) = follow(&mut mirror, &counterpart)?;
        self.outside.lock().unwrap().record_redirect(&original, has_copied, &self.isolation);
        Ok(ResolvedOperand { is_in_sandbox: self.is_open(&path), is_redirected: true, path })
    }

    /// Whether a write to this resolved path goes to its counterpart, if it has one. A process gets such a path
    /// by resolving a placeholder, by opening one as a folder, or from a setting.
    fn must_redirect(&self, path: &Path, operand: &PathOperand, usage: OperandUsage) -> bool {
        if self.is_open(path) || matches!(usage, OperandUsage::Read | OperandUsage::Enter) {
            return false;
        }
        if path.starts_with(&self.isolation.root) || path.starts_with(&self.copies) {
            return true;
        }
        let is_relative_to_folder = operand.descriptor.is_some() && operand.path.is_relative();
        // A new file harms nothing, and is found again only if it is real.
        let changes_original = usage != OperandUsage::Create && path.symlink_metadata().is_ok();
        let outside = self.outside.lock().unwrap();
        !outside.is_shared(path, &self.isolation)
            && (changes_original || is_relative_to_folder || outside.is_beside_redirected(path))
    }

    fn is_open(&self, path: &Path) -> bool {
        self.open.iter().any(|folder| path.starts_with(folder))
    }
}
