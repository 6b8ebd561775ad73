//! A theme as it is written.

use std::str::FromStr;

use ratatui::style::Color;
use serde::{Deserialize, Deserializer};

use super::{BUILT_IN, Theme};
use crate::formats::yaml::Written;

macro_rules! roles {
    ($($role:ident)*) => {
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct ThemeFile {
            pub extends: Option<Written<Base>>,
            #[serde(default)]
            agents: Vec<Written<Paint>>,
            $(#[serde(default, deserialize_with = "given")] $role: Option<Paint>,)*
        }

        impl ThemeFile {
            /// `theme`, with the colours that this file gives in place of its own.
            pub fn over(self, mut theme: Theme) -> Theme {
                $(theme.$role = self.$role.map_or(theme.$role, |paint| paint.0);)*
                if !self.agents.is_empty() {
                    theme.agents = self.agents.into_iter().map(|Written(paint)| paint.0).collect();
                }
                theme
            }
        }

        /// What the built-in themes are laid over.
        pub fn colorless(name: &str) -> Theme {
            Theme { name: name.into(), agents: vec![Color::Reset], $($role: Color::Reset,)* }
        }
    };
}

roles!(text muted faint accent border border_focus success warning error info background bar selection on_accent);

/// The built-in theme that a file extends.
pub struct Base(pub Theme);

impl FromStr for Base {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Theme::built_in(name).map(Self).ok_or_else(|| {
            let names: Vec<_> = BUILT_IN.iter().map(|(name, _)| *name).collect();
            format!("{name:?} is not a built-in theme; those are {}", names.join(", "))
        })
    }
}

struct Paint(Color);

impl FromStr for Paint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let color = match text.to_lowercase().as_str() {
            "" => {
                return Err("no colour is given; put quotes round \"#rrggbb\", as # starts a comment".into());
            }
            "default" => Ok(Color::Reset),
            // ratatui calls the palette's white `gray`, and its bright white `white`.
            "white" => Ok(Color::Gray),
            short if short.len() == 4 && short.starts_with('#') => {
                short.chars().flat_map(|c| [c, c]).skip(1).collect::<String>().parse()
            }
            other => other.parse(),
        };
        color.map(Self).map_err(|_| {
            format!(
                "{text:?} is not a colour; write \"#rrggbb\", 0 to 255, a name such as bright-red, or default"
            )
        })
    }
}

/// Unlike `Option`'s own reading, this does not take `accent: #f00`, a key and a comment, for no key.
fn given<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Paint>, D::Error> {
    Written::deserialize(value).map(|Written(paint)| Some(paint))
}
