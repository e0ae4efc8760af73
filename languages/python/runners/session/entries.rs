//! The host's side of `guest/entry_log.py`: which functions a trial has entered.

use std::io;
use std::ops::Range;

use crate::adapter::{EntryLog, ProbeId, WorkerEnv};
use crate::python::instrument::InstrumentedPython;

/// One worker's log, and the meaning of its bytes.
pub struct PythonEntryLog {
    pub log: EntryLog,
    /// The bytes of each file whose code sets any.
    pub slots: Vec<Option<Range<usize>>>,
    /// The probe for each byte. The first byte has none, and says that code has run which sets no byte.
    probes: Vec<Option<ProbeId>>,
}

impl PythonEntryLog {
    /// Gives each entry probe a byte, and makes the file in this sandbox.
    pub fn create(code: &InstrumentedPython, env: &WorkerEnv) -> io::Result<Self> {
        let (mut slots, mut probes) = (Vec::new(), vec![None]);
        for entries in (0..code.files.len()).map(|file| code.entries_of(file)) {
            slots.push(Some(probes.len()..probes.len() + entries.len()).filter(|slots| !slots.is_empty()));
            probes.extend(entries.iter().map(|&(_, probe)| Some(probe)));
        }
        Ok(Self { log: EntryLog::create(env.sandbox.scratch().join("entries"), probes.len())?, slots, probes })
    }

    /// Returns the probes that were hit since the log was cleared, unless other code has run too.
    pub fn probes(&self) -> Option<Vec<ProbeId>> {
        self.log.entries()?.into_iter().map(|slot| *self.probes.get(slot)?).collect()
    }
}
