//! `config.yaml`: the person's keys and looks, over the defaults.

mod actions;
mod keymap;
mod settings;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use super::theme::Theme;
use crate::domain::Span;
use crate::domain::prelude::*;
use crate::domain::windows::Layout;
use crate::formats::text;
use crate::formats::yaml::{self, Written};
use crate::home::fallback::Version;
use crate::term::HostColors;
use crate::term::input::Key;
use crate::term::outer::{ColorDepth, rgb_of};

pub use self::actions::{Action, Command, CopyKey, Edit, Nav};
pub use self::keymap::{Keymap, Table, label, typed};
pub use self::settings::remember;

const EMACS: &str = include_str!("../../../config/emacs.yaml");
const DEFAULTS: &str = include_str!("../../../config/config.yaml");

/// The person's preferences, which hold for every fleet.
#[derive(Clone, Debug)]
pub struct Prefs {
    pub theme: Theme,
    /// Used in place of `theme` on a light terminal; set unless the person named a theme.
    light: Option<Theme>,
    /// Where the person's own themes are.
    pub themes_dir: PathBuf,
    /// Lines of scrollback in each pane.
    pub history: usize,
    /// None follows what the client's environment says.
    pub colors: Option<ColorDepth>,
    /// None follows the client's locale.
    pub ascii: Option<bool>,
    pub mouse: bool,
    /// How a screen starts, until the person chooses there.
    pub layout: Option<Layout>,
    /// None docks the panels where there is room and a use for them.
    pub panels: Option<bool>,
    /// The person's prefix in tmux, if they have one there and none here.
    pub tmux_prefix: Option<Key>,
    pub notify: Notify,
    /// How long an absence must be for a summary to open on attaching; none if it never does.
    pub away: Option<Span>,
    pub prefix: Key,
    /// How long a repeating key works without the prefix.
    pub repeat: Span,
    pub keys: Keymap,
}

/// How the operator is told that something needs them.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Notify {
    pub bell: bool,
    pub desktop: bool,
    pub command: Vec<String>,
}

impl Default for Notify {
    fn default() -> Self {
        Self { bell: true, desktop: true, command: Vec::new() }
    }
}

/// One file's entries.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    theme: Option<String>,
    colors: Option<Written<Colors>>,
    ascii: Option<Written<Switch>>,
    mouse: Option<Written<Switch>>,
    layout: Option<FirstLayout>,
    panels: Option<Written<Switch>>,
    copy_keys: Option<CopyKeys>,
    history: Option<usize>,
    notify: Option<Notify>,
    away: Option<Written<Away>>,
    prefix: Option<Written<Key>>,
    repeat: Option<Span>,
    keys: Keymap,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum FirstLayout {
    Auto,
    Tile,
    Main,
    Tabs,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum CopyKeys {
    Vi,
    Emacs,
}

struct Colors(Option<ColorDepth>);

impl FromStr for Colors {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(match text.to_ascii_lowercase().as_str() {
            "auto" => None,
            "truecolor" => Some(ColorDepth::True),
            "256" => Some(ColorDepth::Ansi256),
            "16" => Some(ColorDepth::Ansi16),
            "none" => Some(ColorDepth::None),
            _ => return Err("write auto, truecolor, 256, 16 or none"),
        }))
    }
}

struct Away(Option<Span>);

impl FromStr for Away {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "off" | "never" | "false" | "no" => Ok(Self(None)),
            _ => text.parse().map(|span| Self(Some(span))).or(Err("write a time such as 5m, or off")),
        }
    }
}

struct Switch(Option<bool>);

impl FromStr for Switch {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(match text.to_ascii_lowercase().as_str() {
            "auto" => None,
            "true" | "on" | "yes" => Some(true),
            "false" | "off" | "no" => Some(false),
            _ => return Err("write true, false or auto"),
        }))
    }
}

