//! The controls and sequences that act on the screen.

use std::iter;

use super::caret::Caret;
use super::scanner::Csi;
use super::screen::Screen;
use crate::domain::Size;

pub fn control(screen: &mut Screen, byte: u8) {
    match byte {
        0x08 => screen.set_col(screen.carriage.cursor.col.saturating_sub(1)),
        b'\t' => screen.tab_forward(1),
        b'\n' | 0x0b | 0x0c => {
            screen.line_feed();
            if screen.carriage.newline_mode {
                screen.set_col(0);
            }
        }
        b'\r' => screen.set_col(0),
        0x0e => screen.carriage.cursor.shifted = true,
        0x0f => screen.carriage.cursor.shifted = false,
        _ => {}
    }
}

pub fn escape(screen: &mut Screen, sequence: &[u8]) {
    match sequence {
        b"7" => screen.save_cursor(),
        b"8" => screen.restore_cursor(),
        b"D" => screen.line_feed(),
        b"E" => {
            screen.line_feed();
            screen.set_col(0);
        }
        b"H" => screen.set_tab_stop(true),
        b"M" => screen.reverse_line_feed(),
        b"#8" => screen.fill_with_e(),
        [b'(', set] => screen.carriage.cursor.line_drawing[0] = *set == b'0',
        [b')', set] => screen.carriage.cursor.line_drawing[1] = *set == b'0',
        _ => {}
    }
}

/// Obeys a control sequence that has no marker or intermediate to change its meaning.
pub fn csi(screen: &mut Screen, csi: &Csi) {
    let (col, count) = (screen.carriage.cursor.col, csi.count(0));
    match csi.action {
        b'@' => screen.insert_cells(count),
        b'A' => screen.move_up(count),
        b'B' | b'e' => screen.move_down(count),
        b'C' | b'a' => screen.set_col(col.saturating_add(count)),
        b'D' => screen.set_col(col.saturating_sub(count)),
        b'E' => {
            screen.move_down(count);
            screen.set_col(0);
        }
        b'F' => {
            screen.move_up(count);
            screen.set_col(0);
        }
        b'G' | b'`' => screen.set_col(count - 1),
        b'H' | b'f' => screen.move_to(csi.count(1) - 1, count - 1),
        b'I' => screen.tab_forward(count),
        b'J' => screen.erase_in_screen(csi.number(0)),
        b'K' => screen.erase_in_row(csi.number(0)),
        b'L' => screen.insert_lines(count),
        b'M' => screen.delete_lines(count),
        b'P' => screen.delete_cells(count),
        b'S' => screen.scroll_up(count),
        b'T' => screen.scroll_down(count),
        b'X' => screen.erase_cells(count),
        b'Z' => screen.tab_back(count),
        b'b' => repeat(screen, count),
        b'd' => screen.set_row(count - 1),
        b'g' if csi.number(0) == 0 => screen.set_tab_stop(false),
        b'g' if csi.number(0) == 3 => screen.carriage.tab_stops.clear(),
        b'r' => set_margins(screen, count - 1, csi.number(1)),
        b's' => screen.save_cursor(),
        b'u' => screen.restore_cursor(),
        _ => {}
    }
}

/// DECSTR, which leaves the text and the cursor's place alone.
pub fn soft_reset(screen: &mut Screen) {
    let (rows, alternate) = (screen.size().rows, screen.is_alternate());
    let carriage = &mut screen.carriage;
    carriage.cursor = Caret { col: carriage.cursor.col, row: carriage.cursor.row, ..Caret::default() };
    carriage.saved[usize::from(alternate)] = Caret::default();
    (carriage.margins, carriage.insert_mode, carriage.autowrap) = (0..rows, false, true);
}

/// Programs repeat within one row, so the cap only keeps a few bytes from causing a lot of work.
fn repeat(screen: &mut Screen, count: u16) {
    if let Some(character) = screen.carriage.last_printed {
        screen.print(&iter::repeat_n(character, count.min(Size::MAX).into()).collect::<String>());
    }
}

fn set_margins(screen: &mut Screen, top: u16, end: u16) {
    let rows = screen.size().rows;
    let end = if end == 0 { rows } else { end.min(rows) };
    if top + 1 < end {
        screen.carriage.margins = top..end;
        screen.move_to(0, 0);
    }
}
