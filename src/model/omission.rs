//! The reasons why code is not judged.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a file, or a part of one, has no verdicts. Each text completes "It is not judged, since …".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Omission {
    /// The code is a test, or only sets tests up. It is not listed as unjudged.
    TestCode,
    /// The code is not part of the product: an example, a benchmark, a build script or a tool's configuration.
    NotProduct(String),
    /// A marker in another file tells polymut to skip the code.
    Marked(String),
    /// The code is for another operating system or processor.
    OtherPlatform(String),
    /// The code is part of the product, but this build leaves it out, as with a feature that is off.
    /// No gate can pass on it.
    NotBuilt(String),
}

impl fmt::Display for Omission {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::TestCode => "it is a test, or only sets tests up",
            Self::NotProduct(reason) | Self::Marked(reason) | Self::OtherPlatform(reason) | Self::NotBuilt(reason) => {
                reason
            }
        })
    }
}
