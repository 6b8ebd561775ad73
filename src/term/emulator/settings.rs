//! The modes that a program switches, and the state of its keyboard protocols.

use serde::{Deserialize, Serialize};

use super::scanner::Csi;
use super::screen::Screen;
use crate::term::{InputModes, MouseEncoding, MouseTracking};

/// The kitty keyboard flags that exist.
const KITTY_FLAGS: u16 = 0b11111;
/// How many sets of flags are remembered; the protocol asks that the oldest go first.
const KITTY_DEPTH: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The screen in use and the kitty flags are filled in by [`Self::input_modes`].
    pub input: InputModes,
    /// The stacks of kitty flags of the main screen and of the alternate one.
    kitty: [Vec<u8>; 2],
    pub cursor_hidden: bool,
    pub cursor_shape: u8,
    pub synchronizing: bool,
    /// The program wants to be told when the terminal turns light or dark.
    pub scheme_reports: bool,
}

impl Settings {
    pub fn input_modes(&self, screen: &Screen) -> InputModes {
        let alternate_screen = screen.is_alternate();
        let kitty_flags = self.kitty[usize::from(alternate_screen)].last().copied().unwrap_or(0);
        InputModes { alternate_screen, kitty_flags, ..self.input }
    }

    /// Pushes, pops or sets kitty keyboard flags.
    pub fn change_kitty_flags(&mut self, screen: &Screen, csi: &Csi) {
        let stack = &mut self.kitty[usize::from(screen.is_alternate())];
        let flags = (csi.number(0) & KITTY_FLAGS) as u8;
        match csi.marker {
            Some(b'>') => {
                stack.drain(..stack.len().saturating_sub(KITTY_DEPTH - 1));
                stack.push(flags);
            }
            Some(b'<') => stack.truncate(stack.len().saturating_sub(csi.count(0).into())),
            _ => {
                let old = stack.pop().unwrap_or(0);
                stack.push(match csi.number(1) {
                    2 => old | flags,
                    3 => old & !flags,
                    _ => flags,
                });
            }
        }
    }

    /// Whether a mode is on, or `None` if it is unknown. `private` ones are written with a `?`.
    pub fn mode(&mut self, screen: &mut Screen, private: bool, mode: u16) -> Option<bool> {
        match (private, mode) {
            (true, 25) => Some(!self.cursor_hidden),
            (true, 47 | 1047 | 1049) => Some(screen.is_alternate()),
            (true, _) if let Some(tracking) = tracking(mode) => Some(self.input.mouse == tracking),
            (true, _) if let Some(encoding) = encoding(mode) => Some(self.input.mouse_encoding == encoding),
            _ => self.switch(screen, private, mode).copied(),
        }
    }

    pub fn set_mode(&mut self, screen: &mut Screen, private: bool, mode: u16, on: bool) {
        if let Some(switch) = self.switch(screen, private, mode) {
            *switch = on;
        }
        if !private {
            return;
        }
        match mode {
            6 => screen.move_to(0, 0),
            25 => self.cursor_hidden = !on,
            47 | 1047 => self.set_alternate(screen, on),
            1048 if on => screen.save_cursor(),
            1048 => screen.restore_cursor(),
            1049 if on == screen.is_alternate() => {}
            1049 if on => {
                screen.save_cursor();
                self.set_alternate(screen, true);
            }
            1049 => {
                self.set_alternate(screen, false);
                screen.restore_cursor();
            }
            _ if let Some(tracking) = tracking(mode) => {
                self.input.mouse = if on { tracking } else { MouseTracking::Off };
            }
            _ if let Some(encoding) = encoding(mode) => {
                if on {
                    self.input.mouse_encoding = encoding;
                } else if self.input.mouse_encoding == encoding {
                    self.input.mouse_encoding = MouseEncoding::Legacy;
                }
            }
            _ => {}
        }
    }

    fn set_alternate(&mut self, screen: &mut Screen, on: bool) {
        screen.set_alternate(on);
        if !on {
            // The next full-screen program must not inherit flags that this one forgot to pop.
            self.kitty[1].clear();
        }
    }

    /// The modes that are simply on or off.
    fn switch<'a>(&'a mut self, screen: &'a mut Screen, private: bool, mode: u16) -> Option<&'a mut bool> {
        Some(match (private, mode) {
            (false, 4) => &mut screen.carriage.insert_mode,
            (false, 20) => &mut screen.carriage.newline_mode,
            (true, 1) => &mut self.input.application_cursor,
            (true, 6) => &mut screen.carriage.cursor.origin_mode,
            (true, 7) => &mut screen.carriage.autowrap,
            (true, 66) => &mut self.input.application_keypad,
            (true, 1004) => &mut self.input.focus_events,
            (true, 2004) => &mut self.input.bracketed_paste,
            (true, 2026) => &mut self.synchronizing,
            (true, 2031) => &mut self.scheme_reports,
            _ => return None,
        })
    }
}

fn tracking(mode: u16) -> Option<MouseTracking> {
    match mode {
        9 => Some(MouseTracking::Press),
        1000 => Some(MouseTracking::PressRelease),
        1002 => Some(MouseTracking::Drag),
        1003 => Some(MouseTracking::Motion),
        _ => None,
    }
}

fn encoding(mode: u16) -> Option<MouseEncoding> {
    match mode {
        1005 => Some(MouseEncoding::Utf8),
        1006 => Some(MouseEncoding::Sgr),
        _ => None,
    }
}
