//! Measures the emulator alone. `docs/dev/terminal.md` has the command and the figures.

use std::fs;
use std::hint::black_box;
use std::time::{Duration, Instant};

use super::streams::recording;
use super::{seq, terminal};
use crate::domain::Size;
use crate::term::emulator::Terminal;

const READ_SIZE: usize = 4096;

/// Lines of about 100 columns in four colours, with numbers that do not compress.
fn coloured_log(lines: u64) -> String {
    const WORDS: [&str; 8] =
        ["request", "cache", "worker", "retry", "compiled", "session", "index", "flushed"];
    let line = |n: u64| {
        let noise =
            (n + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let words: Vec<_> = (0..8).map(|index| WORDS[(noise >> (3 * index + 8)) as usize % 8]).collect();
        let (level, id, words) = (31 + noise % 6, noise >> 32, words.join(" "));
        format!(
            "\x1b[2m{n:08}\x1b[0m \x1b[1;{level}mINFO\x1b[0m \x1b[38;5;110mapp::module\x1b[0m {words} id={id:08x}\r\n"
        )
    };
    (0..lines).map(line).collect()
}

fn drain(terminal: &mut Terminal, output: &[u8]) {
    for read in output.chunks(READ_SIZE) {
        terminal.feed(read);
        black_box((terminal.take_damage(), terminal.take_events(), terminal.take_replies()));
    }
}

/// Prints the quickest of five runs.
fn time(name: &str, mut run: impl FnMut()) {
    let times = (0..5).map(|_| {
        let start = Instant::now();
        run();
        start.elapsed()
    });
    println!("{name}: {:.2?}", times.min().unwrap_or(Duration::ZERO));
}

fn resident_kilobytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()
}

#[test]
#[ignore = "a measurement, for a release build"]
fn measure() {
    let log = coloured_log(10_050).into_bytes();
    let before = resident_kilobytes();
    let mut panes: Vec<_> = (0..32).map(|_| terminal(200, 50, "")).collect();
    panes.iter_mut().for_each(|pane| drain(pane, &log));
    assert!(panes.iter().all(|pane| pane.lines().count() == 10_050));
    if let Some((before, after)) = before.zip(resident_kilobytes()) {
        println!("32 panes of 10,000 lines: {:.1} MB", (after - before) as f64 * 1.024 / 1000.0);
    }

    let pane = &mut panes[0];
    time("snapshot", || drop(black_box(pane.snapshot())));
    time("read the screen", || (0..50).for_each(|row| drop(black_box(pane.row(row)))));
    time("read all history", || drop(black_box(pane.text_with_history())));
    time("narrow to 60 columns and widen again", || {
        [60, 200].into_iter().for_each(|cols| pane.resize(Size { cols, rows: 50 }))
    });

    let to_50_mb = |bytes: &[u8]| bytes.repeat(50_000_000_usize.div_ceil(bytes.len()));
    let outputs = [
        ("50 MB of coloured log", to_50_mb(&log)),
        ("seq 2000000", seq(1, 2_000_000).into_bytes()),
        ("50 MB of CJK lines", to_50_mb(format!("{}\r\n", "漢字と仮名、".repeat(10)).as_bytes())),
        (
            "50 MB of log lines that overwrite a progress bar",
            to_50_mb(coloured_log(10_050).replace('\n', "\n[==>  ]\r").as_bytes()),
        ),
        ("50 MB of vim", to_50_mb(&recording("vim"))),
    ];
    for (name, output) in outputs {
        time(name, || drain(&mut terminal(200, 50, ""), &output));
    }
}
