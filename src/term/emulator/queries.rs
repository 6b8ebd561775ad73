//! Answers to what programs ask of their terminal.
//!
//! No answer repeats text that a program chose, since an answer is read as if it had been typed.

use super::scanner::Csi;
use super::screen::Screen;
use super::settings::Settings;
use crate::domain::Size;
use crate::term::outer::palette;
use crate::term::{HostColors, Rgb};

/// A VT220 with colour and a clipboard.
pub const ATTRIBUTES: &str = "\x1b[?62;22;52c";
/// From version 277 on, vim trusts a terminal with SGR mouse reports.
const SECONDARY_ATTRIBUTES: &str = "\x1b[>1;277;0c";
const VERSION: &str = concat!("\x1bP>|fleet ", env!("CARGO_PKG_VERSION"), "\x1b\\");
/// A pane has no pixels, but programs divide by these.
const CELL_PIXELS: (u32, u32) = (8, 16);
/// The terminfo capabilities that XTGETTCAP tells.
const CAPABILITIES: [(&str, &str); 4] =
    [("TN", "xterm-256color"), ("Co", "256"), ("colors", "256"), ("RGB", "8")];

/// The answer to a control sequence, if it is a query.
pub fn csi(csi: &Csi, screen: &mut Screen, settings: &mut Settings, colors: HostColors) -> Option<String> {
    let Size { cols, rows } = screen.size();
    let (cell_width, cell_height) = CELL_PIXELS;
    let private = if csi.marker == Some(b'?') { "?" } else { "" };
    Some(match (csi.marker, csi.intermediate, csi.action, csi.number(0)) {
        (None, None, b'c', 0) => ATTRIBUTES.into(),
        (Some(b'>'), None, b'c', 0) => SECONDARY_ATTRIBUTES.into(),
        (Some(b'='), None, b'c', 0) => "\x1bP!|00000000\x1b\\".into(),
        (Some(b'>'), None, b'q', 0) => VERSION.into(),
        (None, None, b'n', 5) => "\x1b[0n".into(),
        (None | Some(b'?'), None, b'n', 6) => {
            let cursor = &screen.carriage.cursor;
            let row = cursor.row.saturating_sub(screen.addressable_rows().start);
            format!("\x1b[{private}{};{}R", row + 1, cursor.col + 1)
        }
        (Some(b'?'), None, b'n', 996) => scheme_report(colors).into(),
        (None | Some(b'?'), Some(b'$'), b'p', mode) => {
            let state =
                settings.mode(screen, csi.marker.is_some(), mode).map_or(0, |on| if on { 1 } else { 2 });
            format!("\x1b[{private}{mode};{state}$y")
        }
        (Some(b'?'), None, b'u', _) => format!("\x1b[?{}u", settings.input_modes(screen).kitty_flags),
        (Some(b'?'), None, b'm', 4) => format!("\x1b[>4;{}m", settings.input.modify_other_keys),
        (None, None, b't', 14) => {
            format!("\x1b[4;{};{}t", u32::from(rows) * cell_height, u32::from(cols) * cell_width)
        }
        (None, None, b't', 16) => format!("\x1b[6;{cell_height};{cell_width}t"),
        (None, None, b't', code @ (18 | 19)) => format!("\x1b[{};{rows};{cols}t", code - 10),
        _ => return None,
    })
}

/// The answer to DECRQSS or XTGETTCAP.
pub fn dcs(body: &[u8], screen: &Screen, settings: &Settings) -> Option<String> {
    let carriage = &screen.carriage;
    let answer = match body {
        b"$qm" => format!("1$r{}m", carriage.cursor.pen.look.params()),
        b"$qr" => format!("1$r{};{}r", carriage.margins.start + 1, carriage.margins.end),
        b"$q q" => format!("1$r{} q", settings.cursor_shape),
        [b'$', b'q', ..] => "0$r".into(),
        [b'+', b'q', names @ ..] => return Some(names.split(|&byte| byte == b';').map(capability).collect()),
        _ => return None,
    };
    Some(format!("\x1bP{answer}\x1b\\"))
}

fn capability(asked: &[u8]) -> String {
    let hex = |text: &str| text.bytes().map(|byte| format!("{byte:02X}")).collect::<String>();
    match CAPABILITIES.iter().find(|(name, _)| hex(name).as_bytes().eq_ignore_ascii_case(asked)) {
        Some((name, value)) => format!("\x1bP1+r{}={}\x1b\\", hex(name), hex(value)),
        None => "\x1bP0+r\x1b\\".into(),
    }
}

/// The answers to OSC 4, 10, 11 and 12, which may each ask for several colours.
pub fn colors(code: u16, body: &str, terminator: &str, host: HostColors) -> String {
    let answer = |name: String, [red, green, blue]: Rgb| {
        format!("\x1b]{name};rgb:{red:02x}{red:02x}/{green:02x}{green:02x}/{blue:02x}{blue:02x}{terminator}")
    };
    if code == 4 {
        let pairs = body.split(';').zip(body.split(';').skip(1)).step_by(2);
        let asked =
            pairs.filter(|(_, value)| *value == "?").filter_map(|(index, _)| index.parse::<u8>().ok());
        return asked.map(|index| answer(format!("4;{index}"), palette(index))).collect();
    }
    let foreground = host.foreground.unwrap_or(palette(if host.is_light() { 0 } else { 7 }));
    let asked = (code..=12).zip(body.split(';')).filter(|(_, value)| *value == "?");
    asked
        .map(|(code, _)| answer(code.to_string(), if code == 11 { background(host) } else { foreground }))
        .collect()
}

/// Tells whether the terminal is dark or light.
pub fn scheme_report(colors: HostColors) -> &'static str {
    if colors.is_light() { "\x1b[?997;2n" } else { "\x1b[?997;1n" }
}

fn background(colors: HostColors) -> Rgb {
    colors.background.unwrap_or(palette(0))
}
