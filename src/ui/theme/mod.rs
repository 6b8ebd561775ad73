//! The colours and marks that the screen is drawn with. See `docs/reference/keys.md`.

mod file;
mod glyphs;
#[cfg(test)]
mod tests;

use ratatui::style::Color;

use self::file::ThemeFile;
use crate::domain::prelude::*;
use crate::formats::{text, yaml};
use crate::home::fallback::Version;
use crate::term::outer::rgb_of;

pub use self::glyphs::Glyphs;

macro_rules! built_in {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../../themes/", $name, ".yaml")))),*] };
}

/// The name and text of each theme in `themes/`.
const BUILT_IN: &[(&str, &str)] =
    built_in!("dark", "light", "harbor", "ember", "moss", "dusk", "paper", "frost", "colorblind", "terminal");

/// A colour for each role on the screen. `Color::Reset` is the terminal's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Theme {
    pub name: String,
    pub text: Color,
    /// Secondary text.
    pub muted: Color,
    /// Text that may be overlooked, such as times and placeholders.
    pub faint: Color,
    pub accent: Color,
    pub border: Color,
    pub border_focus: Color,
    pub success: Color,
    pub warning: Color,
    pub error: Color,
    pub info: Color,
    pub background: Color,
    /// The background of the bars, and of code.
    pub bar: Color,
    /// The background of what is selected.
    pub selection: Color,
    /// Text on a background of `accent`.
    pub on_accent: Color,
    /// Never empty.
    agents: Vec<Color>,
}

impl Theme {
    /// The theme called `name`: the file in `user_dir` if there is one, else the built-in one.
    pub fn load(name: &str, user_dir: &Path) -> Result<Self> {
        Self::read(name, user_dir).map(|version| version.value)
    }

    /// The same, and whether its file is blank.
    pub fn read(name: &str, user_dir: &Path) -> Result<Version<Self>> {
        let name = name.trim();
        let own = user_files(user_dir).into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        let Some((name, path)) = own else {
            return Self::built_in(name).map(|value| Version { value, is_blank: false }).ok_or_else(|| {
                let names = Self::names(user_dir);
                Refusal::unknown("theme", name, &names, &format!("choose one of {}", names.join(", ")))
            });
        };
        let text = text::read(&path)?.unwrap_or_default();
        let file: ThemeFile = yaml::parse(&text, &path)?;
        let base = match &file.extends {
            Some(yaml::Written(base)) => base.0.clone(),
            None => Self::built_in(&name).unwrap_or_default(),
        };
        Ok(Version { value: file.over(Self { name, ..base }), is_blank: text.trim().is_empty() })
    }

    /// The name of every theme: the built-in ones, then the user's.
    pub fn names(user_dir: &Path) -> Vec<String> {
        let mut names: Vec<String> = BUILT_IN.iter().map(|(name, _)| (*name).into()).collect();
        for (own, _) in user_files(user_dir) {
            if !names.iter().any(|name| name.eq_ignore_ascii_case(&own)) {
                names.push(own);
            }
        }
        names
    }

    /// The default for a terminal with a light background.
    pub fn default_light() -> Self {
        Self::built_in("light").expect("the built-in themes are tested")
    }

    /// The colour of the agent in `slot`; past the last colour they repeat.
    pub fn agent(&self, slot: usize) -> Color {
        self.agents[slot % self.agents.len()]
    }

    /// The same as `#rrggbb`, taking a colour of the terminal's palette to be xterm's.
    pub fn agent_hex(&self, slot: usize) -> String {
        let [red, green, blue] = rgb_of(self.agent(slot)).unwrap_or([0x80; 3]);
        format!("#{red:02x}{green:02x}{blue:02x}")
    }

    fn built_in(name: &str) -> Option<Self> {
        let (name, text) = BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        let file: ThemeFile = yaml::parse(text, Path::new(name)).ok()?;
        Some(file.over(file::colorless(name)))
    }
}

impl Default for Theme {
    fn default() -> Self {
        Self::built_in("dark").expect("the built-in themes are tested")
    }
}

/// The themes in `dir`, by name. A name is only ever matched against these, so it cannot leave the folder.
fn user_files(dir: &Path) -> Vec<(String, PathBuf)> {
    let named = |path: PathBuf| {
        let (name, extension) = path.file_name()?.to_str()?.rsplit_once('.')?;
        let is_theme = matches!(extension.to_lowercase().as_str(), "yaml" | "yml") && !name.starts_with('.');
        is_theme.then(|| (name.to_owned(), path.clone()))
    };
    crate::os::files::children(dir).into_iter().filter_map(named).collect()
}
