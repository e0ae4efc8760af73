//! Runs the built polymut as a user would, against the real cargo, pytest, vitest and maven.
#![allow(dead_code, unused_imports)]

mod support;

mod java;

mod python;

mod rust;

mod typescript;
