//! The stamp by which a change to a file is noticed.

/// A file's size, times and identity, which tell whether it has changed without reading it.
pub type FileStamp = [i64; 4];
