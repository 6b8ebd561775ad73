//! The commands and their arguments. Most are verbs, and are made from the catalog.

use std::path::PathBuf;

use clap::{ArgMatches, Args, Subcommand};

use super::{guidance, output};
use crate::app::{self, Spec};
use crate::client;

/// What the commands that only hold other commands are for.
const GROUPS: &[(&str, &str)] = &[
    ("agent", "Add, list and steer agents"),
    ("git", "See, stage, commit and push an agent's work, or your own"),
    ("wake", "Climb the wake ladder, and see what an agent was given"),
    ("session", "Sessions that act as an agent from outside the panes"),
    ("mail", "Write and read on the bus"),
    ("pane", "Rearrange, rename and rerun panes"),
    ("window", "List and name the windows that group panes"),
    ("goal", "Set goals, advance them, and find those that have stalled"),
    ("loop", "Keep track of open loops: what was promised and is not yet done"),
    ("budget", "Let agents go on past a budget"),
    ("node", "List, check and set up the machines that run tasks"),
    ("merge", "List, review and steer the work that agents have handed in"),
    ("task", "Hand out work, and get back a verdict"),
    ("issue", "Report, list, hand over and close issues"),
];

#[derive(Args, Default)]
#[command(next_help_heading = "For every command")]
pub struct Globals {
    /// The project's folder.
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// Print JSON.
    #[arg(long, global = true)]
    pub json: bool,
    /// Act as this agent.
    #[arg(long = "as", global = true, value_name = "NAME")]
    pub acting_as: Option<String>,
    /// Tell this session apart from others that act as the same agent.
    #[arg(long, global = true, value_name = "LABEL")]
    pub session: Option<String>,
}

