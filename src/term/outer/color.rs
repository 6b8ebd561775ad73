//! How many colours a terminal has, and the nearest of them to any other.

use ratatui::style::Color;
use serde::{Deserialize, Serialize};

use crate::term::Rgb;

/// The first sixteen colours, in palette order, as xterm shows them.
const ANSI: [(Color, u32); 16] = [
    (Color::Black, 0x000000),
    (Color::Red, 0xcd0000),
    (Color::Green, 0x00cd00),
    (Color::Yellow, 0xcdcd00),
    (Color::Blue, 0x0000ee),
    (Color::Magenta, 0xcd00cd),
    (Color::Cyan, 0x00cdcd),
    (Color::Gray, 0xe5e5e5),
    (Color::DarkGray, 0x7f7f7f),
    (Color::LightRed, 0xff0000),
    (Color::LightGreen, 0x00ff00),
    (Color::LightYellow, 0xffff00),
    (Color::LightBlue, 0x5c5cff),
    (Color::LightMagenta, 0xff00ff),
    (Color::LightCyan, 0x00ffff),
    (Color::White, 0xffffff),
];

/// The levels of each channel in the colour cube, 16 to 231.
const CUBE: [u8; 6] = [0, 95, 135, 175, 215, 255];

/// Words in `TERM` that mean 24-bit colour; over ssh, `TERM` is all that arrives.
const TRUE_COLOR_TERMS: [&str; 8] =
    ["direct", "truecolor", "kitty", "ghostty", "alacritty", "wezterm", "foot", "contour"];

/// How many colours a terminal shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColorDepth {
    None,
    #[serde(alias = "16")]
    Ansi16,
    #[default]
    #[serde(alias = "256")]
    Ansi256,
    #[serde(rename = "truecolor", alias = "true", alias = "24bit")]
    True,
}

impl ColorDepth {
    /// The depth of the terminal whose environment `env` looks up.
    pub fn detect(env: &dyn Fn(&str) -> Option<String>) -> Self {
        let get = |name| env(name).unwrap_or_default().to_lowercase();
        let term = get("TERM");
        let monochrome = ["dumb", "vt1", "vt2", "vt3", "vt4", "vt5"].iter().any(|old| term.starts_with(old));
        if !get("NO_COLOR").is_empty() || monochrome {
            Self::None
        } else if matches!(get("COLORTERM").as_str(), "truecolor" | "24bit")
            || TRUE_COLOR_TERMS.iter().any(|word| term.contains(word))
        {
            Self::True
        } else if term.contains("256color") {
            Self::Ansi256
        } else {
            Self::Ansi16
        }
    }

    /// The nearest colour that the terminal has: `Reset`, `Indexed` or `Rgb`.
    pub(super) fn fit(self, color: Color) -> Color {
        match (self, color) {
            (Self::None, _) | (_, Color::Reset) => Color::Reset,
            (Self::Ansi16, Color::Rgb(..) | Color::Indexed(16..)) => {
                rgb_of(color).map_or(color, |rgb| Color::Indexed(nearest_of_16(rgb)))
            }
            (Self::Ansi256, Color::Rgb(red, green, blue)) => {
                Color::Indexed(nearest_of_256([red, green, blue]))
            }
            (_, Color::Rgb(..) | Color::Indexed(_)) => color,
            _ => index_of(color).map_or(color, Color::Indexed),
        }
    }

    /// Text and background together, kept apart where fitting would make them one colour.
    pub(super) fn fit_pair(self, text: Color, background: Color) -> (Color, Color) {
        match (self.fit(text), self.fit(background)) {
            (Color::Indexed(a), Color::Indexed(b)) if a == b && rgb_of(text) != rgb_of(background) => {
                let [red, green, blue] = palette(b).map(u32::from);
                let is_light = 3 * red + 6 * green + blue > 1400;
                (Color::Indexed(if is_light { 0 } else { 15 }), Color::Indexed(b))
            }
            pair => pair,
        }
    }
}

/// What `color` looks like, taking the palette to be xterm's; `None` for the terminal's default.
pub fn rgb_of(color: Color) -> Option<Rgb> {
    match color {
        Color::Rgb(red, green, blue) => Some([red, green, blue]),
        Color::Indexed(index) => Some(palette(index)),
        named => index_of(named).map(palette),
    }
}

fn index_of(named: Color) -> Option<u8> {
    ANSI.iter().position(|(known, _)| *known == named).map(|index| index as u8)
}

/// What xterm shows for a colour's number.
pub fn palette(index: u8) -> Rgb {
    match usize::from(index) {
        ansi @ ..16 => [16, 8, 0].map(|shift| (ANSI[ansi].1 >> shift) as u8),
        cube @ ..232 => [36, 6, 1].map(|step| CUBE[(cube - 16) / step % 6]),
        _ => [8 + 10 * (index - 232); 3],
    }
}

fn nearest_of_256(rgb: Rgb) -> u8 {
    let [red, green, blue] = rgb.map(|level| if level < 48 { 0 } else { (level.max(75) - 35) / 40 });
    let cube = 16 + 36 * red + 6 * green + blue;
    let mean = rgb.iter().copied().map(u32::from).sum::<u32>() / 3;
    let grey = 232 + (mean.saturating_sub(3) / 10).min(23) as u8;
    let error = |index| {
        palette(index).into_iter().zip(rgb).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>()
    };
    if error(grey) < error(cube) { grey } else { cube }
}

/// Goes by hue, since by distance every pastel would be grey.
fn nearest_of_16(rgb: Rgb) -> u8 {
    let [red, green, blue] = rgb;
    let (high, low) = (red.max(green).max(blue), red.min(green).min(blue));
    if high - low < 56 {
        return match high.midpoint(low) {
            ..48 => 0,
            48..160 => 8,
            160..232 => 7,
            _ => 15,
        };
    }
    let [red, green, blue] = rgb.map(|level| u8::from(level > high.midpoint(low)));
    red + 2 * green + 4 * blue + if high > 224 { 8 } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_follows_the_environment() {
        for (vars, depth) in [
            ("TERM=xterm-256color COLORTERM=truecolor NO_COLOR=1", ColorDepth::None),
            ("TERM=xterm-256color COLORTERM=truecolor NO_COLOR=", ColorDepth::True),
            ("TERM=xterm-kitty", ColorDepth::True),
            ("TERM=tmux-256color", ColorDepth::Ansi256),
            ("TERM=vte-256color", ColorDepth::Ansi256),
            ("TERM=linux", ColorDepth::Ansi16),
            ("TERM=vt100", ColorDepth::None),
        ] {
            let env = |name: &str| {
                vars.split(' ').find_map(|var| Some(var.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
            };
            assert_eq!(ColorDepth::detect(&env), depth, "{vars}");
        }
    }

    #[test]
    fn a_colour_of_the_palette_is_its_own_nearest() {
        for index in 16..=255 {
            assert_eq!(nearest_of_256(palette(index)), index);
        }
    }

    #[test]
    fn sixteen_colours_keep_the_hue_and_keep_text_visible() {
        let fit = |hex| ColorDepth::Ansi16.fit(Color::from_u32(hex));
        assert_eq!([0xff8b92, 0x86d79a, 0x22262f, 0xa5aec0].map(fit), [9, 2, 0, 7].map(Color::Indexed));
        let pair = ColorDepth::Ansi16.fit_pair(Color::from_u32(0x7a8499), Color::from_u32(0x2f3748));
        assert_eq!(pair, (Color::Indexed(15), Color::Indexed(8)));
    }
}
