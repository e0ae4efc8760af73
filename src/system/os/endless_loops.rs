//! Proves that a native process will never end, on Linux for x86-64.
//!
//! Its one running thread is stepped until the registers and all writable memory are as they were before. If it took
//! no input on the way, and nothing else can change that state, it must repeat those steps forever.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use super::traced_thread::{Registers, TracedThread};

/// The time after which the search for a repeated state is given up.
const SEARCH_TIME: Duration = Duration::from_millis(100);
/// The most writable memory that is compared. A loop that has filled more is seldom without progress.
const MAX_MEMORY: u64 = 16 << 20;
/// The bytes of memory that are compared at once.
const CHUNK: u64 = 64 << 10;
const LONGEST_INSTRUCTION: u64 = 15;
/// The signals that Rust's, C's and polymut's runtimes catch for themselves.
const USUAL_SIGNALS: [i32; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT, 32, 33];

/// Returns whether a child process is proved to loop forever. `own_file` is one that it has mapped, and through which
/// it takes no input. The child may be left stopped, so the calling thread must kill it and then end.
pub fn loops_forever(process: u32, own_file: &Path) -> bool {
    let is_proved = find_repeated_state(process, own_file).is_some();
    tracing::debug!(is_proved, "looked for an endless loop");
    is_proved
}

fn find_repeated_state(process: u32, own_file: &Path) -> Option<()> {
    let (running, _) = thread_states(process)?.into_iter().find(|(_, state)| state.system_call == "running")?;
    let others = || thread_states(process).map(|all| Vec::from_iter(all.into_iter().filter(|(id, _)| *id != running)));
    let thread = TracedThread::stop(running)?;
    let waiting = others().filter(|others| others.iter().all(|(_, state)| state.waits_for_another_thread()))?;
    let layout = MemoryLayout::read(process, own_file).filter(|_| catches_only_usual_signals(process))?;
    let memory = File::open(format!("/proc/{process}/mem")).ok()?;

    let mut checked = HashSet::new();
    let mut step = |Registers { instruction_pointer: address, .. }| {
        let is_safe = !checked.insert(address)
            || !layout.vdso.contains(&address) && !takes_input(&read(&memory, address..address + LONGEST_INSTRUCTION)?);
        is_safe.then(|| thread.step())?
    };
    // A thread that was stopped in a system call would resume that unseen.
    let first = step(thread.registers().filter(|registers| !registers.is_in_system_call())?)?;
    let (vectors, mut copy) = (thread.vector_registers()?, MemoryCopy::take(&memory, &layout)?);
    let (mut registers, began) = (step(first)?, Instant::now());
    while registers != first || thread.vector_registers()? != vectors || !copy.matches(&memory) {
        registers = step(registers).filter(|_| began.elapsed() < SEARCH_TIME)?;
    }
    (others()? == waiting).then_some(())
}

/// Returns whether an instruction calls the kernel, or reads a clock, a random number or the like.
fn takes_input(instruction: &[u8]) -> bool {
    let is_prefix =
        |byte: &u8| matches!(byte, 0x26 | 0x2E | 0x36 | 0x3E | 0x40..=0x4F | 0x64..=0x67 | 0xF0 | 0xF2 | 0xF3);
    match instruction[instruction.iter().take_while(|byte| is_prefix(byte)).count()..] {
        // `int3`, `int`, `int1`
        [0xCC | 0xCD | 0xF1, ..] => true,
        // `rdtscp`, `lsl`, `syscall`, `rdtsc`, `rdpmc`, `sysenter`, `cpuid`, `rdrand`, and others with their opcodes
        [0x0F, 0x01 | 0x03 | 0x05 | 0x31 | 0x33 | 0x34 | 0xA2 | 0xC7, ..] => true,
        _ => false,
    }
}

/// What `/proc` shows of a thread. It stays the same only while the thread does not run.
#[derive(PartialEq)]
struct ThreadState {
    /// The number and arguments of the call in which it is blocked, or `running`.
    system_call: String,
    /// How often it has run, and for how long.
    scheduling: String,
}

impl ThreadState {
    /// Returns whether the thread waits on a futex with no timeout.
    fn waits_for_another_thread(&self) -> bool {
        let words = Vec::from_iter(self.system_call.split(' '));
        matches!(words[..], [number, _address, _operation, _value, "0x0", ..] if number.parse() == Ok(libc::SYS_futex))
    }
}

fn thread_states(process: u32) -> Option<BTreeMap<u32, ThreadState>> {
    let state = |thread: std::io::Result<fs::DirEntry>| {
        let thread = thread.ok()?;
        let read = |name| Some(fs::read_to_string(thread.path().join(name)).ok()?.trim_end().to_owned());
        let state = ThreadState { system_call: read("syscall")?, scheduling: read("schedstat")? };
        Some((thread.file_name().to_str()?.parse().ok()?, state))
    };
    fs::read_dir(format!("/proc/{process}/task")).ok()?.map(state).collect()
}

fn catches_only_usual_signals(process: u32) -> bool {
    let usual: u64 = USUAL_SIGNALS.iter().map(|signal| 1 << (signal - 1)).sum();
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let caught = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigCgt:")?.trim(), 16).ok());
    caught.is_some_and(|caught| caught & !usual == 0)
}

/// The parts of a process's memory that matter to the proof.
#[derive(Default)]
struct MemoryLayout {
    writable: Vec<Range<u64>>,
    /// The kernel's code that reads the clock without a system call.
    vdso: Range<u64>,
}

impl MemoryLayout {
    /// Returns `None` if there is too much writable memory, or any that another process could change.
    fn read(process: u32, own_file: &Path) -> Option<Self> {
        let mut layout = Self::default();
        for line in fs::read_to_string(format!("/proc/{process}/maps")).ok()?.lines() {
            let (addresses, rest) = line.split_once(' ')?;
            let (start, end) = addresses.split_once('-')?;
            let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
            match rest.as_bytes() {
                [_, _, _, b's', ..] if !rest.ends_with(own_file.to_str()?) => return None,
                [_, b'w', ..] => layout.writable.push(range),
                _ if rest.ends_with("[vdso]") => layout.vdso = range,
                _ => {}
            }
        }
        let size: u64 = layout.writable.iter().map(|range| range.end - range.start).sum();
        (size <= MAX_MEMORY).then_some(layout)
    }
}

/// A copy of the writable memory, in chunks.
struct MemoryCopy(Vec<(Range<u64>, Vec<u8>)>);

impl MemoryCopy {
    fn take(memory: &File, layout: &MemoryLayout) -> Option<Self> {
        let chunks = layout
            .writable
            .iter()
            .flat_map(|range| range.clone().step_by(CHUNK as usize).map(|start| start..range.end.min(start + CHUNK)));
        chunks.map(|chunk| Some((chunk.clone(), read(memory, chunk)?))).collect::<Option<_>>().map(Self)
    }

    /// Returns whether the memory is as it was. A chunk that differs is compared first the next time.
    fn matches(&mut self, memory: &File) -> bool {
        let changed = self.0.iter().position(|(chunk, bytes)| read(memory, chunk.clone()).as_ref() != Some(bytes));
        changed.inspect(|&changed| self.0.swap(0, changed)).is_none()
    }
}

fn read(memory: &File, range: Range<u64>) -> Option<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    memory.read_exact_at(&mut bytes, range.start).ok().map(|()| bytes)
}
