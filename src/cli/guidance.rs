//! The first page of help, and the answers to commands that people guess at.

use super::grammar;
use crate::domain::prelude::*;

pub const OVERVIEW: &str = include_str!("../../config/help.txt");

/// The words of a guess, and the command that does what it means. `NAME` stands for the word after them.
const GUESSES: [(&str, &str); 24] = [
    (
        "review",
        "`fleet merge list` shows what waits, `fleet merge diff NAME` its diff, and `fleet merge approve NAME` merges it",
    ),
    (
        "approve",
        "`fleet merge approve NAME` merges its work, and `fleet agent approve NAME` starts one that is proposed",
    ),
    ("diff", "run `fleet merge diff NAME`"),
    ("spawn", NEW),
    ("new", NEW),
    ("add", NEW),
    ("agent new", NEW),
    ("agent add", NEW),
    (
        "agent start",
        "`fleet agent restart NAME` starts one again, and `fleet agent spawn NAME ROLE` a new one",
    ),
    ("wake", WAKE),
    ("agent wake", WAKE),
    ("sleep", SLEEP),
    ("agent sleep", SLEEP),
    ("restart", RESTART),
    ("resume", RESTART),
    ("stop", "`fleet close NAME` ends one agent's process, and `fleet stop` interrupts them all"),
    ("kill", "`fleet close NAME` ends one agent's process, and `fleet kill-server` everything"),
    ("remove", REMOVE),
    ("rm", REMOVE),
    ("agents", LIST),
    ("list", LIST),
    ("agent ls", LIST),
    ("send", "run `fleet mail send NAME SUBJECT TEXT`"),
    ("quit", "`fleet detach` leaves all running, and `fleet kill-server` stops it"),
];
const NEW: &str =
    "`fleet agent spawn NAME ROLE` starts an agent that lasts, and `fleet do PROMPT` one for a single job";
const WAKE: &str = "run `fleet agent rehydrate NAME`, or write to it";
const SLEEP: &str = "run `fleet agent dehydrate NAME`";
const RESTART: &str = "run `fleet agent restart NAME`";
const REMOVE: &str = "run `fleet agent remove NAME`";
const LIST: &str = "run `fleet agent list`";

/// What to say of a command line that could not be parsed, if it is a known guess. `words` leave out the program.
pub fn for_guess(words: &[String]) -> Option<Refusal> {
    let mut plain = Vec::new();
    let mut rest = words.iter().map(String::as_str);
    while let Some(word) = rest.next() {
        match word {
            "-C" | "--as" | "--session" => drop(rest.next()),
            _ if word.starts_with('-') => {}
            _ => plain.push(word),
        }
    }
    let is_guess = |(guess, _): &&(&str, &str)| plain.starts_with(&guess.split(' ').collect::<Vec<_>>());
    let (guess, answer) = GUESSES.iter().find(is_guess)?;
    let name = plain.get(guess.split(' ').count()).copied();
    // A real command is a guess only when it is given a name that it does not take.
    let root = grammar::command();
    let is_meant = |real: &clap::Command| name.is_none_or(|name| real.find_subcommand(name).is_some());
    if root.find_subcommand(guess).is_some_and(is_meant) {
        return None;
    }
    let typed = name
        .filter(|_| root.find_subcommand(guess).is_some())
        .map_or(guess.to_string(), |name| format!("{guess} {name}"));
    Some(refusal!("there is no command `fleet {typed}`", answer.replace("NAME", name.unwrap_or("NAME"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_that_is_suggested_exists() {
        let quoted =
            GUESSES.iter().flat_map(|(_, answer)| answer.split('`').skip(1).step_by(2)).map(str::to_owned);
        let rows = OVERVIEW.lines().filter_map(|line| line.strip_prefix("  ")?.split_once("  "));
        let listed: Vec<_> =
            rows.map(|(name, _)| name).filter(|name| !name.starts_with(['-', 'f'])).collect();
        assert!((15..=25).contains(&listed.len()), "{listed:?}");
        for line in quoted.chain(listed.iter().map(|name| format!("fleet {name}"))) {
            let mut command = &grammar::command();
            for word in line.split(' ').skip(1).filter(|word| word.starts_with(char::is_lowercase)) {
                command = command.find_subcommand(word).unwrap_or_else(|| panic!("{line}"));
            }
        }
    }
}
