//! Terminals: the one inside each pane, and the one that the person looks at.
//!
//! Nothing outside this module names vt100 or writes an escape sequence.

pub mod emulator;
pub mod input;
mod modes;
pub mod outer;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use modes::{InputModes, MouseEncoding, MouseTracking};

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

/// With `UNDERLINED`: the line is wavy. Ratatui has no such attribute, but keeps the bit.
const CURLED: ratatui::style::Modifier = ratatui::style::Modifier::from_bits_retain(1 << 15);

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
