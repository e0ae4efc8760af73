//! Keeps the start and the end of what a process prints, however much that is.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// A process that left its group may hold the pipe open for ever.
const LAST_WORDS: Duration = Duration::from_secs(1);

pub(super) struct Capture {
    kept: Kept,
    closed: Receiver<()>,
}

#[derive(Clone)]
struct Kept {
    half: usize,
    ends: Arc<Mutex<Ends>>,
}

#[derive(Default)]
struct Ends {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut: bool,
}

impl Capture {
    pub(super) fn start(mut pipe: io::PipeReader, limit: usize) -> Self {
        let kept = Kept { half: limit / 2, ends: Arc::default() };
        let (closing, closed) = mpsc::channel::<()>();
        let mut sink = kept.clone();
        std::thread::spawn(move || {
            let _ = io::copy(&mut pipe, &mut sink);
            drop(closing);
        });
        Self { kept, closed }
    }

    /// All that was kept. Call it once the process has ended.
    pub(super) fn bytes(&self) -> Vec<u8> {
        let _ = self.closed.recv_timeout(LAST_WORDS);
        let mut ends = self.kept.ends.lock().unwrap();
        let gap: &[u8] = if ends.cut { b"\n[...]\n" } else { b"" };
        let Ends { head, tail, .. } = &mut *ends;
        [head, gap, tail.make_contiguous()].concat()
    }

    pub(super) fn text(&self) -> String {
        console::strip_ansi_codes(&String::from_utf8_lossy(&self.bytes())).into_owned()
    }
}

impl Write for Kept {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut ends = self.ends.lock().unwrap();
        let (early, late) = bytes.split_at(bytes.len().min(self.half - ends.head.len()));
        ends.head.extend(early);
        ends.tail.extend(late);
        let excess = ends.tail.len().saturating_sub(self.half);
        ends.tail.drain(..excess);
        ends.cut |= excess > 0;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
