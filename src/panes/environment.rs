//! The variables that a new pane gets.

use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::os::process;
use crate::{git, harness};

/// What tells a program which terminal, multiplexer or fleet it is in. In a pane each would be a lie.
const STALE: [&str; 17] = [
    "TMUX",
    "TMUX_PANE",
    "STY",
    "WINDOW",
    "WINDOWID",
    "TERM_SESSION_ID",
    "LC_TERMINAL",
    "LC_TERMINAL_VERSION",
    "VTE_VERSION",
    "WT_SESSION",
    "COLUMNS",
    "LINES",
    "OLDPWD",
    "SSH_TTY",
    "FLEET_AGENT",
    "FLEET_HOME",
    "FLEET_TASK",
];
const STALE_FAMILIES: [&str; 7] =
    ["ZELLIJ", "KITTY_", "WEZTERM_", "ITERM_", "GHOSTTY_", "ALACRITTY_", "KONSOLE_"];

/// The server's own environment, made fit for panes.
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    pub fn inherit(paths: &FleetPaths) -> Self {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let mut variables: BTreeMap<_, _> = inherited.filter(|(name, _)| !is_stale(name)).collect();
        let own = [
            ("TERM", "xterm-256color".to_owned()),
            ("COLORTERM", "truecolor".to_owned()),
            ("TERM_PROGRAM", "fleet".to_owned()),
            ("TERM_PROGRAM_VERSION", env!("CARGO_PKG_VERSION").to_owned()),
            ("SSH_AUTH_SOCK", text(&paths.ssh_agent())),
        ];
        let places = paths.variables().into_iter().map(|(name, path)| (name, text(path)));
        variables.extend(own.into_iter().chain(places).map(|(name, value)| (name.to_owned(), value)));

        // A shell agent fetches its mail with `fleet`, which may have been run from outside the PATH.
        let path =
            variables.entry("PATH".to_owned()).or_insert_with(|| "/usr/local/bin:/usr/bin:/bin".to_owned());
        if !std::env::split_paths(path).any(|folder| folder.join("fleet").is_file())
            && let Some(folder) = process::own_path().parent()
        {
            *path = format!("{path}:{}", text(folder));
        }
        Self(variables)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Where agent CLIs are looked for.
    pub fn search_path(&self, paths: &FleetPaths) -> String {
        format!("{}:{}", self.get("PATH").unwrap_or_default(), crate::home::login::path(paths))
    }

    pub fn variables(&self) -> BTreeMap<String, String> {
        self.0.clone()
    }
}

fn is_stale(name: &str) -> bool {
    STALE.contains(&name)
        || STALE_FAMILIES.iter().any(|family| name.starts_with(family))
        || git::REPO_VARIABLES.contains(&name)
        || harness::is_marker(name)
}
