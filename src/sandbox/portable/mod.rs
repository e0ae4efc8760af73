//! Write isolation on macOS and Windows. Neither has an overlay, and only macOS can guard a copy.

pub(super) mod backends;
pub(super) mod primitives;
