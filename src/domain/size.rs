//! The size of a screen.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The size of a screen, in cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

impl Size {
    /// The most columns or rows a screen may have; a larger one would only exhaust memory.
    pub const MAX: u16 = 1000;

    /// The nearest size that a screen can have. Two columns are the least that hold a wide character.
    pub fn clamped(self) -> Self {
        Self { cols: self.cols.clamp(2, Self::MAX), rows: self.rows.clamp(1, Self::MAX) }
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split_once(['x', 'X'])
            .and_then(|(cols, rows)| Some(Self { cols: cols.parse().ok()?, rows: rows.parse().ok()? }))
            .filter(|size| size.clamped() == *size)
            .ok_or_else(|| format!("write COLSxROWS, such as 120x40, from 2x1 to {0}x{0}", Self::MAX))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.cols, self.rows)
    }
}
