//! Where text and the cursor go when a pane changes size.

use super::{HISTORY, seq, terminal};
use crate::domain::Size;
use crate::term::emulator::Terminal;

fn resized(mut terminal: Terminal, cols: u16, rows: u16, then: &str) -> Terminal {
    terminal.resize(Size { cols, rows });
    terminal.feed(then.as_bytes());
    terminal
}

#[test]
fn typing_goes_on_where_it_left_off() {
    assert_eq!(resized(terminal(10, 4, "$ "), 5, 4, "x").text(), "$ x");
    assert_eq!(resized(terminal(10, 4, "abcde"), 5, 4, "x").text(), "abcde\nx");
    assert_eq!(resized(terminal(5, 4, "abcde"), 10, 4, "x").text(), "abcdex");
    assert_eq!(resized(terminal(10, 4, "abc漢defg\x1b[7G"), 4, 4, "X").text(), "abc\n漢dX\nfg");
}

#[test]
fn a_full_screen_gives_rows_to_history_and_takes_them_back() {
    let short = resized(terminal(10, 4, seq(1, 9) + "$"), 10, 2, "");
    assert_eq!(short.text(), "9\n$");
    let tall = resized(short, 10, 5, "x");
    assert_eq!(tall.text(), "6\n7\n8\n9\n$x");
}

#[test]
fn a_saved_cursor_follows_its_row() {
    assert_eq!(resized(terminal(10, 4, "a\r\nb\r\nc\x1b7\r\nd"), 10, 2, "\x1b8!").text(), "c!\nd");
}

#[test]
fn a_background_painted_to_the_edge_adds_no_rows() {
    assert_eq!(resized(terminal(20, 4, "\x1b[44mbar\x1b[K\x1b[m\r\n$"), 5, 4, "").text(), "bar\n$");
}

#[test]
fn a_cleared_screen_stays_clear() {
    assert_eq!(resized(terminal(10, 4, seq(1, 9) + "\x1b[H\x1b[2J$"), 20, 8, "").text(), "$");
}

#[test]
fn the_main_screen_reflows_under_a_full_screen_program() {
    let covered = resized(terminal(10, 4, "abcdefgh\x1b[?1049h\x1b[H0123456789"), 5, 4, "");
    assert_eq!(covered.text(), "01234");
    assert_eq!(resized(covered, 5, 4, "\x1b[?1049l!").text(), "abcde\nfgh!");
}

#[test]
fn a_full_history_survives_narrowing_and_then_shrinks_back_to_its_limit() {
    let log: String =
        (0..12_000).map(|n| format!("{n} {}\r\n", "word ".repeat(if n < 9000 { 1 } else { 9 }))).collect();
    let wide = terminal(60, 10, log);
    let text = wide.text_with_history();
    let narrow = resized(wide, 20, 10, "");
    assert_eq!(narrow.text_with_history(), text);
    let wide = resized(narrow, 60, 10, "");
    assert_eq!(wide.text_with_history(), text);
    assert_eq!(resized(wide, 20, 10, &seq(1, 7000)).lines().count(), HISTORY + 10);
}

#[test]
fn impossible_sizes_are_clamped() {
    assert_eq!(resized(terminal(0, 0, "漢"), u16::MAX, 0, "x").size(), Size { cols: Size::MAX, rows: 1 });
}
