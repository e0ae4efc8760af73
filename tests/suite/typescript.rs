//! The typescript language, end to end.
