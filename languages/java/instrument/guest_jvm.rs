//! A JVM that runs a guest's main class, and the line protocol that it speaks through `Channel.java`.
//!
//! Each message is one line of tab-separated fields, of which the first is its kind. The reply to a request is any
//! number of messages, and then `done`.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use anyhow::{Result, anyhow};

use crate::system::{Channel, ChannelError, Command, Guest, Limits};

/// The fields of a request that has none.
pub const NO_FIELDS: [&str; 0] = [];
/// The time limit for starting a JVM, and for a request that only configures it.
const START_TIME: Duration = Duration::from_secs(120);
/// The separators, each with the Unicode control picture that stands for it inside a field.
const ESCAPES: [(&str, &str); 3] = [("\t", "\u{2409}"), ("\n", "\u{240A}"), ("\r", "\u{240D}")];

/// A running JVM that answers requests. Dropping it ends the JVM and all that it has started.
pub struct GuestJvm {
    channel: Channel,
    process: Guest,
}

impl GuestJvm {
    /// Starts a JVM, and waits for it to connect.
    pub fn start(command: Command, limits: Limits) -> Result<Self> {
        let process = Guest::start(command, limits)?;
        match process.accept(START_TIME) {
            Ok(channel) => Ok(Self { channel, process }),
            Err(_) => Err(anyhow!("a JVM did not start\n{}", process.end().1)),
        }
    }

    /// Sends a request, and passes the kind and the other fields of each message in the reply to `on_message`.
    pub fn request(
        &mut self,
        kind: &str,
        fields: impl IntoIterator<Item = impl AsRef<str>>,
        time_limit: Duration,
        mut on_message: impl FnMut(&str, &[String]),
    ) -> Result<(), ChannelError> {
        self.request_while(kind, fields, time_limit, |kind, fields| {
            on_message(kind, fields);
            true
        })
    }

    /// Does as [`Self::request`], but takes the channel for closed once `on_message` returns false.
    pub fn request_while(
        &mut self,
        kind: &str,
        fields: impl IntoIterator<Item = impl AsRef<str>>,
        time_limit: Duration,
        mut on_message: impl FnMut(&str, &[String]) -> bool,
    ) -> Result<(), ChannelError> {
        let mut deadline = self.process.deadline(time_limit);
        let escape = |field: &str| ESCAPES.iter().fold(field.to_owned(), |text, (raw, sent)| text.replace(raw, sent));
        let unescape = |field: &str| ESCAPES.iter().fold(field.to_owned(), |text, (raw, sent)| text.replace(sent, raw));
        let line = fields.into_iter().fold(kind.to_owned(), |line, field| line + "\t" + &escape(field.as_ref()));
        self.channel.send_line(&line)?;
        loop {
            let line = self.channel.receive_line_by(&mut deadline)?;
            let fields: Vec<String> = line.split('\t').map(unescape).collect();
            match fields[0].as_str() {
                "done" => return Ok(()),
                "crash" => return Err(ChannelError::Garbled(fields[1..].concat())),
                kind if on_message(kind, &fields[1..]) => {}
                _ => return Err(ChannelError::Closed),
            }
        }
    }

    /// Sends a request whose reply is only `done`, and waits for that.
    pub fn send(&mut self, kind: &str, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), ChannelError> {
        self.request(kind, fields, START_TIME, |_, _| {})
    }
}

/// Joins paths as in a class path. A single path just becomes a string.
pub fn join_paths(paths: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
    std::env::join_paths(paths)?.into_string().map_err(|list: OsString| anyhow!("{} is not UTF-8", list.display()))
}
