//! What one viewer last drew of a screen. Many programs erase a block of rows and write most of them again as they were.

use super::{Damage, Terminal};

/// Each row in its stored form, or empty if it is not known.
#[derive(Default)]
pub struct Drawn(Vec<String>);

impl Drawn {
    /// Drops from `damage` the rows that are as they were, and takes the others for drawn.
    pub fn sift(&mut self, terminal: &Terminal, damage: &mut Damage) {
        self.0.resize(terminal.size().rows.into(), String::new());
        damage.retain(|row| {
            let Some(known) = self.0.get_mut(usize::from(row)) else { return true };
            let now = terminal.screen.grid.still_packed(row);
            if now.is_some_and(|now| now.is_stored_as(known)) {
                return false;
            }
            known.clear();
            if let Some(now) = now {
                now.append_to(known);
            }
            true
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Size;

    #[test]
    fn only_rows_that_may_look_different_are_left() {
        let (mut terminal, mut drawn) = (Terminal::new(Size { cols: 20, rows: 3 }, 0), Drawn::default());
        let mut rows_after = |output: &str| {
            terminal.feed(output.as_bytes());
            let mut damage = terminal.take_damage();
            drawn.sift(&terminal, &mut damage);
            (0..3).filter(|row| damage.contains(*row)).collect::<Vec<_>>()
        };
        assert_eq!(rows_after("one\r\ntwo"), [0, 1, 2]);
        assert_eq!(rows_after("\x1b[H\x1b[2Kone\r\n\x1b[2K\x1b[1mtwo\x1b[m"), [1]);
        assert_eq!(rows_after("\x1b[Hx"), [0]);
        assert_eq!(rows_after("\r\x1b[2Kone"), [0], "it was drawn otherwise in between");
    }
}