/// The commands that are not verbs.
#[derive(Subcommand)]
pub enum Command {
    /// Take the tour: a scratch project with scripted agents, which needs no account.
    Demo,
    /// Make the project's home, `.fleet/`, overwriting nothing.
    Init {
        /// Bring back a home that was deleted, and fail if there is none to bring back.
        #[arg(long)]
        restore: bool,
        /// Start over in place of a home that was deleted. Fleet keeps its copy of that one.
        #[arg(long, conflicts_with = "restore")]
        fresh: bool,
        /// Import a `.styloagent` folder, its workspace, or an agent-home-kit home. DIR is only read.
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
    },
    /// Start the fleet without attaching, and resume what a shutdown ended.
    Start {
        /// Launch nothing, and make no home.
        #[arg(long)]
        bare: bool,
    },
    /// Show a running fleet on this terminal.
    Attach(client::Options),
    /// Answer what needs you in all your running fleets, with plain keys and on a narrow screen.
    ///
    /// It works from any folder, and resizes no pane. With no terminal, or with --json, it prints the list.
    Phone,
    /// Call any verb by its name, and print its result as JSON.
    Call {
        /// The verb, such as `list_fleet`.
        verb: String,
        /// Its arguments as a JSON object, or `-` to read them from standard input.
        #[arg(value_name = "JSON")]
        args: Option<String>,
    },
    /// Stream the timeline as JSON lines.
    Events {
        /// Begin after the event with this `seq`, not from now.
        #[arg(long, value_name = "SEQ")]
        after: Option<u64>,
    },
    /// Show and approve the commands that the home's files name. Asks only on a terminal.
    Trust {
        /// Only show them.
        #[arg(long)]
        list: bool,
    },
    /// Check the set-up, each agent CLI and every config file.
    Doctor {
        /// Instead, try this agent CLI in the running fleet. It takes two turns of its model.
        #[arg(long = "try", value_name = "CLI")]
        trial: Option<String>,
    },
    /// Serve an agent's tools over MCP, on standard input and output.
    Mcp,
    /// Handle one of an agent CLI's hooks, in that CLI's JSON.
    Hook {
        /// The agent CLI's name.
        harness: String,
    },
    /// Stop every fleet of yours, and remove what fleet set up. Memory and unmerged work stay.
    Uninstall {
        /// Only list what would go and what would stay.
        #[arg(long)]
        dry_run: bool,
    },
    /// Print the completion script for a shell.
    Completions {
        shell: clap_complete::Shell,
        /// Print the agents' names instead, as the script for bash does.
        #[arg(long, hide = true)]
        agents: bool,
    },
    /// Print the man page.
    Man {
        /// Write it into this folder, with a page for each command.
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
    },
    #[command(hide = true)]
    Keeper {
        #[arg(long)]
        adopt: bool,
        state: PathBuf,
    },
    #[command(hide = true)]
    Server {
        #[arg(long)]
        check: bool,
        state: PathBuf,
    },
    #[command(hide = true)]
    NodeLink {
        name: String,
        #[arg(long)]
        job: bool,
    },
    #[command(hide = true)]
    NodeRun {
        /// Its folder, or in a job its id.
        run: String,
        #[arg(long, value_name = "SECONDS")]
        job: Option<u64>,
    },
    #[command(hide = true, disable_help_flag = true)]
    ScriptedAgent {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
}

/// Parses the command line, and exits if it is wrong or asks for help.
pub fn parse() -> ArgMatches {
    // Describing every verb takes longer than most commands, so the first try has only those that are named.
    let words: Vec<_> = std::env::args_os().collect();
    let is_named = |verb: &Spec| verb.command.iter().all(|name| words.iter().any(|word| word == name));
    with_verbs(is_named).try_get_matches_from(&words).unwrap_or_else(|_| {
        let typed: Vec<String> = words.iter().skip(1).map(|word| word.to_string_lossy().into()).collect();
        if typed == ["help", "all"] {
            return command().get_matches_from(["fleet", "--help"]);
        }
        command().override_help(guidance::OVERVIEW).try_get_matches_from(&words).unwrap_or_else(|error| {
            let Some(refusal) = guidance::for_guess(&typed).filter(|_| error.use_stderr()) else {
                error.exit()
            };
            output::refuse(&refusal);
            std::process::exit(error.exit_code())
        })
    })
}

fn with_verbs(is_wanted: impl Fn(&Spec) -> bool) -> clap::Command {
    let mut root = Command::augment_subcommands(clap::Command::new("fleet"));
    for verb in app::catalog().filter(|verb| is_wanted(verb)) {
        match *verb.command {
            [name] => root = root.subcommand((verb.describe)(clap::Command::new(name))),
            [group, name] => {
                if root.find_subcommand(group).is_none() {
                    let about =
                        GROUPS.iter().find(|(known, _)| *known == group).map_or("", |(_, about)| about);
                    let command = clap::Command::new(group).about(about);
                    root = root.subcommand(command.subcommand_required(true).arg_required_else_help(true));
                }
                root = root.mut_subcommand(group, |group| {
                    group.subcommand((verb.describe)(clap::Command::new(name)))
                });
            }
            _ => {}
        }
    }
    Globals::augment_args(root)
}

/// The whole grammar.
pub fn command() -> clap::Command {
    let root = with_verbs(|_| true);
    let names: Vec<_> = app::catalog().map(|verb| verb.name).collect();
    let order: Vec<_> = root.get_subcommands().map(|command| command.get_name().to_owned()).collect();
    let place = |command: &clap::Command| {
        order.iter().position(|name| name == command.get_name()).unwrap_or_default()
    };
    root.mut_subcommand("call", |call| call.after_help(format!("Verbs: {}", names.join(", "))))
        .mut_subcommands(|command| command.clone().display_order(place(&command)))
        .version(env!("CARGO_PKG_VERSION"))
        .about("A terminal multiplexer for long-lived specialist coding agents.\nWith no command, it starts this project's fleet and attaches.")
        .long_about(None)
        .max_term_width(110)
}

/// The verb that a command line names, and its arguments.
pub fn verb_in(matches: &ArgMatches) -> Option<(&'static Spec, &ArgMatches)> {
    let (mut path, mut matches) = (Vec::new(), matches);
    while let Some((name, inner)) = matches.subcommand() {
        path.push(name);
        matches = inner;
    }
    app::catalog().find(|verb| verb.command == path).map(|verb| (verb, matches))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_grammar_is_consistent() {
        super::command().debug_assert();
    }

    #[test]
    fn every_command_line_in_the_docs_parses() {
        let pages = crate::os::files::below("docs".as_ref()).into_iter().chain(["README.md".into()]);
        let texts: Vec<_> = pages.flat_map(std::fs::read_to_string).collect();
        let blocks = texts
            .iter()
            .flat_map(|text| text.split("```sh\n").skip(1))
            .flat_map(|rest| rest.split("```").next());
        let lines: Vec<_> = blocks.flat_map(str::lines).filter(|line| line.starts_with("fleet ")).collect();
        for line in &lines {
            let words = shlex::split(line.trim_end_matches('\\')).unwrap().into_iter();
            let parsed = super::command()
                .try_get_matches_from(words.take_while(|word| !word.starts_with(['<', '>', '|', '&'])));
            assert!(parsed.is_ok(), "{line}\n{}", parsed.unwrap_err());
        }
        assert!(lines.len() > 15);
    }
}
