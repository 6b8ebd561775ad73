//! The same output goes to this emulator and to alacritty's, and must leave the same screen.

use std::fs;
use std::path::Path;
use std::process::Command;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::reference::{Alacritty, Picture, shown};
use super::streams::{self, RECORDINGS, recording};
use super::{HISTORY, all_lines, seeded};
use crate::domain::Size;
use crate::term::emulator::Terminal;
use crate::term::emulator::scanner::number;

/// Whether `step`, sent now, is one of the corners where alacritty parts from xterm or from sense.
/// `screen.rs` pins those that programs are likely to meet.
fn is_disputed(terminal: &Terminal, step: &str) -> bool {
    let (Size { cols, rows }, carriage) = (terminal.size(), &terminal.screen.carriage);
    let cursor = &carriage.cursor;
    let row = terminal.row(cursor.row);
    let splits = |col: u16| row.cells.get(usize::from(col)).is_some_and(|cell| cell.symbol().is_empty());
    let has_wide = (0..rows).any(|row| terminal.row(row).cells.iter().any(|cell| cell.is_wide()));
    // alacritty does not save these with the cursor.
    let restores_modes = |screen: usize| {
        let saved = &carriage.saved[screen];
        (saved.origin_mode, saved.shifted) != (cursor.origin_mode, cursor.shifted)
    };
    let alternate = terminal.modes().alternate_screen;
    let Some((params, action)) = step.strip_prefix("\x1b[").map(|rest| rest.split_at(rest.len() - 1)) else {
        return match step {
            "\x1b8" => restores_modes(alternate.into()),
            "\t" => cursor.wrap_pending,
            "\u{301}" => cursor.col == 0 || row.text().contains(['\u{301}', '\u{fffd}']),
            // alacritty paints the column that a wide character leaves empty, and inserts it in the wrong row.
            "漢" | "😀" if cursor.col == cols - 1 && (carriage.insert_mode || !cursor.pen.is_plain()) => {
                true
            }
            // It leaves halves of wide characters behind, here and in the edits below.
            _ => carriage.insert_mode && has_wide && !step.starts_with(char::is_control),
        };
    };
    let count = number(params.as_bytes()).max(1);
    match (params, action) {
        ("?1049", "l") => alternate && restores_modes(0),
        (_, "u") => restores_modes(alternate.into()),
        // It lets the cursor out of the margins, and adds the top margin twice in origin mode.
        (_, "A" | "B" | "E" | "F" | "e") => carriage.margins != (0..rows),
        (_, "G" | "`") => cursor.origin_mode,
        (_, "I" | "Z") => cursor.wrap_pending || !carriage.tab_stops.contains(&0),
        (_, "@") => splits(cursor.col) || splits(cols.saturating_sub(count)),
        (_, "P") => splits(cursor.col) || splits(cursor.col + count) || cursor.col + count >= cols,
        (_, "X") => splits(cursor.col) || splits(cursor.col + count),
        ("", "K") => splits(cursor.col),
        ("", "J") => splits(cursor.col) || cursor.wrap_pending,
        ("1", "K") => splits(cursor.col + 1),
        ("1", "J") => splits(cursor.col + 1) || cursor.row == 1,
        (_, "b") => has_wide || !carriage.last_printed.is_some_and(|last| last.is_ascii()),
        // It takes margins that are one row high, or lie below the screen.
        (_, "r") => count >= rows,
        _ => false,
    }
}

/// The steps that are not disputed where they fall, joined.
fn undisputed(size: Size, steps: &[String]) -> Vec<u8> {
    let (mut terminal, mut stream) = (Terminal::new(size, 0), Vec::new());
    for step in steps {
        if !is_disputed(&terminal, step) {
            terminal.feed(step.as_bytes());
            stream.extend(step.bytes());
        }
    }
    stream
}

fn both(size: Size, pieces: &[&[u8]]) -> (Terminal, Alacritty) {
    let (mut ours, mut theirs) = (Terminal::new(size, HISTORY), Alacritty::new(size));
    pieces.iter().for_each(|piece| ours.feed(piece));
    // Whole, since alacritty's parser can lose a character that is cut.
    theirs.feed(&pieces.concat());
    (ours, theirs)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn random_output_leaves_the_same_screen(
        size in streams::size(), steps in vec(streams::step(), 0..100), cuts in streams::cuts(),
    ) {
        let (ours, theirs) = both(size, &streams::cut(&undisputed(size, &steps), &cuts));
        let difference = Picture::of(&ours).difference(&theirs.picture());
        prop_assert!(difference.is_none(), "{}", difference.unwrap_or_default());
    }

    #[test]
    fn random_logs_leave_the_same_history(
        size in streams::size(), steps in vec(streams::log_step(), 0..100), cuts in streams::cuts(),
    ) {
        let (ours, theirs) = both(size, &streams::cut(&undisputed(size, &steps), &cuts));
        let lines: Vec<_> = all_lines(&ours).iter().map(|line| (shown(line, size.cols), line.wrapped)).collect();
        prop_assert_eq!(lines, theirs.lines());
    }
}

