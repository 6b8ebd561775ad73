//! A pane's output on its way to the person's terminal, and their keys on the way back.

use ratatui::layout::Rect;

use crate::domain::Size;
use crate::term::emulator::{TermEvent, Terminal};
use crate::term::input::{Decoder, Input, encode_key, encode_mouse, encode_paste};
use crate::term::outer::{ColorDepth, Frame, Painter};

const HISTORY: usize = 50;

fn size(byte: u8) -> Size {
    Size { cols: (byte % 32).into(), rows: (byte / 32).into() }.clamped()
}

/// Two sizes and the length of a read, then the output.
pub fn output(data: &[u8]) {
    let [first, second, read, bytes @ ..] = data else { return };
    let (mut whole, mut cut) = (Terminal::new(size(*first), HISTORY), Terminal::new(size(*first), HISTORY));
    let mut outer = Outer::new(size(*first));
    whole.feed(bytes);
    for piece in bytes.chunks(usize::from(*read) + 1) {
        cut.feed(piece);
        outer.show(&cut);
    }
    assert_eq!(whole.text_with_history(), cut.text_with_history(), "where reads are cut matters");
    assert_eq!(whole.take_replies(), cut.take_replies());
    assert_eq!(Terminal::restore(whole.snapshot(), HISTORY).text_with_history(), whole.text_with_history());

    whole.resize(size(*second));
    whole.feed(bytes);
    let (Size { cols, rows }, (col, row)) = (whole.size(), whole.cursor_position());
    assert!(col < cols && row < rows);
    for line in whole.lines().map(|number| whole.line(number)) {
        assert!(line.cells.len() <= usize::from(cols) && !line.text().contains(char::is_control), "{line:?}");
    }
}

/// The person's terminal, and what draws on it.
struct Outer {
    terminal: Terminal,
    frame: Frame,
    painter: Painter,
}

impl Outer {
    fn new(size: Size) -> Self {
        let mut terminal = Terminal::new(size, HISTORY);
        terminal.feed(crate::term::outer::ENTER);
        drop((terminal.take_replies(), terminal.take_events()));
        Self { terminal, frame: Frame::new(size), painter: Painter::new(ColorDepth::detect(&|_| None)) }
    }

    /// Whatever the pane was sent, the person's terminal is only ever drawn on.
    fn show(&mut self, pane: &Terminal) {
        let (size, mut sent) = (pane.size(), Vec::new());
        self.frame.reset(size);
        for row in 0..size.rows {
            let line = pane.row(row);
            line.draw(0, Rect::new(0, row, size.cols, 1), &mut self.frame.buffer);
            self.frame.set_links(row, 0..size.cols, line.links);
        }
        (self.frame.cursor, self.frame.title) = (pane.cursor(), pane.title().to_owned());
        self.painter.paint(&mut self.frame, &mut sent);
        self.terminal.feed(&sent);
        assert_eq!(self.terminal.take_replies(), b"");
        assert!(self.terminal.take_events().iter().all(|event| *event == TermEvent::TitleChanged));
        let is_plain = |text: &String| text.is_ascii();
        if let Some(text) = Some(pane.text()).filter(is_plain) {
            assert_eq!(self.terminal.text(), text);
        }
    }
}

/// What a program sent to set its modes, a zero byte, and then the keys.
pub fn input(data: &[u8]) {
    let (setup, keys) = data.split_at(data.iter().position(|byte| *byte == 0).map_or(0, |at| at + 1));
    let mut pane = Terminal::new(size(u8::MAX), 0);
    pane.feed(setup);
    let modes = pane.modes();
    let decode = |read: usize| {
        let mut decoder = Decoder::default();
        let mut inputs: Vec<_> = keys.chunks(read).flat_map(|piece| decoder.feed(piece)).collect();
        inputs.extend(decoder.flush());
        assert_eq!(decoder.patience(), None);
        inputs
    };
    let (inputs, bytewise) = (decode(usize::MAX), decode(1));
    // Of a longer sequence than any that means something, only the ends are kept between reads.
    assert!(keys.len() > 256 || inputs == bytewise, "{inputs:?} and {bytewise:?}");
    for input in inputs {
        match input {
            Input::Key(key) => drop(encode_key(key, modes)),
            Input::Mouse(event) => drop(encode_mouse(event, modes)),
            Input::Paste(text) => {
                let sent = encode_paste(&[&text[..], b"\x1b[201~", &text[..]].concat(), modes);
                let ends = sent.windows(6).filter(|window| window == b"\x1b[201~").count();
                assert!(!modes.bracketed_paste || ends == 1, "a paste ends early");
            }
            Input::Focus(_) | Input::Reply(_) => {}
        }
    }
}
