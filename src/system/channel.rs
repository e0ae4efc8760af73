//! A guest, the code that runs inside the tests' process, and the channel to it.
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

use super::process::{ExitReason, Group};
use super::{Command, Limits, os};

const TOKEN_WAIT: Duration = Duration::from_secs(30);

/// Why a guest gave no answer.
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
    group: Group,
    /// `None` says that the first process has exited.
    arrivals: Receiver<Option<Channel>>,
    address: SocketAddr,
    leaving: Arc<AtomicBool>,
}

impl Guest {
    /// The time in `limits` is not used: each wait brings its own.
    pub fn start(mut command: Command, limits: Limits) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr()?;
        let token = format!("{:032x}", fastrand::u128(..));
        command.env("POLYMUT_CHANNEL", format!("{}:{token}", address.port()));
        let group = Group::start(command, limits, None)?;

        let (arrival, arrivals) = mpsc::channel();
        let leaving = Arc::new(AtomicBool::new(false));
        let (leader, exit, left) = (group.leader(), arrival.clone(), leaving.clone());
        std::thread::spawn(move || admit(&listener, &token, &arrival, &left));
        std::thread::spawn(move || {
            os::await_exit(leader);
            let _ = exit.send(None);
        });
        Ok(Self { group, arrivals, address, leaving })
    }

    /// The next connection.
    pub fn accept(&self, limit: Duration) -> Result<Channel, ChannelError> {
        match self.arrivals.recv_timeout(limit) {
            Ok(Some(channel)) => Ok(channel),
            Err(RecvTimeoutError::Timeout) => Err(ChannelError::TimedOut),
            Ok(None) | Err(RecvTimeoutError::Disconnected) => Err(ChannelError::Closed),
        }
    }

    pub fn stop(&mut self) {
        self.group.end();
    }

    /// Ends the guest, and gives how its first process ended and all that it printed.
    pub fn end(mut self) -> (ExitReason, String) {
        (self.group.end(), self.group.output.text())
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        // One last connection wakes the thread that listens.
        self.leaving.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

/// A port of the loopback address that no server listens on just now.
pub fn free_port() -> std::io::Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

fn admit(listener: &TcpListener, token: &str, arrival: &Sender<Option<Channel>>, leaving: &AtomicBool) {
    for stream in listener.incoming().flatten() {
        if leaving.load(Ordering::SeqCst) {
            return;
        }
        let _ = stream.set_nodelay(true);
        let mut channel = Channel { stream: BufReader::new(stream) };
        if channel.receive_line(TOKEN_WAIT).is_ok_and(|first| first == token) {
            let _ = arrival.send(Some(channel));
        }
    }
}

pub struct Channel {
    stream: BufReader<TcpStream>,
}

impl Channel {
    const LONGEST_LINE: u64 = 1 << 30;

    pub fn send_line(&mut self, line: &str) -> Result<(), ChannelError> {
        self.stream.get_mut().write_all(format!("{line}\n").as_bytes()).map_err(|_| ChannelError::Closed)
    }

    /// After any silence the channel is of no more use.
    pub fn receive_line(&mut self, limit: Duration) -> Result<String, ChannelError> {
        let limit = limit.max(Duration::from_millis(1));
        self.stream.get_ref().set_read_timeout(Some(limit)).map_err(|_| ChannelError::Closed)?;
        let mut line = String::new();
        match self.stream.by_ref().take(Self::LONGEST_LINE).read_line(&mut line) {
            Ok(_) if line.pop() == Some('\n') => Ok(line),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Err(ChannelError::TimedOut)
            }
            Err(error) if error.kind() == ErrorKind::InvalidData => Err(ChannelError::Garbled(error.to_string())),
            _ => Err(ChannelError::Closed),
        }
    }

    /// Sends one line of JSON.
    pub fn send(&mut self, message: &impl Serialize) -> Result<(), ChannelError> {
        self.send_line(&serde_json::to_string(message).map_err(|error| ChannelError::Garbled(error.to_string()))?)
    }

    /// Reads one line of JSON.
    pub fn receive<T: DeserializeOwned>(&mut self, limit: Duration) -> Result<T, ChannelError> {
        serde_json::from_str(&self.receive_line(limit)?).map_err(|error| ChannelError::Garbled(error.to_string()))
    }
}
