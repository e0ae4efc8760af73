//! A command together with the write isolation that it must be started under.

use std::ffi::OsStr;
use std::io;
use std::ops::{Deref, DerefMut};
use std::sync::mpsc::{self, Sender};

/// A [`std::process::Command`] that remembers which [`Launcher`] must start it.
pub struct Command {
    pub(super) inner: std::process::Command,
    pub(super) launcher: Option<Launcher>,
}

impl Command {
    /// Makes a command with no write isolation. Use it only for read-only queries, such as for a tool's version.
    pub fn unconfined(program: impl AsRef<OsStr>) -> Self {
        Self::new(program, None)
    }

    /// Makes a command that `launcher` starts, so that it inherits the launcher's restrictions.
    pub fn new(program: impl AsRef<OsStr>, launcher: Option<Launcher>) -> Self {
        Self { inner: std::process::Command::new(program), launcher }
    }
}

impl Deref for Command {
    type Target = std::process::Command;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl DerefMut for Command {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.inner
    }
}

/// A thread that has restricted itself, so that the processes it starts inherit the restriction.
///
/// On Linux, mount namespaces, Landlock and seccomp all apply to single threads. Restricting the child
/// between `fork` and `exec` would work too, but that rules out the much faster `posix_spawn`.
#[derive(Clone)]
pub struct Launcher(Sender<Box<dyn FnOnce() + Send>>);

impl Launcher {
    /// Starts an unrestricted thread, which ends when the last clone is dropped. Restrict it through [`Self::call`].
    #[cfg(target_os = "linux")]
    pub fn start() -> io::Result<Self> {
        let (sender, tasks) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        std::thread::Builder::new().spawn(move || tasks.into_iter().for_each(|task| task()))?;
        Ok(Self(sender))
    }

    /// Runs `task` on the launcher's thread, and waits for its result.
    pub fn call<T: Send + 'static>(&self, task: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
        let (sender, result) = mpsc::sync_channel(1);
        // A thread that is gone drops the task, which `recv` then reports.
        let _ = self.0.send(Box::new(move || _ = sender.send(task())));
        result.recv().map_err(io::Error::other)?
    }
}
