//! Reads git's patch as it streams by, and keeps only so much of it.

use std::io::{BufRead, Read};

use super::{Diff, FileDiff};
use crate::git::status::Fate;

/// The bytes of lines that are kept: of one file among many, and of them all.
const FILE_LIMIT: usize = 256 << 10;
const TOTAL_LIMIT: usize = 2 << 20;
/// The same for a file that was asked for by name.
const NAMED_LIMIT: usize = 8 << 20;
const FILES_LIMIT: usize = 10_000;
/// The most that is kept of one line. Two of the longest paths, quoted, fit.
const LINE_LIMIT: u64 = 40 << 10;

/// `named` is the file that was asked for, if one was.
pub fn read(mut patch: impl BufRead, named: Option<&str>) -> Diff {
    let (mut diff, mut bytes, mut kept, mut in_hunks) = (Diff::default(), Vec::new(), 0, false);
    while patch.by_ref().take(LINE_LIMIT).read_until(b'\n', &mut bytes).is_ok_and(|count| count > 0) {
        if bytes.pop_if(|last| *last == b'\n').is_none() && patch.skip_until(b'\n').is_ok_and(|rest| rest > 1)
        {
            bytes.extend(" … (the line goes on)".bytes());
        }
        if let Some(names) = bytes.strip_prefix(b"diff --git ") {
            in_hunks = false;
            if diff.files.len() == FILES_LIMIT {
                diff.more += 1;
            } else {
                diff.files.push(FileDiff { path: path_in(names), ..FileDiff::default() });
            }
        } else if let Some(file) = diff.files.last_mut().filter(|_| diff.more == 0) {
            in_hunks |= bytes.starts_with(b"@@");
            if !in_hunks {
                take_header(file, &bytes);
            } else if !bytes.starts_with(b"* Unmerged path") {
                kept += take_line(file, &bytes, named == Some(&file.path), kept);
            }
        }
        bytes.clear();
    }
    diff
}

fn take_header(file: &mut FileDiff, line: &[u8]) {
    let text = String::from_utf8_lossy(line);
    if let Some(mode) = text.strip_prefix("new file mode ") {
        file.fate = Fate::Added;
        file.mode = kind_of(mode).filter(|_| mode != "100644").unwrap_or_default().to_owned();
    } else if let Some(mode) = text.strip_prefix("new mode ") {
        file.mode = format!("now {}", kind_of(mode).unwrap_or(mode));
    } else if text.starts_with("deleted file") {
        file.fate = Fate::Deleted;
    } else if let Some(name) = line.strip_prefix(b"rename from ") {
        file.fate = Fate::Renamed;
        file.from = Some(unquoted(name));
    } else if let Some(name) = line.strip_prefix(b"rename to ") {
        file.path = unquoted(name);
    }
}

fn kind_of(mode: &str) -> Option<&'static str> {
    let kinds = [
        ("100644", "not executable"),
        ("100755", "executable"),
        ("120000", "a link"),
        ("160000", "a submodule"),
    ];
    kinds.into_iter().find(|(known, _)| *known == mode).map(|(_, kind)| kind)
}

/// Counts a line, and keeps it if there is room. Returns the bytes that it took.
fn take_line(file: &mut FileDiff, line: &[u8], is_named: bool, kept: usize) -> usize {
    file.added += usize::from(line.starts_with(b"+"));
    file.removed += usize::from(line.starts_with(b"-"));
    if !file.cut && line.contains(&0) {
        file.binary = true;
    }
    file.cut |= match is_named {
        true => kept > NAMED_LIMIT,
        false => file.binary || file.hunks.len() > FILE_LIMIT || kept > TOTAL_LIMIT,
    };
    if file.binary && !is_named {
        file.hunks.clear();
    }
    if file.cut {
        return 0;
    }
    file.hunks.extend([&String::from_utf8_lossy(line), "\n"]);
    line.len() + 1
}

/// The path in `a/PATH b/PATH`. The two differ only in a rename, whose own header follows.
fn path_in(names: &[u8]) -> String {
    unquoted(&names[..names.len() / 2]).chars().skip(2).collect()
}

/// A name that git may have quoted as C would.
fn unquoted(name: &[u8]) -> String {
    let Some(inner) = name.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")) else {
        return String::from_utf8_lossy(name).into_owned();
    };
    let (mut plain, mut bytes) = (Vec::new(), inner.iter().copied());
    while let Some(byte) = bytes.next() {
        plain.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            None => byte,
            Some(first @ b'0'..=b'3') => {
                bytes.by_ref().take(2).fold(first & 7, |sum, digit| sum << 3 | digit & 7)
            }
            Some(letter) => {
                b"abtnvfr".iter().position(|known| *known == letter).map_or(letter, |at| 7 + at as u8)
            }
        });
    }
    String::from_utf8_lossy(&plain).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_whatever_they_hold() {
        assert_eq!(path_in(b"a/x b/y b/x b/y"), "x b/y");
        assert_eq!(path_in(br#""a/\303\251\t\"\\\033" "b/\303\251\t\"\\\033""#), "é\t\"\\\x1b");
    }

    #[test]
    fn a_large_file_is_counted_whole_and_cut_unless_it_is_named() {
        let patch =
            format!("diff --git a/x b/x\n+++ b/x\n@@ -0,0 +1,99999 @@\n{}", "+++ line\n".repeat(99_999));
        let [among, named] = [None, Some("x")].map(|named| read(patch.as_bytes(), named).files.remove(0));
        assert_eq!((among.added, among.cut, named.added, named.cut), (99_999, true, 99_999, false));
        assert!(among.hunks.len() < FILE_LIMIT + 20 && named.hunks.lines().count() == 100_000);
    }
}
