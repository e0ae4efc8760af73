//! Runs polymut as a child process, for the MCP server. The child stops its run when its input closes.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, ChildStdin, Command, Stdio};

use super::command_log::CommandLog;

/// A running child polymut, whose messages are read as they come.
pub struct ChildRun {
    child: Child,
    log: CommandLog,
}

/// The child's standard input. Dropping it stops the child's run.
pub struct StopOnDrop {
    _input: Option<ChildStdin>,
}

impl ChildRun {
    /// Starts polymut with these arguments and without colours.
    pub fn start(arguments: &[String]) -> io::Result<(Self, StopOnDrop)> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(arguments)
            .env("NO_COLOR", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let log = CommandLog::start(&command);
        let mut child = command.spawn().inspect_err(|error| log.fail(error))?;
        let stop_on_drop = StopOnDrop { _input: child.stdin.take() };
        Ok((Self { child, log }, stop_on_drop))
    }

    /// Waits for the child, and passes each line of its standard error to `on_message`. Returns its exit code and its
    /// standard output.
    pub fn finish(mut self, on_message: impl FnMut(String)) -> io::Result<(Option<i32>, String)> {
        let (mut stdout, stderr) = self.child.stdout.take().zip(self.child.stderr.take()).expect("both are pipes");
        let reader = std::thread::spawn(move || {
            let mut text = String::new();
            stdout.read_to_string(&mut text).map(|_| text)
        });
        BufReader::new(stderr).lines().map_while(Result::ok).for_each(on_message);
        let status = self.child.wait()?;
        self.log.end(status);
        Ok((status.code(), reader.join().expect("reading does not panic")?))
    }
}