/// `stream` in pieces of about `length` bytes that each end before an escape.
fn frames(stream: &[u8], length: usize) -> impl Iterator<Item = &[u8]> {
    let mut count = 0;
    stream.chunk_by(move |_, &next| {
        count = if count >= length && next == 0x1b { 0 } else { count + 1 };
        count != 0
    })
}

#[test]
fn real_programs_look_the_same_all_along() {
    for (name, size) in RECORDINGS {
        let (mut ours, mut theirs) = both(size, &[]);
        let stream = recording(name);
        for (index, frame) in frames(&stream, stream.len() / 40).enumerate() {
            frame.chunks(index % 7 + 1).for_each(|piece| ours.feed(piece));
            theirs.feed(frame);
            if let Some(difference) = Picture::of(&ours).difference(&theirs.picture()) {
                panic!("{name}, frame {index}: {difference}");
            }
        }
    }
}

/// The text and cursor that tmux shows after `stream`.
fn in_tmux(dir: &Path, size: Size, stream: &[u8]) -> (Vec<String>, (u16, u16)) {
    let socket = tempfile::tempdir_in(dir).unwrap();
    let tmux = |args: &[&str]| {
        let mut command = Command::new("tmux");
        command.current_dir(dir).env("LANG", "C.UTF-8").env_remove("TMUX").args([
            "-u",
            "-f",
            "/dev/null",
            "-S",
        ]);
        String::from_utf8(command.arg(socket.path().join("s")).args(args).output().unwrap().stdout).unwrap()
    };
    fs::write(dir.join("stream"), [stream, b"\x1b]2;parsed\x07"].concat()).unwrap();
    let (cols, rows) = (size.cols.to_string(), size.rows.to_string());
    let program = "stty raw -echo; cat stream; cat >/dev/null";
    tmux(&["start", ";", "set", "-g", "status", "off", ";", "new", "-d", "-x", &cols, "-y", &rows, program]);
    let parsed = (0..10_000).any(|_| tmux(&["display", "-p", "#{pane_title}"]).trim() == "parsed");
    let cursor = tmux(&["display", "-p", "#{cursor_x} #{cursor_y}"]);
    let capture = tmux(&["capture-pane", "-p", "-e"]);
    tmux(&["kill-server"]);
    assert!(parsed, "tmux did not show the stream");
    // The capture marks line drawing by shifts, so it takes an emulator to read.
    let mut reader = Alacritty::new(size);
    reader.feed(
        format!("\x1b)0\x1b[?7l{}", capture.strip_suffix('\n').unwrap().replace('\n', "\r\n")).as_bytes(),
    );
    let cursor: Vec<u16> = cursor.split_whitespace().map(|n| n.parse().unwrap()).collect();
    (reader.picture().text(), (cursor[0].min(size.cols - 1), cursor[1]))
}

#[test]
#[ignore = "a measurement that needs tmux"]
fn agrees_with_alacritty_at_least_as_often_as_tmux_does() {
    let mut runner = TestRunner::new(seeded(1));
    let size = Size { cols: 20, rows: 8 };
    let strategy = vec(streams::step(), 60);
    let random: Vec<Vec<String>> =
        (0..300).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect();
    let recorded = RECORDINGS.into_iter().flat_map(|(name, size)| {
        let (stream, mut so_far) = (recording(name), Vec::new());
        let starts = frames(&stream, stream.len() / 20).map(|frame| {
            so_far.extend_from_slice(frame);
            (size, so_far.clone())
        });
        starts.collect::<Vec<_>>()
    });
    let sets: [(&str, Vec<_>); 3] = [
        ("recordings", recorded.collect()),
        ("random", random.iter().map(|steps| (size, steps.concat().into_bytes())).collect()),
        ("random, undisputed", random.iter().map(|steps| (size, undisputed(size, steps))).collect()),
    ];
    let dir = tempfile::tempdir().unwrap();
    for (name, cases) in sets {
        let (mut fleet, mut tmux) = (0, 0);
        for (size, stream) in &cases {
            let (ours, theirs) = both(*size, &[stream]);
            let [ours, theirs] =
                [Picture::of(&ours), theirs.picture()].map(|picture| (picture.text(), picture.cursor));
            fleet += usize::from(ours == theirs);
            tmux += usize::from(in_tmux(dir.path(), *size, stream) == theirs);
        }
        println!("{name}: of {} screens, fleet agrees on {fleet} and tmux on {tmux}", cases.len());
        assert!(fleet >= tmux);
    }
}
