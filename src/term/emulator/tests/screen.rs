//! What output does to the screen, where the comparison with alacritty does not already show it.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};

use super::{seq, terminal};
use crate::term::emulator::{Damage, Terminal};
use crate::term::{Cursor, Link};

#[track_caller]
fn check(output: impl AsRef<[u8]>, expected: &str) {
    assert_eq!(terminal(10, 4, output).text(), expected);
}

fn damaged(terminal: &mut Terminal, output: &str) -> Vec<u16> {
    terminal.take_damage();
    terminal.feed(output.as_bytes());
    let damage = terminal.take_damage();
    (0..terminal.size().rows).filter(|&row| damage.contains(row)).collect()
}

#[test]
fn the_cursor_stops_at_margins() {
    check("\x1b[2;3r\x1b[2H\x1b[9Aa\x1b[9Bb", "\na\n b");
    check("\x1b[2;3r\x1b[?6h\x1b[3Ga\x1b[9;1Hb", "\n  a\nb");
    check("\x1b[2;3r\x1b[?6h\x1b7\x1b[?6l\x1b8\x1b[Ha", "\na");
}

#[test]
fn a_full_row_keeps_its_last_column() {
    check("0123456789\x1b[Kx", "0123456789\nx");
    check("0123456789\x1b[J\tx", "0123456789\nx");
}

#[test]
fn erasing_and_deleting_stay_within_what_was_named() {
    check("a\r\nbc\x08\x08\x1b[1J", "\n c");
    check("0123456789\x1b[8G\x1b[9P", "0123456");
}

#[test]
fn an_edit_through_a_wide_character_removes_all_of_it() {
    check("漢字\x1b[2Gx", " x字");
    check("漢字\x1b[2G\x1b[P", " 字");
    check("漢字\x1b[2G\x1b[@", "   字");
    check("漢字\x1b[3G\x1b[1K.", "  .");
    check("01234567漢\r\x1b[4hx", "x01234567");
}

#[test]
fn an_emoji_selector_widens_its_character_even_in_the_last_cell() {
    assert_eq!(terminal(10, 4, "a➡\u{fe0f}b").cursor_position(), (4, 0));
    check("\x1b[4;10H⚠\u{fe0f}\x1b[3;10Hx", "\n\n         x\n⚠\u{fe0f}");
    check("\x1b[?7l\x1b[10G⚠\u{fe0f}", "         ⚠");
}

#[test]
fn broken_utf8_shows_as_replacement_characters() {
    check(b"a\xffb\xe2\x82c\xf0\x9f\rx", "x\u{fffd}b\u{fffd}c\u{fffd}");
}

#[test]
fn unknown_cancelled_and_overlong_sequences_show_nothing() {
    check("a\x1b_Gi=1;AAAA\x1b\\b\x1b[1;2;3yc\x1b[3\x18d\x1bP1;2q#0\x1b\\e", "abcde");
    check(format!("a\x1b[{}Cb", "1;".repeat(500)), "ab");
    assert_eq!(terminal(10, 4, format!("\x1b]2;{}\x07", "x".repeat(5 << 20))).title(), "");
}

#[test]
fn a_huge_repeat_is_capped() {
    assert_eq!(terminal(80, 24, "x\x1b[65535b").text_with_history(), "x".repeat(1001));
}

#[test]
fn resets_undo_modes() {
    check("ab\x1b(0\x1b[4h\x1b[!p\rq", "qb");
    let reset = terminal(10, 4, "kept\x1b[?1049;1000h\x1b[>1u\x1b[?25l\x1bcnew");
    assert_eq!((reset.text(), reset.text_with_history()), ("new".into(), "kept\nnew".into()));
    assert_eq!(
        (reset.modes(), reset.cursor()),
        (Default::default(), Some(Cursor { col: 3, row: 0, shape: 0 }))
    );
}

#[test]
fn every_way_into_the_alternate_screen_keeps_the_main_one() {
    for mode in [47, 1047, 1049] {
        check(format!("main\x1b[?{mode}h\rother"), "other");
        check(format!("main\x1b[?{mode}h\rother\x1b[?{mode}l"), "main");
    }
}

#[test]
fn strikethrough_and_links_survive_edits_and_scrolling() {
    let output = "xx\x1b[9;5m\x1b]8;;https://a.example\x1b\\ab漢\x1b]8;;\x1b\\\x1b[m.\r\x1b[P\r\n\n\n";
    let line = terminal(10, 2, output).line(0);
    assert_eq!(line.text(), "xab漢.");
    assert_eq!(line.links, [Link { cols: 1..5, url: "https://a.example".into() }]);
    assert_eq!(
        line.cells[1].style(),
        Style::new().add_modifier(Modifier::CROSSED_OUT | Modifier::SLOW_BLINK)
    );
}

#[test]
fn colours_on_screen_outlast_thousands_that_are_overwritten() {
    let flicker: String =
        (0..5000).map(|n| format!("\x1b[2H\x1b[38;2;{};{};0mx", n / 256, n % 256)).collect();
    let terminal = terminal(10, 2, format!("\x1b[?1049h\x1b[31ma{flicker}"));
    assert_eq!(terminal.row(0).cells[0].style().fg, Some(Color::Indexed(1)));
    assert_eq!(terminal.row(1).cells[0].style().fg, Some(Color::Rgb(19, 135, 0)));
}

#[test]
fn only_the_rows_that_change_are_damaged() {
    let mut terminal = terminal(20, 100, seq(1, 200) + "$ ");
    assert_eq!(terminal.take_damage(), Damage::all());
    assert_eq!(damaged(&mut terminal, "x"), [99]);
    assert_eq!(damaged(&mut terminal, "\x08\x1b[K"), [99]);
    assert_eq!(damaged(&mut terminal, "\x1b7\x1b[3H\x1b[1mclock\x1b8"), [2]);
    assert_eq!(damaged(&mut terminal, "\x1b[6n\x1b]2;title\x07\x1b[?2004h"), [0; 0]);
    assert_eq!(damaged(&mut terminal, "\x1b[63;66r\x1b[66H\n"), [62, 63, 64, 65]);
}

#[test]
fn drawing_blanks_the_rest_and_never_spills_half_a_character() {
    let line = terminal(10, 1, "漢\x1b[31ma字").row(0);
    let drawn = |first_col, width| {
        let mut buf = Buffer::with_lines(["########"]);
        line.draw(first_col, Rect::new(1, 0, width, 3), &mut buf);
        buf
    };
    let text = |buf: Buffer| buf.content.iter().map(|cell| cell.symbol()).collect::<String>();
    assert_eq!(text(drawn(0, 6)), "#漢 a字  #");
    assert_eq!(text(drawn(1, 3)), "# a ####");
    assert_eq!(text(drawn(20, 50)), "#       ");
    assert_eq!(drawn(0, 6)[(3, 0)].fg, Color::Indexed(1));
}
