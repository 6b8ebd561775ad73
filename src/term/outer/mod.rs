//! The terminal that the person looks at: taking it over, painting it, and giving it back.

mod color;
mod frame;
mod pacer;
mod painter;
mod pen;
mod row;
#[cfg(test)]
mod tests;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

pub use self::color::{ColorDepth, palette, rgb_of};
pub use self::frame::Frame;
pub use self::pacer::Pacer;
pub use self::painter::Painter;
pub use self::row::is_harmful;

/// Takes the terminal over. The answers to its questions come back as `input::Reply`.
pub const ENTER: &[u8] = concat!(
    "\x1b[22;0t",  // Save the title.
    "\x1b[?1049h", // The alternate screen.
    "\x1b[?7l",    // No wrapping: a character drawn wider than we think must not scroll the screen.
    "\x1b[?2004h", // Bracketed paste.
    "\x1b[?1004h", // Focus reports.
    "\x1b[>4;2m",  // modifyOtherKeys.
    "\x1b[>5u",    // kitty keys, disambiguated and with their shifted forms.
    "\x1b]10;?\x1b\\\x1b]11;?\x1b\\",
)
.as_bytes();

/// Takes over from a server that has ended, perhaps in the middle of a sequence. `ENTER` is still in force.
pub const REJOIN: &[u8] = b"\x18\x1b]8;;\x1b\\\x1b[?2026l\x1b]10;?\x1b\\\x1b]11;?\x1b\\";

/// Undoes `ENTER` and all that a `Painter` sets, even after a frame that was cut short.
pub const LEAVE: &[u8] = concat!(
    "\x1b[?2026l\x1b]8;;\x1b\\\x1b[m",
    "\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[?1006l",
    "\x1b[<u\x1b[>4m\x1b[?1004l\x1b[?2004l\x1b[?7h",
    "\x1b[0 q\x1b[?25h\x1b[?1049l\x1b[23;0t",
)
.as_bytes();

/// Asks for `Reply::Status`, which comes once the terminal has read all that went before.
pub const PING: &[u8] = b"\x1b[5n";

pub const BELL: &[u8] = b"\x07";

/// The most characters of a title or a notification that are sent.
const MAX_LABEL: usize = 256;

/// Whether the locale that these variables name is not UTF-8.
pub fn is_ascii(variable: &dyn Fn(&str) -> Option<String>) -> bool {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(variable).find(|set| !set.is_empty());
    locale.is_some_and(|locale| !locale.to_lowercase().replace('-', "").contains("utf8"))
}

/// Offers `text` to the terminal's clipboard. No terminal says whether it took it.
pub fn clipboard(text: &str) -> Vec<u8> {
    format!("\x1b]52;c;{}\x07", STANDARD.encode(text)).into_bytes()
}

/// A desktop notification, in both of the forms that terminals know.
pub fn notification(title: &str, body: &str) -> Vec<u8> {
    // A semicolon would end a field of OSC 777, and turn an OSC 9 that starts with a number into a command.
    let [title, body] = [title, body].map(|text| label(text).replace(';', ","));
    format!("\x1b]9;{title}: {body}\x07\x1b]777;notify;{title};{body}\x07").into_bytes()
}

/// `text`, made fit to stand inside an escape sequence.
fn label(text: &str) -> String {
    text.chars().take(MAX_LABEL).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
