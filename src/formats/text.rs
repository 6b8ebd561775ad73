//! Text files as people save them: with a BOM, in UTF-16, with Windows line ends.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};

use crate::domain::prelude::*;

/// The largest file that is read; far above anything written by hand.
pub const MAX_BYTES: u64 = 8 << 20;

/// `bytes` as text: in the encoding of their BOM, and else in UTF-8. True if `\u{fffd}` stands for some of them.
pub fn convert(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    (text, is_damaged)
}

/// The text that `bytes` hold, just as it was written; or why they hold none.
pub fn verbatim(bytes: &[u8]) -> Result<String, String> {
    match convert(bytes) {
        (text, true) => Err(format!("line {} is not UTF-8", line_of(&text, '\u{fffd}'))),
        (text, false) => Ok(text.into_owned()),
    }
}

/// The same for a file that people edit, with `\n` ending each line.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let text = verbatim(bytes)?;
    if text.contains('\0') {
        return Err(format!("line {} holds a zero byte, so this is not text", line_of(&text, '\0')));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The decoded text of the file at `path`, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    let refuse = |cause: &str, hint: &str| refusal!(format!("{}: {cause}", path.display()), hint);
    let failed = |error: io::Error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
        _ => Err(refuse(&error.to_string(), "check that the file and its folder can be read")),
    };
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => {}
        // Opening a pipe would wait for ever, and a device may never end.
        Ok(_) => return Err(refuse("this is not a regular file", "put a text file in its place")),
        Err(error) => return failed(error),
    }
    let mut bytes = Vec::new();
    if let Err(error) = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        return failed(error);
    }
    if bytes.len() as u64 > MAX_BYTES {
        let cause = format!("the file is larger than {} MB", MAX_BYTES >> 20);
        return Err(refuse(&cause, "shorten it, or move the bulk to another file"));
    }
    decode(&bytes).map(Some).map_err(|cause| refuse(&cause, "save it as UTF-8 text"))
}

/// The number of the first line that holds `mark`.
fn line_of(text: &str, mark: char) -> usize {
    1 + text.chars().take_while(|&c| c != mark).filter(|&c| c == '\n').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let clean = "to: zoë 🚀\nbody\n";
        for saved in [clean.to_owned(), clean.replace('\n', "\r\n"), clean.replace('\n', "\r")] {
            let marked = format!("\u{feff}{saved}");
            let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [saved.into_bytes(), marked.into_bytes(), little, big] {
                assert_eq!(decode(&bytes).as_deref(), Ok(clean), "{bytes:?}");
            }
        }
    }

    #[test]
    fn what_is_not_text_is_refused_with_its_line() {
        assert_eq!(decode(b"ok\ncaf\xe9").unwrap_err(), "line 2 is not UTF-8");
        assert_eq!(decode(b"\xff\xfea\0\n\0b").unwrap_err(), "line 2 is not UTF-8");
        assert_eq!(decode(b"\xff\xfe\x00\xd8a\0").unwrap_err(), "line 1 is not UTF-8");
        assert!(decode(b"\x7fELF\0\0").unwrap_err().contains("not text"));
    }

    #[test]
    fn only_regular_files_of_a_sane_size_are_read() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("a é.md");
        assert_eq!(read(&file), Ok(None));
        fs::write(&file, "a\r\n").unwrap();
        assert_eq!(read(&file), Ok(Some("a\n".into())));
        File::create(&file).unwrap().set_len(MAX_BYTES + 1).unwrap();
        assert!(read(&file).unwrap_err().message.ends_with("larger than 8 MB"));
        for odd in [dir.path(), Path::new("/dev/zero")] {
            assert!(read(odd).unwrap_err().message.ends_with("not a regular file"));
        }
    }
}
