//! Java.

pub const LANGUAGE: Option<&dyn crate::language::Language> = None;
