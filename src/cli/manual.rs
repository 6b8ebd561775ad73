//! What is made from the grammar: man pages, and the reference in the docs.

use std::fs;

use super::{grammar, output};
use crate::domain::prelude::*;
use crate::os::files;

pub fn pages(folder: Option<&Path>) -> Result<()> {
    let command = grammar::command().disable_help_subcommand(true);
    let Some(folder) = folder else {
        let mut page = Vec::new();
        // Writing to memory cannot fail.
        let _ = clap_mangen::Man::new(command).render(&mut page);
        return output::raw(&page);
    };
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(command, folder))
        .map_err(|error| files::refusal("write", folder, &error))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::{self, Access};

    fn row(words: &[&str], command: &clap::Command) -> String {
        let verb = app::catalog().find(|verb| verb.command == words).map(|verb| {
            let mark = match verb.access {
                Access::Tool(_) => "†",
                Access::Anyone => "\\*",
                _ => "",
            };
            format!(" (`{}`{mark})", verb.name)
        });
        let about = command.get_about().unwrap().to_string();
        let first = about.split(". ").next().unwrap_or_default();
        format!("- `{}`{}: {first}\n", command.get_name(), verb.unwrap_or_default())
    }

    #[test]
    fn the_reference_lists_every_command() {
        const HEADING: &str = "## `fleet`\n";
        let root = grammar::command();
        let shown = root.get_subcommands().filter(|command| !command.is_hide_set());
        let (groups, plain): (Vec<_>, Vec<_>) = shown.partition(|command| command.has_subcommands());
        let mut lists: String = plain.iter().map(|command| row(&[command.get_name()], command)).collect();
        for group in groups {
            let name = group.get_name();
            lists += &format!("\n## `fleet {name}`\n\n");
            lists.extend(group.get_subcommands().map(|command| row(&[name, command.get_name()], command)));
        }
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference/commands.md");
        let page = fs::read_to_string(&path).unwrap();
        let wanted = format!("{}{HEADING}\n{lists}", page.split(HEADING).next().unwrap());
        if std::env::var_os("UPDATE_DOCS").is_some() {
            return fs::write(path, wanted).unwrap();
        }
        assert!(
            page == wanted,
            "docs/reference/commands.md is out of date: run this test with UPDATE_DOCS=1"
        );
    }
}
