//! The rust language, end to end.
