//! Captures what a process prints. Of a long output it keeps only the start and the end.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// How long to wait for the pipe to close. A process that has left its group may hold it open for ever.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// The output that a background thread reads from one pipe.
pub(super) struct OutputCapture {
    buffer: BoundedBuffer,
    closed: Receiver<()>,
}

#[derive(Clone)]
struct BoundedBuffer {
    half: usize,
    ends: Arc<Mutex<HeadAndTail>>,
}

#[derive(Default)]
struct HeadAndTail {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    is_truncated: bool,
}

impl OutputCapture {
    /// Starts reading a pipe. At most `limit` bytes are kept.
    pub(super) fn start(mut pipe: io::PipeReader, limit: usize) -> Self {
        let buffer = BoundedBuffer { half: limit / 2, ends: Arc::default() };
        let (closing, closed) = mpsc::channel::<()>();
        let mut sink = buffer.clone();
        std::thread::spawn(move || {
            let _ = io::copy(&mut pipe, &mut sink);
            drop(closing);
        });
        Self { buffer, closed }
    }

    /// Returns the output that was kept. Call it once the process has ended.
    pub(super) fn bytes(&self) -> Vec<u8> {
        let _ = self.closed.recv_timeout(CLOSE_TIMEOUT);
        let mut ends = self.buffer.ends.lock().unwrap();
        let gap: &[u8] = if ends.is_truncated { b"\n[...]\n" } else { b"" };
        let HeadAndTail { head, tail, .. } = &mut *ends;
        [head, gap, tail.make_contiguous()].concat()
    }

    /// Returns [`Self::bytes`] as text without colour codes.
    pub(super) fn text(&self) -> String {
        console::strip_ansi_codes(&String::from_utf8_lossy(&self.bytes())).into_owned()
    }
}

impl Write for BoundedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut ends = self.ends.lock().unwrap();
        let (early, late) = bytes.split_at(bytes.len().min(self.half - ends.head.len()));
        ends.head.extend(early);
        ends.tail.extend(late);
        let excess = ends.tail.len().saturating_sub(self.half);
        ends.tail.drain(..excess);
        ends.is_truncated |= excess > 0;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
