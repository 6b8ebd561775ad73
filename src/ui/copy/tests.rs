use super::*;
use crate::domain::Size;
use crate::ui::Prefs;

fn terminal(output: &str) -> Terminal {
    let mut terminal = Terminal::new(Size { cols: 20, rows: 4 }, 100);
    terminal.feed(output.replace('\n', "\r\n").as_bytes());
    terminal
}

fn press(mode: &mut CopyMode, terminal: &Terminal, keys: &str) -> KeyOutcome {
    let keymap = Prefs::default().keys;
    let outcomes = keys.split(' ').map(|key| mode.key(key.parse().unwrap(), &keymap, terminal));
    outcomes.reduce(|_, last| last).unwrap()
}

#[track_caller]
fn check(output: &str, keys: &str, copied: &str) {
    let terminal = terminal(output);
    assert_eq!(press(&mut CopyMode::new(&terminal, 0, 4), &terminal, keys), KeyOutcome::Copy(copied.into()));
}

#[test]
fn words_are_as_in_vi() {
    check("one two.three four", "0 w v e y", "two");
    check("one two.three four", "0 w v E y", "two.three");
    check("one two.three four", "0 3 w v $ y", "three four");
    check("one two.three four", "b b v o 2 l y", "thr");
    check("a\n\n  b c", "g w D", "b c");
}

#[test]
fn wrapped_rows_are_joined_and_others_are_not() {
    let long = "0123456789abcdefghij0123456789";
    check(&format!("{long}\nnext"), "g V y", long);
    check(&format!("{long}\nnext"), "g v j j $ y", &format!("{long}\nnext"));
    check(&format!("x {long} y"), "g w v e y", long);
}

#[test]
fn wide_characters_are_taken_whole() {
    check("a世界b", "0 l v l y", "世界");
    check("世界\nabcd", "0 l v k y", "世界\nab");
}

#[test]
fn a_rectangle_takes_the_same_columns_of_each_row() {
    check("abcd\ne\nijkl", "g l C-v j j l y", "bc\n\njk");
}

#[test]
fn jumps_and_brackets() {
    check("f(a, (b), c) d", "0 f ( v % y", "(a, (b), c)");
    check("a,b,c,d", "0 v t , ; y", "a,b,c");
    check("one\ntwo\n\nthree", "g v } y", "one\ntwo\n");
}

#[test]
fn search_finds_text_or_a_pattern_even_across_a_wrap() {
    let output = "Error one\nf(1)\n0123456789abcdefgNEEDLE\nerror two\n1\n2\n3\n4";
    check(output, "? e r r Enter D", "error two");
    check(output, "? e r r Enter n D", "Error one");
    check(output, "? E r r Enter D", "Error one");
    check(output, "/ f ( 1 ) Enter D", "f(1)");
    check(output, "? n e + d l e Enter D", "NEEDLE");
    check(output, "g * D", "Error one");
    let terminal = terminal(output);
    let mode = &mut CopyMode::new(&terminal, 0, 4);
    let start = (mode.top, mode.cursor);
    assert_eq!(press(mode, &terminal, "? z ( Enter"), KeyOutcome::Missed("z(".into()));
    press(mode, &terminal, "? o n e Escape");
    assert_eq!((mode.top, mode.cursor), start);
}

#[test]
fn the_view_stays_put_while_output_streams_and_outlasts_its_lines() {
    let mut terminal = terminal("a\nb\nc\nd\ne\nf");
    let mode = &mut CopyMode::new(&terminal, 0, 4);
    press(mode, &terminal, "g v");
    terminal.feed("more\r\n".repeat(50).as_bytes());
    mode.fit(&terminal, 4);
    assert_eq!(terminal.line(mode.top).text(), "a");
    terminal.feed("more\r\n".repeat(2000).as_bytes());
    mode.fit(&terminal, 4);
    assert_eq!(press(mode, &terminal, "$ y"), KeyOutcome::Copy("more".into()));
}
