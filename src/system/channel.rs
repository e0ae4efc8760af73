//! Starts a guest, which is polymut's code inside the tests' process, and exchanges messages with it.
//!
//! The guest finds `PORT:TOKEN` in `POLYMUT_CHANNEL`, connects to that port on 127.0.0.1 and
//! sends the token as its first line. After that both sides exchange lines of UTF-8.
//! Loopback TCP is the one kind of socket that every runtime has on every system.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::command::Command;
use super::deadline::Deadline;
use super::os;
use super::process::Limits;
use super::process::{ExitReason, ProcessGroup};

const TOKEN_WAIT: Duration = Duration::from_secs(30);
const REST_OF_LINE_WAIT: Duration = Duration::from_secs(30);

/// The reason why a guest gave no usable answer.
#[derive(Debug, PartialEq, Eq)]
pub enum ChannelError {
    TimedOut,
    Closed,
    Garbled(String),
}

impl std::fmt::Display for ChannelError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TimedOut => formatter.write_str("the runner did not answer in time"),
            Self::Closed => formatter.write_str("the runner ended without an answer"),
            Self::Garbled(cause) => write!(formatter, "the runner's answer cannot be read: {cause}"),
        }
    }
}

impl std::error::Error for ChannelError {}

/// A long-lived process group whose members may each open a channel. Dropping it ends them all.
pub struct Guest {
    group: ProcessGroup,
    /// The new connections. `None` means that the guest's first process has exited.
    connections: Receiver<Option<Channel>>,
    address: SocketAddr,
    is_closing: Arc<AtomicBool>,
}

impl Guest {
    /// Starts a guest, and listens for its connections. The time in `limits` is not used, since each wait has its own.
    pub fn start(mut command: Command, limits: Limits) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr()?;
        let token = format!("{:032x}", fastrand::u128(..));
        command.env("POLYMUT_CHANNEL", format!("{}:{token}", address.port()));
        let group = ProcessGroup::start(command, limits, None)?;

        let (sender, connections) = mpsc::channel();
        let is_closing = Arc::new(AtomicBool::new(false));
        let (leader, exit, listener_is_closing) = (group.leader(), sender.clone(), is_closing.clone());
        std::thread::spawn(move || accept_connections(&listener, &token, &sender, &listener_is_closing));
        std::thread::spawn(move || {
            os::await_exit(leader);
            let _ = exit.send(None);
        });
        Ok(Self { group, connections, address, is_closing })
    }

    /// Waits up to `limit` for the guest's next connection.
    pub fn accept(&self, limit: Duration) -> Result<Channel, ChannelError> {
        match self.connections.recv_timeout(limit) {
            Ok(Some(channel)) => Ok(channel),
            Err(RecvTimeoutError::Timeout) => Err(ChannelError::TimedOut),
            Ok(None) | Err(RecvTimeoutError::Disconnected) => Err(ChannelError::Closed),
        }
    }

    /// Starts a time limit on the work of all of the guest's processes, for [`Channel::receive_by`].
    pub fn deadline(&self, limit: Duration) -> Deadline {
        Deadline::start(self.group.leader(), limit)
    }

    /// Kills all of the guest's processes.
    pub fn stop(&mut self) {
        self.group.end();
    }

    /// Kills the guest, and returns how its first process ended and all that it printed.
    pub fn end(mut self) -> (ExitReason, String) {
        (self.group.end(), self.group.output.text())
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        // One last connection wakes the thread that listens.
        self.is_closing.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

/// Returns a loopback port on which no server is listening just now.
pub fn free_port() -> std::io::Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

/// Accepts connections until the guest is dropped, and passes on those that send the token.
fn accept_connections(listener: &TcpListener, token: &str, sender: &Sender<Option<Channel>>, is_closing: &AtomicBool) {
    for stream in listener.incoming().flatten() {
        if is_closing.load(Ordering::SeqCst) {
            return;
        }
        let _ = stream.set_nodelay(true);
        let mut channel = Channel { stream: BufReader::new(stream) };
        if channel.receive_line(TOKEN_WAIT).is_ok_and(|first| first == token) {
            let _ = sender.send(Some(channel));
        }
    }
}

fn parse_message<T: DeserializeOwned>(line: &str) -> Result<T, ChannelError> {
    serde_json::from_str(line).map_err(|error| ChannelError::Garbled(error.to_string()))
}

fn is_timeout(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
}

/// One connection to a guest, over which both sides send lines of text.
pub struct Channel {
    stream: BufReader<TcpStream>,
}

impl Channel {
    const MAX_LINE_BYTES: u64 = 1 << 30;

    /// Sends one line, which must hold no line break.
    pub fn send_line(&mut self, line: &str) -> Result<(), ChannelError> {
        self.stream.get_mut().write_all(format!("{line}\n").as_bytes()).map_err(|_| ChannelError::Closed)
    }

    /// Waits up to `limit` for one line. After a timeout the channel must not be used again.
    pub fn receive_line(&mut self, limit: Duration) -> Result<String, ChannelError> {
        let limit = limit.max(Duration::from_millis(1));
        self.stream.get_ref().set_read_timeout(Some(limit)).map_err(|_| ChannelError::Closed)?;
        let mut line = String::new();
        match self.stream.by_ref().take(Self::MAX_LINE_BYTES).read_line(&mut line) {
            Ok(_) if line.pop() == Some('\n') => Ok(line),
            Err(error) if is_timeout(&error) => Err(ChannelError::TimedOut),
            Err(error) if error.kind() == ErrorKind::InvalidData => Err(ChannelError::Garbled(error.to_string())),
            _ => Err(ChannelError::Closed),
        }
    }

    /// Waits for one line until a deadline has passed. After that the channel must not be used again.
    pub fn receive_line_by(&mut self, deadline: &mut Deadline) -> Result<String, ChannelError> {
        while self.stream.buffer().is_empty() {
            let wait = deadline.next_wait().ok_or(ChannelError::TimedOut)?.max(Duration::from_millis(1));
            self.stream.get_ref().set_read_timeout(Some(wait)).map_err(|_| ChannelError::Closed)?;
            match self.stream.fill_buf() {
                Err(error) if is_timeout(&error) || error.kind() == ErrorKind::Interrupted => {}
                _ => break,
            }
        }
        self.receive_line(REST_OF_LINE_WAIT)
    }

    /// Reads one line of JSON, as [`Self::receive_line_by`] does.
    pub fn receive_by<T: DeserializeOwned>(&mut self, deadline: &mut Deadline) -> Result<T, ChannelError> {
        parse_message(&self.receive_line_by(deadline)?)
    }

    /// Sends one line of JSON.
    pub fn send(&mut self, message: &impl Serialize) -> Result<(), ChannelError> {
        self.send_line(&serde_json::to_string(message).map_err(|error| ChannelError::Garbled(error.to_string()))?)
    }

    /// Reads one line of JSON.
    pub fn receive<T: DeserializeOwned>(&mut self, limit: Duration) -> Result<T, ChannelError> {
        parse_message(&self.receive_line(limit)?)
    }
}
