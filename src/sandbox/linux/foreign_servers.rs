//! Recognises connections to a daemon or a container engine, which may read the repository where nothing observes it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rustix::process::geteuid;

use super::places::listening_sockets;

/// The usual ports of DNS, databases and message brokers, which build and run nothing for their clients.
const DATA_PORTS: &[u16] = &[53, 1433, 3306, 5432, 5672, 6379, 9092, 9200, 11211, 27017];
/// Parts of the socket paths of the system's own services and of databases.
const DATA_SOCKETS: &[&str] =
    &["/nscd/", "/systemd/", "/dbus/", "/bus", "/sss/", "/dev/log", "/.X11-unix/", "/.s.PGSQL.", "/mysql", "/redis"];
/// The state of a listening socket in `/proc/net/tcp`.
const LISTENING: &str = "0A";

/// The local servers that were running before an observation began: all on Unix sockets, and the user's own on ports.
pub struct ForeignServers {
    sockets: BTreeSet<PathBuf>,
    ports: BTreeSet<u16>,
}

impl ForeignServers {
    /// Lists the servers that are running now.
    pub fn find() -> Self {
        let user = geteuid().as_raw();
        let mut sockets = listening_sockets();
        sockets.retain(|socket| !DATA_SOCKETS.iter().any(|part| socket.to_string_lossy().contains(part)));
        let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| fs::read_to_string(table).unwrap_or_default());
        let port_in = |line: &str| {
            let [_, local, _, LISTENING, _, _, _, owner, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
                return None;
            };
            u16::from_str_radix(local.rsplit(':').next()?, 16).ok().filter(|_| owner.parse() == Ok(user))
        };
        let ports = tables.iter().flat_map(|table| table.lines()).filter_map(port_in);
        Self { sockets, ports: ports.filter(|port| !DATA_PORTS.contains(port)).collect() }
    }

    /// Names the server at a socket address, if it is one of these.
    pub fn at(&self, address: &[u8]) -> Option<String> {
        let (family, rest) = address.split_first_chunk()?;
        let is_local = match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_UNIX => {
                let socket = fs::canonicalize(OsStr::from_bytes(rest.split(|&byte| byte == 0).next()?)).ok()?;
                return self.sockets.contains(&socket).then(|| socket.display().to_string());
            }
            libc::AF_INET => Ipv4Addr::from(*rest.get(2..)?.first_chunk::<4>()?).is_loopback(),
            libc::AF_INET6 => Ipv6Addr::from(*rest.get(6..)?.first_chunk::<16>()?).to_canonical().is_loopback(),
            _ => false,
        };
        let port = u16::from_be_bytes(*rest.first_chunk()?);
        (is_local && self.ports.contains(&port)).then(|| format!("port {port}"))
    }
}
