//! Snapshots on disk.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::streams::{RECORDINGS, recording};
use super::{HISTORY, seq, state, terminal};
use crate::term::emulator::{Snapshot, Terminal};

fn load(dir: &Path) -> Terminal {
    Terminal::restore(Snapshot::load(dir).unwrap(), HISTORY)
}

/// Each block's file, with its inode.
fn blocks(dir: &Path) -> BTreeMap<PathBuf, u64> {
    let entries =
        fs::read_dir(dir).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != "screen.json");
    entries.map(|entry| (entry.path(), entry.metadata().unwrap().ino())).collect()
}

fn log(lines: std::ops::Range<u32>) -> String {
    lines.map(|n| format!("line {n} of a log\r\n")).collect()
}

#[test]
fn real_programs_carry_on_from_a_snapshot_taken_at_any_byte() {
    let dir = tempfile::tempdir().unwrap();
    for (name, size) in RECORDINGS {
        let (mut steady, mut restored) =
            (terminal(size.cols, size.rows, ""), terminal(size.cols, size.rows, ""));
        for piece in recording(name).chunks(997) {
            steady.feed(piece);
            restored.feed(piece);
            restored.snapshot().save(dir.path()).unwrap();
            restored = load(dir.path());
            assert_eq!(state(&steady), state(&restored), "{name}");
            assert_eq!(restored.take_replies(), b"");
        }
    }
}

#[test]
fn a_long_unfinished_string_is_not_saved_and_its_end_is_not_shown() {
    for (start, end) in [("]52;c;", "0;title\x07"), ("P", "$qm\x1b\\")] {
        let dir = tempfile::tempdir().unwrap();
        let before = terminal(80, 24, format!("one \x1b{start}{}", "A".repeat(1 << 20)));
        before.snapshot().save(dir.path()).unwrap();
        assert!(fs::metadata(dir.path().join("screen.json")).unwrap().len() < 10_000);
        let mut after = load(dir.path());
        after.feed(format!("{end}two").as_bytes());
        assert_eq!(after.take_replies(), b"");
        assert_eq!((after.text().as_str(), after.title()), ("one two", ""));
    }
}

#[test]
fn a_save_writes_only_new_blocks_and_removes_dropped_ones() {
    let dir = tempfile::tempdir().unwrap();
    let mut terminal = terminal(80, 24, log(0..10_000));
    terminal.snapshot().save(dir.path()).unwrap();
    let old = blocks(dir.path());
    terminal.feed(log(10_000..14_000).as_bytes());
    terminal.snapshot().save(dir.path()).unwrap();
    let new = blocks(dir.path());
    let kept: Vec<_> = old.iter().filter(|(path, _)| new.contains_key(*path)).collect();
    assert!((1..old.len()).contains(&kept.len()));
    assert!(kept.iter().all(|(path, inode)| new[*path] == **inode));
    assert_eq!(state(&load(dir.path())), state(&terminal));
}

#[test]
fn a_torn_save_leaves_the_one_before_and_the_index_stays_small() {
    let (dir, mut terminal) = (tempfile::tempdir().unwrap(), terminal(80, 24, ""));
    let path = dir.path().join("screen.json");
    for count in 0..300 {
        terminal.feed(format!("\r{count}").as_bytes());
        terminal.snapshot().save(dir.path()).unwrap();
    }
    let saved = fs::read(&path).unwrap();
    assert!(saved.len() < 200_000);
    fs::write(&path, &saved[..saved.len() - 100]).unwrap();
    assert_eq!(load(dir.path()).text(), "298");
    terminal.snapshot().save(dir.path()).unwrap();
    assert_eq!(load(dir.path()).text(), "299");
}

#[test]
fn a_damaged_block_loses_only_itself() {
    let dir = tempfile::tempdir().unwrap();
    let terminal = terminal(80, 24, log(0..11_000));
    terminal.snapshot().save(dir.path()).unwrap();
    let whole = terminal.text_with_history();
    let mut lost = 0;
    for path in blocks(dir.path()).keys() {
        let intact = fs::read(path).unwrap();
        fs::write(path, &intact[1..]).unwrap();
        let text = load(dir.path()).text_with_history();
        let same_start = text.lines().zip(whole.lines()).take_while(|(a, b)| a == b).count();
        assert!(whole.ends_with(&text.lines().skip(same_start).collect::<Vec<_>>().join("\n")));
        lost += whole.lines().count() - text.lines().count();
        fs::write(path, intact).unwrap();
    }
    // Each row is in one block, so between them the losses cover the history once.
    assert_eq!(lost, HISTORY - terminal.screen.history.rows().tail_outline.rows as usize);
}

#[test]
fn an_unreadable_snapshot_is_an_error_that_names_its_file() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(Snapshot::load(dir.path()).unwrap_err().kind(), ErrorKind::NotFound);
    for (text, cause) in
        [("{\"version\":1,", "screen.json: damaged"), ("{\"version\":99}", "screen.json: written by a newer")]
    {
        fs::write(dir.path().join("screen.json"), text).unwrap();
        assert!(Snapshot::load(dir.path()).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn wrong_numbers_in_a_snapshot_do_no_harm() {
    let dir = tempfile::tempdir().unwrap();
    let mut saved = terminal(20, 4, log(0..3000) + "\x1b[?1049h");
    saved.screen.carriage.tab_stops.truncate(3);
    saved.snapshot().save(dir.path()).unwrap();
    let path = dir.path().join("screen.json");
    let text = fs::read_to_string(&path).unwrap();
    for number in regex::Regex::new(r"[:,\[]([0-9]+)[,\]}]").unwrap().captures_iter(&text) {
        let range = number.get(1).unwrap().range();
        for wrong in ["0", "250", "18446744073709551615"] {
            fs::write(&path, [&text[..range.start], wrong, &text[range.end..]].concat()).unwrap();
            let Ok(snapshot) = Snapshot::load(dir.path()) else { continue };
            let mut terminal = Terminal::restore(snapshot, HISTORY);
            terminal.feed(format!("\t\x1b[?1049l{}end", seq(1, 5)).as_bytes());
            terminal.line(terminal.lines().start);
            terminal.resize(crate::domain::Size { cols: 30, rows: 9 });
            assert!(terminal.text().ends_with("end"));
        }
    }
}

/// An upgrade must be able to read what the release before it wrote.
#[test]
fn a_snapshot_in_the_first_format_still_loads() {
    let mut terminal =
        load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/streams/snapshot-v1"));
    let mut expected = super::terminal(120, 40, FIRST_FORMAT_LOG.repeat(1000));
    expected.feed(&recording("claude-permission"));
    expected.feed(b"\x1b[3");
    [&mut terminal, &mut expected].into_iter().for_each(|terminal| terminal.feed(b"1mred"));
    assert_eq!(state(&terminal), state(&expected));
}

const FIRST_FORMAT_LOG: &str =
    "\x1b[1;38;2;1;2;3m漢 \x1b[0;44m\x1b]8;;https://a.example\x07link\x1b]8;;\x07\x1b[m\r\n";
