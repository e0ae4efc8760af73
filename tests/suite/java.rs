//! The java language, end to end.
