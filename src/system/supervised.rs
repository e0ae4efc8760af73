//! Another polymut, whose messages are read as they come. It ends its own processes when its input closes.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, ChildStdin, Command, Stdio};

pub struct Supervised(Child);

/// The run stops when this is dropped.
pub struct Leash {
    _input: Option<ChildStdin>,
}

impl Supervised {
    pub fn start(arguments: &[String]) -> io::Result<(Self, Leash)> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(arguments)
            .env("NO_COLOR", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let leash = Leash { _input: child.stdin.take() };
        Ok((Self(child), leash))
    }

    /// `hear` gets each line of stderr. Gives the exit code and stdout.
    pub fn finish(mut self, hear: impl FnMut(String)) -> io::Result<(Option<i32>, String)> {
        let (mut stdout, stderr) = self.0.stdout.take().zip(self.0.stderr.take()).expect("both are pipes");
        let findings = std::thread::spawn(move || {
            let mut text = String::new();
            stdout.read_to_string(&mut text).map(|_| text)
        });
        BufReader::new(stderr).lines().map_while(Result::ok).for_each(hear);
        Ok((self.0.wait()?.code(), findings.join().expect("reading does not panic")?))
    }
}
