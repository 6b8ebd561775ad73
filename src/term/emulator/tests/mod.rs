//! The rig that the emulator's tests share.

mod answers;
mod differential;
mod history;
mod properties;
mod reference;
mod resize;
mod screen;
mod snapshot;
mod speed;
mod streams;

use proptest::test_runner::{Config, RngSeed};

use super::{Line, Terminal};
use crate::domain::Size;

const HISTORY: usize = 10_000;

fn terminal(cols: u16, rows: u16, output: impl AsRef<[u8]>) -> Terminal {
    let mut terminal = Terminal::new(Size { cols, rows }, HISTORY);
    terminal.feed(output.as_ref());
    terminal
}

/// The lines `first` to `last`, as `seq` writes them to a terminal.
fn seq(first: u32, last: u32) -> String {
    (first..=last).map(|n| format!("{n}\r\n")).collect()
}

fn all_lines(terminal: &Terminal) -> Vec<Line> {
    terminal.lines().map(|number| terminal.line(number)).collect()
}

/// All that can be seen of a terminal, or that steers what it does next.
fn state(terminal: &Terminal) -> impl PartialEq + std::fmt::Debug + use<> {
    let Terminal { screen, settings, reports, .. } = terminal;
    let covered = screen
        .covered
        .as_ref()
        .map(|main| (0..main.size().rows).map(|row| main.line(row)).collect::<Vec<_>>());
    (
        terminal.lines(),
        all_lines(terminal),
        covered,
        screen.carriage.clone(),
        settings.clone(),
        reports.clone(),
    )
}

/// Seeded, so that a run is repeatable. `PROPTEST_CASES` asks for a longer one.
fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(cases);
    Config { cases, rng_seed: RngSeed::Fixed(7501), failure_persistence: None, ..Config::default() }
}
