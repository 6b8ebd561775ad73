//! Terminals: the one inside each pane, and the one that the person looks at.
//!
//! Nothing outside this module names vt100 or writes an escape sequence.

pub mod emulator;
pub mod input;
mod modes;
pub mod outer;

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use modes::{InputModes, MouseEncoding, MouseTracking};

/// The size of a screen, in cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

/// Red, green and blue.
pub type Rgb = [u8; 3];

/// The default colours of the person's terminal, once it has told them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostColors {
    pub foreground: Option<Rgb>,
    pub background: Option<Rgb>,
}

impl HostColors {
    /// One that has not told its background is taken to be dark.
    pub fn is_light(self) -> bool {
        let [red, green, blue] = self.background.unwrap_or_default().map(u32::from);
        299 * red + 587 * green + 114 * blue >= 128_000
    }
}

/// A visible cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub col: u16,
    pub row: u16,
    /// The DECSCUSR number: 0 is the terminal's default, 1 to 6 are block, underline and bar.
    pub shape: u8,
}

/// A stretch of one row that is a hyperlink. The address holds no control character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub cols: Range<u16>,
    pub url: Arc<str>,
}
