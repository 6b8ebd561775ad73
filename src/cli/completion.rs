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

/// Whether its first argument may be the name of an agent that is already there.
fn takes_agent(command: &clap::Command) -> bool {
    let help = |arg: &clap::Arg| arg.get_help().map(ToString::to_string).unwrap_or_default();
    let names_one = |arg: &clap::Arg| {
        ["prefix", "agent", "to"].contains(&arg.get_id().as_str()) || help(arg).contains("agent")
    };
    !["spawn", "adopt"].contains(&command.get_name())
        && command.get_positionals().next().is_some_and(names_one)
}

pub fn script(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut grammar::command(), "fleet", &mut script);
    if shell == Shell::Bash {
        let root = grammar::command();
        let find =
            |words: &[&str]| words.iter().try_fold(&root, |command, word| command.find_subcommand(word));
        let all = app::catalog().map(|verb| verb.command).chain([&["attach"][..]]);
        let commands = all.filter(|words| find(words).is_some_and(takes_agent));
        let patterns: Vec<_> = commands.map(|words| format!("'{}'", words.join(" "))).collect();
        script.extend(BASH.replace("COMMANDS", &patterns.join("|")).bytes());
    }
    output::raw(&script)
}

pub fn agents(invocation: &Invocation) -> Result<()> {
    let answer =
        Link::connect(&invocation.paths()?)?.call(&invocation.identity, ListFleet::NAME, Value::Null)?;
    let list = ListFleet::output(&answer.result)?;
    output::text(&list.agents.iter().map(|agent| agent.prefix.short()).collect::<Vec<_>>().join("\n"))
}
