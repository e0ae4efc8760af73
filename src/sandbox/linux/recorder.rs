//! Turns held system calls and the guests' markers into an [`AccessLog`].

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode;
use rustix::io::Errno;

use super::foreign_servers::ForeignServers;
use super::link_cache::{LinkCache, LinkedPath};
use super::processes::ObservedProcesses;
use super::read_calls::{self, ObservedCall, PathUse};
use super::resolution::full_path;
use super::seccomp::HeldSyscall;
use super::syscalls::PathOperand;
use crate::sandbox::access_log::{Access, AccessLog, Accessor, BUILD_STAGE};

/// A guest speaks to the recorder by looking up a path below this one, which cannot exist.
const MARKER_PREFIX: &[u8] = b"/dev/null/polymut/";
/// How much of a script's first line the kernel reads.
const SCRIPT_START_BYTES: u64 = 256;

/// The state of one observation. It must run in the mount namespace of the observed processes.
pub struct AccessRecorder {
    log: AccessLog,
    stage: usize,
    processes: ObservedProcesses,
    servers: ForeignServers,
    links: LinkCache,
    /// The calls of this stage that need no second look.
    seen: HashSet<(Vec<Arc<str>>, PathUse, bool, OsString)>,
}

impl AccessRecorder {
    /// Begins an observation.
    pub fn new() -> Self {
        let (log, processes, links, seen) = Default::default();
        Self { log, stage: BUILD_STAGE, processes, servers: ForeignServers::find(), links, seen }
    }

    /// Attributes all later accesses to this stage.
    pub fn set_stage(&mut self, stage: usize) {
        self.stage = stage;
        self.seen.clear();
        self.processes.end_tests();
    }

    /// Ends the observation.
    pub fn finish(mut self) -> AccessLog {
        for stage in self.processes.stages_with_unreported_variables() {
            self.stage = stage;
            self.add(&[], Access::Environment);
        }
        self.log
    }

    /// Records a held call. Returns the error with which the call must fail, if it must.
    pub fn record(&mut self, call: &HeldSyscall) -> Option<io::Error> {
        let thread = call.thread;
        match read_calls::decode(call)? {
            Ok(ObservedCall::Path(usage, operand)) => self.record_operand(thread, usage, &operand),
            Ok(ObservedCall::Move(from, to)) => {
                self.record_operand(thread, PathUse::Read, &from);
                self.record_operand(thread, PathUse::Overwrite, &to);
            }
            Ok(ObservedCall::Connect(address)) => {
                if let Some(server) = self.servers.at(&address) {
                    self.note_gap(format!("a process used the server at {server}, which was started outside the run"));
                }
            }
            // Node asks for a ring at each start, and does without, as it must under Docker.
            Ok(ObservedCall::SetUpRing) if is_node(thread) => return Some(Errno::NOSYS.into()),
            Ok(ObservedCall::SetUpRing) => self.note_gap("a process used io_uring".to_owned()),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                self.note_gap("the memory of a process could not be read".to_owned());
            }
            // The caller has been killed, or has passed a bad pointer.
            Err(_) => {}
        }
        None
    }

    fn note_gap(&mut self, reason: String) {
        self.log.gap.get_or_insert(reason);
    }

    fn record_operand(&mut self, thread: u32, usage: PathUse, operand: &PathOperand) {
        if let Some(marker) = operand.path.as_os_str().as_encoded_bytes().strip_prefix(MARKER_PREFIX) {
            return self.record_marker(thread, &percent_decode(marker).decode_utf8_lossy());
        }
        let Ok(path) = full_path(thread, operand) else { return };
        if path.starts_with("/proc") || path.starts_with("/sys") {
            return;
        }
        // A search of `PATH` tries to start many files that do not exist.
        if usage == PathUse::Execute && path.is_file() {
            self.processes.start_program(thread, self.stage);
        }
        let tests = self.processes.tests_of(thread);
        let is_new = self.seen.insert((tests.clone(), usage, operand.follows_link, path.clone().into()));
        if is_new || usage == PathUse::MakeLink {
            self.record_path(&tests, usage, &path, operand.follows_link);
        }
    }

    fn record_path(&mut self, tests: &[Arc<str>], usage: PathUse, path: &Path, follows_link: bool) {
        let LinkedPath { path, links } = self.links.resolve(path, follows_link);
        links.into_iter().for_each(|link| self.add(tests, Access::Lookup(link)));
        let is_missing = || path.symlink_metadata().is_err();
        match usage {
            PathUse::Overwrite => self.add_output(path),
            PathUse::Create | PathUse::CreateOrRead if is_missing() => self.add_output(path),
            PathUse::Create => {}
            PathUse::MakeLink => {
                (self.links, self.seen) = Default::default();
                self.log.outputs.extend(is_missing().then_some(path.clone()));
            }
            PathUse::LookUp => self.add(tests, Access::Lookup(path)),
            PathUse::Read | PathUse::CreateOrRead => self.add(tests, Access::Open(path)),
            PathUse::Execute => {
                if let Some(interpreter) = read_calls::interpreter_of(&start_of(&path)) {
                    self.record_path(tests, PathUse::Read, &interpreter, true);
                }
                self.add(tests, Access::Open(path));
            }
        }
    }

    fn record_marker(&mut self, thread: u32, marker: &str) {
        match marker.split_once('/').unwrap_or((marker, "")) {
            ("test", key) => self.processes.announce_test(thread, key),
            ("variables", _) => self.processes.announce_variables(thread),
            ("variable", name) => {
                let tests = self.processes.tests_of(thread);
                self.add(&tests, if name.is_empty() { Access::Environment } else { Access::Variable(name.to_owned()) });
            }
            _ => {}
        }
    }

    fn add_output(&mut self, path: PathBuf) {
        // A folder that is there already keeps the user's files.
        if !path.is_dir() && !self.is_output(&path) {
            self.log.outputs.insert(path);
        }
    }

    fn is_output(&self, path: &Path) -> bool {
        path.ancestors().any(|it| self.log.outputs.contains(it))
    }

    fn add(&mut self, tests: &[Arc<str>], access: Access) {
        if matches!(&access, Access::Lookup(path) | Access::Open(path) if self.is_output(path)) {
            return;
        }
        for test in tests.iter().map(|key| Some(key.to_string())).chain(tests.is_empty().then_some(None)) {
            self.log.accesses.entry(Accessor { stage: self.stage, test }).or_default().insert(access.clone());
        }
    }
}

fn is_node(thread: u32) -> bool {
    fs::read_link(format!("/proc/{thread}/exe")).is_ok_and(|program| program.ends_with("node"))
}

fn start_of(program: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if let Some(Ok(file)) = program.is_file().then(|| File::open(program)) {
        // A program that cannot be read is no script.
        let _ = file.take(SCRIPT_START_BYTES).read_to_end(&mut start);
    }
    start
}
