//! Completion in shells.

use clap_complete::Shell;

use super::{Invocation, grammar, output};
use crate::app::agents::ListFleet;
use crate::app::{self, Verb};
use crate::domain::prelude::*;
use crate::wire::link::Link;

/// Goes round the function that clap writes. `COMMANDS` stands for those that take an agent's name first.
const BASH: &str = r#"
_fleet_agents() {
    _fleet "$@"
    case "${COMP_WORDS[*]:1:COMP_CWORD-1}" in
        COMMANDS)
            [[ $2 == -* ]] || COMPREPLY=($(compgen -W "$(fleet completions bash --agents 2>/dev/null)" -- "$2"))
    esac
}
complete -F _fleet_agents -o bashdefault -o default fleet
"#;

/// Goes first in the function that clap writes.
const ZSH: &str = r#"_fleet() {
    case "${words[2,CURRENT-1]}" in
        COMMANDS)
            [[ $PREFIX == -* ]] || { compadd -- $(fleet completions zsh --agents 2>/dev/null); return }
    esac
"#;

const FISH: &str = r#"
complete -c fleet -n "contains -- (string join ' ' -- (commandline -opc)[2..]) COMMANDS" -f -a '(fleet completions fish --agents 2>/dev/null)'
"#;

/// Whether its first argument may be the name of an agent that is already there.
fn takes_agent(command: &clap::Command) -> bool {
    let help = |arg: &clap::Arg| arg.get_help().map(ToString::to_string).unwrap_or_default();
    let names_one = |arg: &clap::Arg| {
        ["prefix", "agent", "to"].contains(&arg.get_id().as_str()) || help(arg).contains("agent")
    };
    !["spawn", "adopt"].contains(&command.get_name())
        && command.get_positionals().next().is_some_and(names_one)
}

/// The commands that take an agent's name first, each in quotes.
fn naming_agents(joiner: &str) -> String {
    let root = grammar::command();
    let find = |words: &[&str]| words.iter().try_fold(&root, |command, word| command.find_subcommand(word));
    let all = app::catalog().map(|verb| verb.command).chain([&["attach"][..]]);
    let commands = all.filter(|words| find(words).is_some_and(takes_agent));
    commands.map(|words| format!("'{}'", words.join(" "))).collect::<Vec<_>>().join(joiner)
}

pub fn script(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut grammar::command(), "fleet", &mut script);
    let script = String::from_utf8_lossy(&script).into_owned();
    let own = |text: &str, joiner| text.replace("COMMANDS", &naming_agents(joiner));
    let script = match shell {
        Shell::Bash => script + &own(BASH, "|"),
        Shell::Zsh => script.replacen("_fleet() {\n", &own(ZSH, "|"), 1),
        Shell::Fish => script + &own(FISH, " "),
        _ => script,
    };
    output::raw(script.as_bytes())
}

pub fn agents(invocation: &Invocation) -> Result<()> {
    let answer =
        Link::connect(&invocation.paths()?)?.call(&invocation.identity, ListFleet::NAME, Value::Null)?;
    let list = ListFleet::output(&answer.result)?;
    output::text(&list.agents.iter().map(|agent| agent.prefix.short()).collect::<Vec<_>>().join("\n"))
}
