//! The python language, end to end.
