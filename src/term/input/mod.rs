//! Input: read from the person's terminal in whichever protocol it speaks, and written to each pane
//! in the one that its program asked for.

mod decoder;
mod encode;
mod key;
mod keyboard;
mod layouts;
mod mouse;
mod sequence;
#[cfg(test)]
mod tests;

use crossterm::event::MouseEvent;

pub use self::decoder::Decoder;
pub use self::encode::{encode_focus, encode_key, encode_paste, encode_words};
pub use self::key::Key;
pub use self::mouse::encode_mouse;
use super::Rgb;

const ESC: u8 = 0x1b;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

/// One thing that the person's terminal sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Key(Key),
    Paste(Vec<u8>),
    /// Columns and rows count from 0.
    Mouse(MouseEvent),
    Focus(bool),
    Reply(Reply),
}

/// The terminal's answer to a question of fleet's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Foreground(Rgb),
    Background(Rgb),
    /// The answer to a ping.
    Status,
}
