//! The colours, effects and link that text is written with, and the SGR codes that change them.

use std::fmt::Write;
use std::sync::Arc;

use ratatui::style::{Color, Modifier, Style};
use serde::{Deserialize, Serialize};

use super::scanner::number;
use crate::term::{CURLED, Rgb};

/// The bits of [`Look::effects`] for an underline, and for its being wavy.
const UNDERLINE: u16 = 1 << 4;
const CURL: u16 = 1 << 10;

/// Each effect, by the SGR code that turns it on.
const EFFECTS: [(u16, Modifier); 8] = [
    (1, Modifier::BOLD),
    (2, Modifier::DIM),
    (3, Modifier::ITALIC),
    (4, Modifier::UNDERLINED),
    (5, Modifier::SLOW_BLINK),
    (7, Modifier::REVERSED),
    (8, Modifier::HIDDEN),
    (9, Modifier::CROSSED_OUT),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ink {
    #[default]
    Default,
    Indexed(u8),
    Rgb(Rgb),
}

impl Ink {
    fn color(self) -> Option<Color> {
        match self {
            Self::Default => None,
            Self::Indexed(index) => Some(Color::Indexed(index)),
            Self::Rgb([red, green, blue]) => Some(Color::Rgb(red, green, blue)),
        }
    }

    /// Reads what follows 38, 48 or 58.
    fn read(values: &mut impl Iterator<Item = u16>) -> Option<Self> {
        let mut byte = || u8::try_from(values.next()?).ok();
        match byte()? {
            5 => Some(Self::Indexed(byte()?)),
            2 => {
                let (red, green, blue) = (byte(), byte(), byte());
                Some(Self::Rgb([red?, green?, blue?]))
            }
            _ => None,
        }
    }

    /// Reads a colour whose parts are joined by colons, as in `38:2::r:g:b`.
    fn read_joined(param: &[u8]) -> Option<Self> {
        let parts = || param.split(|&byte| byte == b':').map(number).skip(1);
        let color_space = usize::from(parts().count() > 4);
        Self::read(&mut parts().take(1).chain(parts().skip(1 + color_space)))
    }
}

/// How a cell looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Look {
    pub fg: Ink,
    pub bg: Ink,
    /// Bit `n` is set while the effect of SGR code `n` is on.
    pub effects: u16,
}

impl Look {
    pub fn style(self) -> Style {
        let effects = EFFECTS
            .iter()
            .take_while(|(code, _)| self.effects >> code != 0)
            .filter(|(code, _)| self.effects & 1 << code != 0);
        let add_modifier = effects
            .fold(if self.effects & CURL == 0 { Modifier::empty() } else { CURLED }, |all, (_, effect)| {
                all | *effect
            });
        Style { fg: self.fg.color(), bg: self.bg.color(), add_modifier, ..Style::new() }
    }

    /// Obeys the parameters of `CSI … m`.
    pub fn apply(&mut self, params: &[u8]) {
        let mut params = params.split(|&byte| byte == b';');
        while let Some(param) = params.next() {
            match number(param) {
                0 => *self = Self::default(),
                4 if param.ends_with(b":0") => self.effects &= !(UNDERLINE | CURL),
                4 if param.ends_with(b":3") => self.effects |= UNDERLINE | CURL,
                4 | 21 => self.effects = self.effects & !CURL | UNDERLINE,
                24 => self.effects &= !(UNDERLINE | CURL),
                6 => self.effects |= 1 << 5,
                code @ 1..=9 => self.effects |= 1 << code,
                22 => self.effects &= !(1 << 1 | 1 << 2),
                code @ 23..=29 => self.effects &= !(1 << (code - 20)),
                code @ 30..=37 => self.fg = Ink::Indexed(code as u8 - 30),
                code @ 40..=47 => self.bg = Ink::Indexed(code as u8 - 40),
                code @ 90..=97 => self.fg = Ink::Indexed(code as u8 - 82),
                code @ 100..=107 => self.bg = Ink::Indexed(code as u8 - 92),
                39 => self.fg = Ink::Default,
                49 => self.bg = Ink::Default,
                // An underline's colour is not kept, but its numbers must not be read as codes.
                code @ (38 | 48 | 58) => {
                    let ink = if param.contains(&b':') {
                        Ink::read_joined(param)
                    } else {
                        Ink::read(&mut params.by_ref().map(number))
                    };
                    match (code, ink) {
                        (38, Some(ink)) => self.fg = ink,
                        (48, Some(ink)) => self.bg = ink,
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    /// The SGR parameters that give this look.
    pub fn params(self) -> String {
        let mut params = String::from("0");
        for (code, _) in EFFECTS.iter().filter(|(code, _)| self.effects & 1 << code != 0) {
            let _ = write!(params, ";{code}");
        }
        if self.effects & CURL != 0 {
            params += ";4:3";
        }
        for (code, ink) in [(38, self.fg), (48, self.bg)] {
            let _ = match ink {
                Ink::Default => Ok(()),
                Ink::Indexed(index) => write!(params, ";{code}:5:{index}"),
                Ink::Rgb([red, green, blue]) => write!(params, ";{code}:2::{red}:{green}:{blue}"),
            };
        }
        params
    }
}

/// All that a cell holds beside its text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pen {
    pub look: Look,
    pub link: Option<Arc<str>>,
}

impl Pen {
    /// What erasing with this pen leaves behind: only its background.
    pub fn eraser(&self) -> Self {
        Self { look: Look { bg: self.look.bg, ..Look::default() }, link: None }
    }

    pub fn is_plain(&self) -> bool {
        self.look == Look::default() && self.link.is_none()
    }
}
