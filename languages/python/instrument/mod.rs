//! Python's instrumentation. Probes exist only in the baseline, and in memory: the guest inserts them as it loads a file.
//! A trial runs the original code with one function replaced, so no switches are compiled in.

mod instrumenter;
mod protocol;

pub use instrumenter::{InstrumentedPython, PythonInstrumenter};
pub use protocol::{EnclosingFunction, PythonFileProbes, PythonFileRequest, PythonSite};
