//! Mouse reports, read and written.

use crossterm::event::{KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

use super::encode_key;
use crate::term::{InputModes, MouseEncoding, MouseTracking};

const BUTTONS: [MouseButton; 3] = [MouseButton::Left, MouseButton::Middle, MouseButton::Right];
const WHEELS: [MouseEventKind; 4] = {
    use MouseEventKind::*;
    [ScrollUp, ScrollDown, ScrollLeft, ScrollRight]
};
const MODIFIER_BITS: [(u32, KeyModifiers); 3] =
    [(4, KeyModifiers::SHIFT), (8, KeyModifiers::ALT), (16, KeyModifiers::CONTROL)];
/// The button number that means none; outside SGR it is also every release.
const NO_BUTTON: u32 = 3;
const MOTION: u32 = 32;
const WHEEL: u32 = 64;
/// How many arrow keys a notch of the wheel is worth.
const WHEEL_LINES: usize = 3;

/// The event in a report, whose column and row count from 1. Buttons past the wheel's are none.
pub(super) fn decode(code: u32, col: u32, row: u32, released: bool) -> Option<MouseEvent> {
    let low = (code & 3) as usize;
    let kind = match (code & !0b1_1111, BUTTONS.get(low).copied()) {
        (0, Some(button)) if released => MouseEventKind::Up(button),
        (0, Some(button)) => MouseEventKind::Down(button),
        (0, None) => MouseEventKind::Up(MouseButton::Left),
        (MOTION, Some(button)) => MouseEventKind::Drag(button),
        (MOTION, None) => MouseEventKind::Moved,
        (WHEEL, _) if !released => WHEELS[low],
        _ => return None,
    };
    Some(MouseEvent {
        kind,
        column: col.saturating_sub(1).try_into().ok()?,
        row: row.saturating_sub(1).try_into().ok()?,
        modifiers: MODIFIER_BITS
            .into_iter()
            .filter(|(bit, _)| code & bit != 0)
            .map(|(_, held)| held)
            .collect(),
    })
}

/// What a pane is sent for `event`, whose position is within the pane; nothing if it did not ask.
///
/// A full-screen program that does not track the mouse gets the wheel as arrow keys.
pub fn encode_mouse(event: MouseEvent, modes: InputModes) -> Vec<u8> {
    use MouseEventKind::*;
    use MouseTracking::*;
    match (modes.mouse, event.kind) {
        (Off, ScrollUp | ScrollDown) if modes.alternate_screen => {
            let arrow = if event.kind == ScrollUp { KeyCode::Up } else { KeyCode::Down };
            return encode_key(arrow.into(), modes).repeat(WHEEL_LINES);
        }
        (Off, _) | (Press, Up(_)) | (Press | PressRelease, MouseEventKind::Drag(_)) => return Vec::new(),
        (tracking, Moved) if tracking != Motion => return Vec::new(),
        _ => {}
    }
    let number = |button| BUTTONS.iter().position(|known| *known == button).unwrap_or(0) as u32;
    let mut code = match event.kind {
        Up(_) if modes.mouse_encoding != MouseEncoding::Sgr => NO_BUTTON,
        Down(button) | Up(button) => number(button),
        MouseEventKind::Drag(button) => MOTION + number(button),
        Moved => MOTION + NO_BUTTON,
        wheel => WHEEL + WHEELS.iter().position(|known| *known == wheel).unwrap_or(0) as u32,
    };
    if modes.mouse != Press {
        let held = MODIFIER_BITS.into_iter().filter(|(_, held)| event.modifiers.contains(*held));
        code += held.map(|(bit, _)| bit).sum::<u32>();
    }
    let (col, row) = (u32::from(event.column) + 1, u32::from(event.row) + 1);
    let mut out = b"\x1b[M".to_vec();
    match modes.mouse_encoding {
        MouseEncoding::Sgr => {
            let last = if matches!(event.kind, Up(_)) { 'm' } else { 'M' };
            return format!("\x1b[<{code};{col};{row}{last}").into_bytes();
        }
        // A place too far to write becomes the farthest, so that no release is lost.
        MouseEncoding::Legacy => out.extend([code, col, row].map(|value| (value + 32).min(255) as u8)),
        MouseEncoding::Utf8 => {
            let values = [code, col, row].map(|value| char::from_u32((value + 32).min(0x7ff)));
            out.extend(values.into_iter().flatten().collect::<String>().bytes());
        }
    }
    out
}
