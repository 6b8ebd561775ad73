//! What is painted, as alacritty's emulator shows it.

use alacritty_terminal::event::VoidListener;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::{Cell as Shown, Flags};
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::{self, Processor};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::buffer::{Cell, CellWidth};
use ratatui::style::{Color, Modifier, Style};

use super::*;
use crate::domain::Size;
use crate::term::{Cursor, Link, MouseTracking};

const COLS: u16 = 24;
const ROWS: u16 = 3;
const ATTRIBUTES: [(Modifier, Flags); 7] = [
    (Modifier::BOLD, Flags::BOLD),
    (Modifier::DIM, Flags::DIM),
    (Modifier::ITALIC, Flags::ITALIC),
    (Modifier::UNDERLINED, Flags::UNDERLINE),
    (Modifier::REVERSED, Flags::INVERSE),
    (Modifier::HIDDEN, Flags::HIDDEN),
    (Modifier::CROSSED_OUT, Flags::STRIKEOUT),
];

struct Rig {
    frame: Frame,
    painter: Painter,
    term: Term<VoidListener>,
    parser: Processor,
}

impl Rig {
    fn new(cols: u16, rows: u16) -> Self {
        let config = Config { kitty_keyboard: true, ..Config::default() };
        let mut rig = Self {
            frame: Frame::new(Size { cols, rows }),
            painter: Painter::new(ColorDepth::True),
            term: Term::new(config, &TermSize::new(cols.into(), rows.into()), VoidListener),
            parser: Processor::new(),
        };
        rig.parser.advance(&mut rig.term, ENTER);
        rig.paint();
        rig
    }

    fn write(&mut self, col: u16, row: u16, text: &str, style: Style) {
        self.frame.buffer.set_string(col, row, text, Style::reset().patch(style));
        self.frame.touch(row, 0..self.frame.buffer.area.width);
    }

    fn paint(&mut self) -> String {
        let mut out = Vec::new();
        self.painter.paint(&mut self.frame, &mut out);
        self.parser.advance(&mut self.term, &out);
        String::from_utf8(out).unwrap()
    }

    fn shown(&self, col: u16, row: u16) -> &Shown {
        &self.term.grid()[Line(row.into())][Column(col.into())]
    }

    /// Checks every cell but those of a character that alacritty gives another width.
    fn assert_row_is_shown(&self, row: u16) {
        let mut col = 0;
        while col < COLS {
            let (cell, shown) = (&self.frame.buffer[(col, row)], self.shown(col, row));
            let mut width = cell.symbol().cell_width();
            let mut symbol = cell.symbol();
            if width == 2 && self.frame.buffer.cell((col + 1, row)).is_none_or(|next| next.symbol() != " ") {
                (symbol, width) = (if symbol.chars().count() == 1 { " " } else { symbol }, 1);
            }
            if symbol.chars().count() == 1 {
                assert_eq!(shown.c.to_string(), symbol, "at {col},{row}");
                assert_same_style(cell, shown);
                let link = self.frame.links(row.into()).iter().find(|link| link.cols.contains(&col));
                assert_eq!(
                    shown.hyperlink().map(|link| link.uri().into()),
                    link.map(|link| link.url.clone())
                );
            }
            col += width;
        }
    }
}

fn assert_same_style(cell: &Cell, shown: &Shown) {
    let color = |shown| match shown {
        ansi::Color::Spec(rgb) => Color::Rgb(rgb.r, rgb.g, rgb.b),
        ansi::Color::Indexed(index) => Color::Indexed(index),
        ansi::Color::Named(named) => u8::try_from(named as usize).map_or(Color::Reset, Color::Indexed),
    };
    let held = ATTRIBUTES.iter().filter(|(_, flag)| shown.flags.contains(*flag));
    let attributes: Modifier = held.map(|(attribute, _)| *attribute).collect();
    assert_eq!(color(shown.bg), cell.bg);
    if shown.c != ' ' || (attributes | cell.modifier).intersects(pen::MARKS_SPACE) {
        assert_eq!((color(shown.fg), attributes), (cell.fg, cell.modifier));
    }
}

fn style() -> impl Strategy<Value = Style> {
    let colors = [
        Color::Reset,
        Color::Reset,
        Color::Indexed(1),
        Color::Indexed(12),
        Color::Indexed(200),
        Color::Rgb(1, 2, 3),
    ];
    let color = || prop::sample::select(colors.to_vec());
    let attributes = prop::sample::subsequence(ATTRIBUTES.map(|pair| pair.0).to_vec(), 0..3);
    (color(), color(), attributes)
        .prop_map(|(fg, bg, held)| Style::new().fg(fg).bg(bg).add_modifier(held.into_iter().collect()))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_terminal_shows_each_frame(
        frames in prop::collection::vec((
            prop::collection::vec((
                0..COLS,
                0..ROWS,
                "([ab │é語●😀]|➡\u{fe0f}|🇳🇴|👩\u{200d}👩\u{200d}👧|e\u{301}| {14}){1,6}",
                style(),
                prop::option::weighted(0.2, "http://[ab]"),
            ), 0..5),
            prop::option::of((0..COLS, 0..ROWS)),
        ), 1..8),
    ) {
        let mut rig = Rig::new(COLS, ROWS);
        for (edits, cursor) in frames {
            for (col, row, text, style, url) in edits {
                rig.write(col, row, &text, style);
                let links = url.map(|url| Link { cols: col..col + 4, url: url.into() });
                rig.frame.set_links(row, col..col + 6, links.into_iter().collect());
            }
            rig.frame.cursor = cursor.map(|(col, row)| Cursor { col, row, shape: 0 });
            rig.paint();
            (0..ROWS).for_each(|row| rig.assert_row_is_shown(row));
            let at = rig.term.grid().cursor.point;
            let visible = rig.term.mode().contains(TermMode::SHOW_CURSOR);
            prop_assert_eq!(visible.then_some((at.column.0 as u16, at.line.0 as u16)), cursor);
            (0..ROWS).for_each(|row| rig.frame.touch(row, 0..COLS));
            prop_assert_eq!(rig.paint(), "");
        }
    }
}

