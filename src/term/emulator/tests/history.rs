//! What reaches history, and how long it stays.

use super::{seq, terminal};
use crate::term::InputModes;
use crate::term::emulator::Line;

fn numbers(first: u32, last: u32) -> String {
    seq(first, last).replace('\r', "").trim_end().into()
}

#[test]
fn lines_that_leave_a_region_at_the_top_are_kept() {
    let terminal = terminal(80, 24, format!("\x1b[1;10r\x1b[10;1H{}\x1b[r", seq(1, 50)));
    assert_eq!(terminal.text_with_history().trim_start(), numbers(1, 50));
}

#[test]
fn the_alternate_screen_adds_nothing() {
    let terminal = terminal(80, 24, format!("main\x1b[?1049h{}\x1b[2J\x1b[3J\x1b[?1049l", seq(1, 50)));
    assert_eq!((terminal.lines(), terminal.text_with_history()), (0..24, "main".into()));
}

#[test]
fn a_line_keeps_its_number_until_the_limit_drops_it() {
    let mut terminal = terminal(80, 24, seq(0, 9));
    for round in 0..6 {
        terminal.feed(seq(round * 5000 + 10, round * 5000 + 5009).as_bytes());
        let lines = terminal.lines();
        assert!(lines.take(5000).step_by(7).all(|number| terminal.line(number).text() == number.to_string()));
    }
    assert_eq!(terminal.lines(), 19_987..30_011);
    assert_eq!(
        [terminal.line(19_986), terminal.line(30_011), terminal.line(u64::MAX)],
        [(); 3].map(|()| Line::default())
    );
    terminal.set_history_limit(2);
    assert_eq!(terminal.text_with_history(), numbers(29_985, 30_009));
}

#[test]
fn clearing_the_screen_keeps_its_text_unless_history_is_cleared_too() {
    let mut terminal = terminal(80, 24, "old\x1b[H\x1b[2Jnew");
    assert_eq!(terminal.text_with_history(), "old\nnew");
    terminal.feed(b"\x1b[3J");
    assert_eq!((terminal.lines(), terminal.text_with_history()), (1..25, "new".into()));
}

#[test]
fn a_cleared_screen_does_not_continue_a_line_in_history() {
    let terminal = terminal(4, 2, "aaaabbbbcc\x1b[H\x1b[Jnew");
    assert_eq!(terminal.text_with_history(), "aaaa\nnew");
}

#[test]
fn wrapped_rows_join_with_their_spaces_and_no_others() {
    assert_eq!(terminal(4, 2, "abc d   efg漢a 字").text_with_history(), "abc d   efg漢a 字");
}

#[test]
fn a_restart_keeps_the_text_of_both_screens_and_nothing_else() {
    let mut terminal = terminal(
        80,
        24,
        "shell\r\n\x1b[?1049;2004h\x1b[>1u\x1b[Hagent\x1b]7501;state=idle\x07\x1b[c\x1b]2;cut",
    );
    terminal.restart();
    terminal.feed(b"again");
    assert_eq!(
        (terminal.text(), terminal.text_with_history()),
        ("again".into(), "shell\nagent\nagain".into())
    );
    assert_eq!((terminal.modes(), terminal.status()), (InputModes::default(), None));
    assert_eq!(terminal.take_replies(), b"");
}