impl Default for Prefs {
    fn default() -> Self {
        let file: File =
            yaml::parse(DEFAULTS, Path::new("config.yaml")).expect("the built-in config is valid");
        Self {
            theme: Theme::default(),
            light: Some(Theme::default_light()),
            themes_dir: PathBuf::new(),
            history: file.history.unwrap_or_default(),
            colors: None,
            ascii: None,
            mouse: true,
            layout: None,
            panels: None,
            tmux_prefix: None,
            notify: file.notify.unwrap_or_default(),
            away: file.away.and_then(|away| away.0.0),
            prefix: file.prefix.expect("the built-in config has a prefix").0,
            repeat: file.repeat.unwrap_or(Span::seconds(0)),
            keys: file.keys,
        }
    }
}

impl Prefs {
    /// The defaults, with the themes in `dir` to choose from.
    pub fn stock(dir: &Path) -> Self {
        Self { themes_dir: dir.join("themes"), ..Self::default() }
    }

    /// Reads `config.yaml` in `dir`, which need not exist. It is blank if that file or its theme's is.
    pub fn load(dir: &Path) -> Result<Version<Self>> {
        let path = dir.join("config.yaml");
        let text = text::read(&path)?.unwrap_or_default();
        let own: File = yaml::parse(&text, &path)?;
        let (mut prefs, mut is_blank) = (Self::stock(dir), text.trim().is_empty());
        if let Some(name) = own.theme.filter(|name| !name.eq_ignore_ascii_case("auto")) {
            let line =
                text.lines().position(|line| line.to_lowercase().starts_with("theme")).unwrap_or(0) + 1;
            let placed = |why: Refusal| refusal!(format!("{} line {line}: {why}", path.display()), why.hint);
            let theme = Theme::read(&name, &prefs.themes_dir).map_err(placed)?;
            (prefs.theme, prefs.light, is_blank) = (theme.value, None, theme.is_blank);
        }
        prefs.history = own.history.unwrap_or(prefs.history);
        prefs.colors = own.colors.and_then(|colors| colors.0.0);
        prefs.ascii = own.ascii.and_then(|ascii| ascii.0.0);
        prefs.mouse = own.mouse.and_then(|mouse| mouse.0.0).unwrap_or(prefs.mouse);
        prefs.notify = own.notify.unwrap_or(prefs.notify);
        prefs.away = own.away.map_or(prefs.away, |away| away.0.0);
        prefs.layout = own.layout.and_then(|layout| match layout {
            FirstLayout::Auto => None,
            FirstLayout::Tile => Some(Layout::Tile),
            FirstLayout::Main => Some(Layout::Main),
            FirstLayout::Tabs => Some(Layout::Tabs),
        });
        prefs.panels = own.panels.and_then(|panels| panels.0.0);
        if own.prefix.is_none() {
            prefs.tmux_prefix = settings::tmux_prefix(dir).filter(|key| *key != prefs.prefix);
        }
        if own.copy_keys == Some(CopyKeys::Emacs) {
            prefs.keys.overlay(yaml::parse(EMACS, Path::new("emacs.yaml"))?);
        }
        prefs.prefix = own.prefix.map_or(prefs.prefix, |key| key.0);
        prefs.repeat = own.repeat.unwrap_or(prefs.repeat);
        prefs.keys.overlay(own.keys);
        Ok(Version { value: prefs, is_blank })
    }

    /// The theme for a terminal with these colours.
    pub fn theme_for(&self, host: HostColors) -> &Theme {
        self.light.as_ref().filter(|_| host.is_light()).unwrap_or(&self.theme)
    }

    /// The default colours that a pane has on such a terminal, which a theme may paint over.
    pub fn pane_colors(&self, host: HostColors) -> HostColors {
        let theme = self.theme_for(host);
        HostColors {
            foreground: rgb_of(theme.text).or(host.foreground),
            background: rgb_of(theme.background).or(host.background),
        }
    }

    /// What to press for an action, such as `^B x`; for one with no key, the way through the palette.
    pub fn chord(&self, action: Action) -> String {
        let prefixed = |action| {
            self.keys.prefix.keys(action).next().map(|key| format!("{} {}", label(self.prefix), label(key)))
        };
        let direct = || self.keys.direct.keys(action).next().map(label);
        let by_palette = || Some(format!("{}{}", prefixed(Action::Palette)?, action.name()));
        prefixed(action).or_else(direct).or_else(by_palette).unwrap_or_else(|| action.name().to_owned())
    }
}
