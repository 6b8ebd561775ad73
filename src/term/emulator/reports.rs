//! What a program tells its terminal in OSC strings: title, folder, links, clipboard and notifications.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::{Deserialize, Serialize};

use super::status::Statuses;

/// The most characters kept of a title, a notification or a field of a status.
const MAX_TEXT: usize = 1024;
/// The longest address of a link or a folder, in bytes.
const MAX_URL: usize = 4096;
/// How many titles a program may put aside, as in xterm.
const MAX_SAVED_TITLES: usize = 10;

/// What the program has said about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reports {
    pub title: String,
    saved_titles: Vec<String>,
    /// Kept as the platform's own string, since a path need not be UTF-8.
    pub cwd: Option<OsString>,
    pub statuses: Statuses,
}

impl Reports {
    pub fn save_title(&mut self) {
        self.saved_titles.drain(..self.saved_titles.len().saturating_sub(MAX_SAVED_TITLES - 1));
        self.saved_titles.push(self.title.clone());
    }

    pub fn restore_title(&mut self) {
        if let Some(title) = self.saved_titles.pop() {
            self.title = title;
        }
    }
}

/// `text` without control characters, cut to a length that is safe to keep and show.
pub fn printable(text: &str) -> String {
    text.chars().filter(|character| !character.is_control()).take(MAX_TEXT).collect()
}

/// Decodes base64 that may lack its padding or, as from `base64` itself, be broken into lines.
pub fn decode_base64(text: &str) -> Option<String> {
    let digits: Vec<u8> = text.bytes().filter(|byte| *byte != b'=' && !byte.is_ascii_whitespace()).collect();
    Some(String::from_utf8_lossy(&STANDARD_NO_PAD.decode(digits).ok()?).into_owned())
}

/// The folder in the `file://host/path` of OSC 7.
pub fn folder(url: &str) -> Option<PathBuf> {
    let address = url.strip_prefix("file://").filter(|_| url.len() <= MAX_URL)?;
    let mut rest = &address.as_bytes()[address.find('/')?..];
    let mut path = Vec::new();
    while let [first, tail @ ..] = rest {
        let digit = |index: usize| char::from(*tail.get(index)?).to_digit(16);
        let (byte, used) = match (first, digit(0), digit(1)) {
            (b'%', Some(high), Some(low)) => ((high * 16 + low) as u8, 2),
            _ => (*first, 0),
        };
        path.push(byte);
        rest = &tail[used..];
    }
    let has_controls = String::from_utf8_lossy(&path).contains(char::is_control);
    (!has_controls).then(|| OsString::from_vec(path).into())
}

/// The address in the `params;address` of OSC 8, or `None` where a link ends.
pub fn link(body: &str) -> Option<Arc<str>> {
    let (_, url) = body.split_once(';')?;
    (!url.is_empty() && url.len() <= MAX_URL && !url.contains(char::is_control)).then(|| url.into())
}

/// The text that OSC 52 copies. A request to read the clipboard is not base64, and so is ignored.
pub fn clipboard(body: &str) -> Option<String> {
    decode_base64(body.split_once(';')?.1).filter(|text| !text.is_empty())
}

/// The text of an OSC 9 or OSC 777 notification.
pub fn notification(code: u16, body: &str) -> Option<String> {
    let text = if code == 9 {
        // OSC 9 with a number first is one of ConEmu's commands, such as progress.
        let command = body.split(';').next().and_then(|first| first.parse::<u8>().ok());
        command.is_none_or(|command| command > 12).then(|| printable(body))?
    } else {
        let parts = body.strip_prefix("notify;")?.splitn(2, ';').filter(|part| !part.is_empty());
        printable(&parts.collect::<Vec<_>>().join(": "))
    };
    (!text.is_empty()).then_some(text)
}
