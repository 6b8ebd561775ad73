//! Settings that the screen offers: one that tmux has, and writing a choice down.

use crate::domain::prelude::*;
use crate::formats::{text, yaml};
use crate::os::files;
use crate::term::input::Key;

/// The last prefix that the person's `tmux.conf` sets. `dir` is fleet's own folder of settings.
pub(super) fn tmux_prefix(dir: &Path) -> Option<Key> {
    let places = [std::env::home_dir()?.join(".tmux.conf"), dir.with_file_name("tmux/tmux.conf")];
    let conf = places.iter().find_map(|path| text::read(path).ok()?)?;
    let read = |line: &str| {
        let words = shlex::split(line)?;
        match words.iter().filter(|word| !word.starts_with('-')).map(String::as_str).collect::<Vec<_>>()[..] {
            ["set" | "set-option", "prefix", key] => key.parse().ok(),
            _ => None,
        }
    };
    conf.lines().rev().find_map(read)
}

/// Sets one key at the top of `config.yaml` in `dir`, and leaves its other lines as they are. Blocks.
pub fn remember(dir: &Path, key: &str, value: &str) -> Result<()> {
    let path = dir.join("config.yaml");
    // It may be a link into a repo of dotfiles.
    let path = path.canonicalize().unwrap_or(path);
    let (old, entry) = (text::read(&path)?.unwrap_or_default(), format!("{key}: {}", json!(value)));
    let mut lines: Vec<&str> = old.lines().collect();
    let is_its =
        |line: &&str| line.split_once(':').is_some_and(|(name, _)| name.trim_end().eq_ignore_ascii_case(key));
    match lines.iter().position(is_its) {
        Some(place) => lines[place] = &entry,
        None => lines.push(&entry),
    }
    let new = lines.join("\n") + "\n";
    let unsafe_to_edit =
        |_| refusal!(format!("{} was left as it is", path.display()), "put `{entry}` in it yourself");
    yaml::parse::<super::File>(&new, &path).map_err(unsafe_to_edit)?;
    files::store(&path, new.as_bytes())
}