#[test]
fn an_echo_is_one_byte_and_a_cleared_line_a_few() {
    let mut rig = Rig::new(80, 24);
    rig.write(0, 5, "$ echo hello there", Style::new());
    rig.frame.cursor = Some(Cursor { col: 18, row: 5, shape: 0 });
    rig.paint();
    rig.write(18, 5, "x", Style::new());
    rig.frame.cursor = Some(Cursor { col: 19, row: 5, shape: 0 });
    assert_eq!(rig.paint(), "x");
    rig.write(2, 5, &" ".repeat(17), Style::new());
    rig.frame.cursor = Some(Cursor { col: 2, row: 5, shape: 0 });
    assert_eq!(rig.paint(), "\x1b[3G\x1b[K");
}

#[test]
fn only_touched_rows_are_compared_until_the_terminal_is_in_doubt() {
    let mut rig = Rig::new(COLS, ROWS);
    rig.frame.buffer.set_string(0, 1, "x", Color::Rgb(255, 0, 0));
    assert_eq!(rig.paint(), "");
    rig.painter.invalidate();
    assert!(rig.paint().contains("\x1b[38;2;255;0;0mx"));
    for (depth, sgr) in
        [(ColorDepth::Ansi256, "[38;5;196mx"), (ColorDepth::Ansi16, "[91mx"), (ColorDepth::None, "Hx")]
    {
        rig.painter.set_depth(depth);
        assert!(rig.paint().contains(sgr), "{depth:?}");
    }
}

#[test]
fn only_a_large_frame_is_synchronised() {
    let mut rig = Rig::new(80, 24);
    rig.write(0, 0, "small", Style::new());
    assert!(!rig.paint().contains("2026"));
    (0..24).for_each(|row| rig.write(0, row, &"x".repeat(80), Style::new()));
    let out = rig.paint();
    assert!(out.starts_with("\x1b[?2026h") && out.ends_with("\x1b[?2026l"));
    assert_eq!(rig.shown(79, 23).c, 'x');
}

#[test]
fn no_control_character_in_a_cell_title_or_link_gets_out() {
    let mut rig = Rig::new(COLS, ROWS);
    for (col, symbol) in (0..).zip(["\x1b", "a\x1b[2J", "\u{9b}", "\x7f", "\u{202e}", "\u{301}", "", "|"]) {
        rig.frame.buffer[(col, 0)].set_symbol(symbol);
    }
    rig.frame.set_links(0, 0..COLS, vec![Link { cols: 7..8, url: "a\x07é".into() }]);
    rig.frame.title = "a\x07\x1b]52\u{9c}".into();
    assert_eq!(rig.paint().replace(['\u{fffd}', ' '], "").replace("\x1b[", "^"), {
        "^H^2G^3G^4G^5G^6G\x1b]8;;a%07%C3%A9\x1b\\|\x1b]8;;\x1b\\\x1b]2;a]52\x07"
    });
}

#[test]
fn links_outside_the_replaced_columns_are_kept() {
    let link = |cols, url: &str| Link { cols, url: url.into() };
    let mut frame = Frame::new(Size { cols: 20, rows: 1 });
    frame.set_links(0, 0..20, vec![link(2..18, "a")]);
    frame.set_links(0, 5..10, vec![link(8..14, "b")]);
    frame.set_links(9, 0..20, vec![link(0..1, "off the screen")]);
    assert_eq!(frame.links(0), [link(2..5, "a"), link(8..10, "b"), link(10..18, "a")]);
}

#[test]
fn leaving_undoes_every_mode() {
    let mut rig = Rig::new(COLS, ROWS);
    let shape = rig.term.cursor_style();
    rig.frame.mouse = MouseTracking::Motion;
    rig.frame.cursor = Some(Cursor { col: 0, row: 0, shape: 5 });
    rig.paint();
    let taken = TermMode::ALT_SCREEN
        | TermMode::MOUSE_MOTION
        | TermMode::SGR_MOUSE
        | TermMode::DISAMBIGUATE_ESC_CODES;
    assert!(rig.term.mode().contains(taken) && rig.term.cursor_style() != shape);
    rig.frame.cursor = None;
    rig.paint();
    rig.parser.advance(&mut rig.term, LEAVE);
    assert_eq!((*rig.term.mode(), rig.term.cursor_style()), (TermMode::default(), shape));
}

#[test]
fn text_in_a_notification_or_the_clipboard_stays_text() {
    assert_eq!(notification("4;1", "a\x07\nb"), b"\x1b]9;4,1: a  b\x07\x1b]777;notify;4,1;a  b\x07");
    assert_eq!(clipboard("é\x07"), b"\x1b]52;c;w6kH\x07");
}
