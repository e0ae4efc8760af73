//! Observes what processes read, through a launcher of its own whose seccomp filter holds each such call.
//!
//! A filter stays with a process for good, so trials start from the sandbox's ordinary launcher, and pay nothing.

use std::ffi::OsStr;
use std::io;
use std::sync::{Arc, Mutex};

use super::read_calls;
use super::recorder::AccessRecorder;
use super::seccomp::{HeldSyscall, SeccompListener, SeccompReply};
use crate::sandbox::access_log::AccessLog;
use crate::system::{Command, Launcher};

/// Starts processes whose reads are recorded.
pub struct AccessObserver {
    launcher: Launcher,
    /// It is `None` once the observation has ended.
    recorder: Arc<Mutex<Option<AccessRecorder>>>,
}

impl AccessObserver {
    /// Starts an observer whose processes have the restrictions of the calling thread, which must have no listener.
    pub fn start() -> io::Result<Self> {
        let launcher = Launcher::start()?;
        // Root needs no `no_new_privs`, and so keeps its set-user-ID programs.
        let listener = launcher.call(|| {
            SeccompListener::install(&read_calls::traps()).or_else(|_| {
                rustix::thread::set_no_new_privs(true)?;
                SeccompListener::install(&read_calls::traps())
            })
        })?;
        Self::listen(launcher, listener, |_| SeccompReply::Continue)
    }

    /// Starts an observer for a launcher whose filter holds [`read_calls::traps`]. A filter chain can have only one
    /// listener, so `answer` gets each call after it has been recorded.
    pub(super) fn listen(
        launcher: Launcher,
        listener: SeccompListener,
        answer: impl Fn(&HeldSyscall) -> SeccompReply + Send + 'static,
    ) -> io::Result<Self> {
        let own_thread = launcher.call(|| Ok(rustix::thread::gettid().as_raw_nonzero().get().cast_unsigned()))?;
        let recorder = Arc::new(Mutex::new(Some(AccessRecorder::new())));
        let shared = recorder.clone();
        std::thread::Builder::new().spawn(move || {
            let mut late_calls = 0_u64;
            while let Some(call) = listener.next() {
                // The launcher may be held inside the allocator, so nothing is allocated for its calls.
                let error = match (call.thread != own_thread).then(|| shared.lock().unwrap()).as_deref_mut() {
                    Some(Some(recorder)) => recorder.record(&call),
                    Some(None) => {
                        late_calls += 1;
                        None
                    }
                    None => None,
                };
                listener.reply(&call, error.map_or_else(|| answer(&call), SeccompReply::Failed));
            }
            if late_calls > 0 {
                tracing::debug!(late_calls, "an observed process outlived its baseline");
            }
        })?;
        Ok(Self { launcher, recorder })
    }

    /// Returns a command whose process is observed.
    pub fn command(&self, program: &OsStr) -> Command {
        Command::new(program, Some(self.launcher.clone()))
    }

    /// Attributes all later accesses to this stage.
    pub fn set_stage(&self, stage: usize) {
        self.recorder.lock().unwrap().iter_mut().for_each(|recorder| recorder.set_stage(stage));
    }

    /// Ends the observation. The log has the paths that the processes used.
    pub fn finish(self) -> AccessLog {
        let recorder = self.recorder.lock().unwrap().take();
        recorder.expect("only this method takes the recorder").finish()
    }
}
