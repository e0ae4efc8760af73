//! The fast engine for Rust.

use std::sync::Arc;

use anyhow::Result;

use super::harness::Cargo;
use crate::language::{Bench, Build, Switcher};
use crate::model::{Mutant, Trace};

impl Switcher for Cargo {
    fn prepare(&self, _bench: &mut Bench, _mutants: &Arc<[Mutant]>) -> Result<(Trace, Box<dyn Build>)> {
        anyhow::bail!("mutants of Rust cannot be switched yet")
    }
}
