//! Records the calls of the project's functions in the shared memory, as `adapter/call_log.rs` describes.
//!
//! A function that is to record a call starts a [`Call`], and then calls itself again. That second call runs its body.

use core::fmt::{self, Debug, Write};
use core::ops::Deref;
use core::ptr::addr_of_mut;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

const MAX_CALLS: usize = 100;
const MAX_VALUE_BYTES: usize = 2000;
/// The size of the log, as in `shared_memory.rs`.
const LOG_BYTES: usize = 1 << 20;

/// Whether [`should_record`] must be called.
pub static mut PENDING_CALLS: bool = true;

static IS_SECOND_CALL: AtomicBool = AtomicBool::new(false);
static IS_DESCRIBING: AtomicBool = AtomicBool::new(false);
static DEPTH: AtomicUsize = AtomicUsize::new(0);
/// The running calls below this depth are, or have made, a call of the watched function.
static WANTED_DEPTH: AtomicUsize = AtomicUsize::new(0);
/// How many calls have been recorded at depth 0, and below it.
static RECORDED: [AtomicUsize; 2] = [AtomicUsize::new(0), AtomicUsize::new(0)];

/// Returns whether the function that asks must start a [`Call`].
pub fn should_record() -> bool {
    if crate::header().watched_function == 0 {
        // SAFETY: a thread that misses the change only makes one more call.
        unsafe { addr_of_mut!(PENDING_CALLS).write_volatile(false) };
        return false;
    }
    !IS_DESCRIBING.load(Relaxed) && !IS_SECOND_CALL.swap(false, Relaxed)
}

/// Wraps a value so that `.printable()` compiles for any type. Without `Debug`, the method of [`Unprintable`] is found.
pub struct Shown<'a, T>(pub &'a T);

/// Stands for a value whose type cannot be printed.
pub struct Unprintable;

impl<'a, T: Debug> Shown<'a, T> {
    pub fn printable(&self) -> &'a dyn Debug {
        self.0
    }
}

impl<T> Deref for Shown<'_, T> {
    type Target = Unprintable;

    fn deref(&self) -> &Unprintable {
        &Unprintable
    }
}

impl Unprintable {
    pub fn printable(&self) -> &'static dyn Debug {
        &Unprintable
    }
}

impl Debug for Unprintable {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("…")
    }
}

/// One running call. If it is dropped before its end, the function has panicked.
pub struct Call {
    name: &'static str,
    depth: usize,
    is_watched: bool,
}

impl Call {
    /// Begins a call of the function with this key.
    pub fn begin(key: u32, name: &'static str, arguments: &[&dyn Debug]) -> Self {
        let is_watched = u64::from(key) + 1 == crate::header().watched_function;
        let call = Self { name, depth: DEPTH.fetch_add(1, Relaxed), is_watched };
        if is_watched {
            WANTED_DEPTH.store(call.depth + 1, Relaxed);
        }
        if call.depth == 0 && call.is_wanted() {
            arguments.iter().for_each(|&argument| write_line(format_args!("argument"), Some(argument)));
        }
        IS_SECOND_CALL.store(true, Relaxed);
        call
    }

    /// Records an object that the call could change, once it has returned.
    pub fn object(&self, object: &dyn Debug) {
        if self.is_wanted() && (self.depth == 0 || self.is_watched) {
            write_line(format_args!("object"), Some(object));
        }
    }

    /// Ends the call with its result. `ending` is the first field of its line.
    pub fn end(self, ending: &str, result: &dyn Debug) {
        self.finish(ending, Some(result).filter(|_| ending != "ends"));
        core::mem::forget(self);
    }

    fn is_wanted(&self) -> bool {
        let has_room = RECORDED[self.depth.min(1)].load(Relaxed) < MAX_CALLS;
        has_room && (self.depth == 0 || self.depth < WANTED_DEPTH.load(Relaxed))
    }

    fn finish(&self, ending: &str, result: Option<&dyn Debug>) {
        let Self { name, depth, is_watched } = *self;
        if self.is_wanted() {
            RECORDED[depth.min(1)].fetch_add(1, Relaxed);
            write_line(format_args!("{}\t{}\t{}\t{}", ending, depth, is_watched as u8, name), result);
        }
        DEPTH.store(depth, Relaxed);
        WANTED_DEPTH.fetch_min(depth, Relaxed);
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.finish("throws", None);
    }
}

fn write_line(start: fmt::Arguments, value: Option<&dyn Debug>) {
    IS_DESCRIBING.store(true, Relaxed);
    let _ = write!(Log, "{}\t", start);
    let written = value.map_or(Ok(()), |value| write!(ValueWriter { room: MAX_VALUE_BYTES }, "{:?}", value));
    let _ = Log.write_str(if written.is_ok() { "\n" } else { "…\n" });
    IS_DESCRIBING.store(false, Relaxed);
}

/// Appends to the log, as long as that has room.
struct Log;

impl Write for Log {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let start = crate::header().call_log_length.fetch_add(text.len() as u64, Relaxed) as usize;
        if start + text.len() <= LOG_BYTES {
            // SAFETY: polymut made the log this large, and no other writer gets the same part of it.
            unsafe { crate::table(crate::CALL_LOG).cast_mut().add(start).copy_from(text.as_ptr(), text.len()) }
        }
        Ok(())
    }
}

/// Writes a value on one line, and fails once that is too long. That also ends the printing of a cycle.
struct ValueWriter {
    room: usize,
}

impl Write for ValueWriter {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for piece in text.split_inclusive([' ', '\t', '\r', '\n']) {
            self.room = self.room.checked_sub(piece.len()).ok_or(fmt::Error)?;
            let word = piece.trim_end_matches(['\t', '\r', '\n']);
            write!(Log, "{}{}", word, if word.len() < piece.len() { " " } else { "" })?;
        }
        Ok(())
    }
}
