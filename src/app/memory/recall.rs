//! Showing an agent a lesson or a decision when it first edits a file that this names.

use super::briefing;
use crate::app::prelude::*;
use crate::app::{mail, ownership};
use crate::domain::memory::{self, Memory};
use crate::domain::ownership::RepoPath;
use crate::domain::text::{brief, digest};
use crate::formats::text;
use crate::home::ladder;

/// How many are shown at one edit, and how many decisions on the bus are looked through.
const SHOWN: usize = 5;
const DECISIONS: usize = 200;

/// Has the agent told of what names the files that it has just edited, and then goes on. Each comes once in a session.
pub fn recall<T: Serialize + 'static>(
    cx: &mut Context,
    agent: Prefix,
    mut files: Vec<RepoPath>,
    then: impl FnOnce(&mut Context) -> Step<T> + Send + 'static,
) -> Step<T> {
    let Some(cli) = cx.panes.cli_mut(&agent) else { return then(cx) };
    files.retain(|file| cli.edited.insert(file.to_string()));
    if files.is_empty() {
        return then(cx);
    }
    let recorded = cx
        .records
        .bus
        .decisions()
        .take(DECISIONS)
        .map(|it| (briefing::decision(it), format!("{}\n{}", it.subject, brief(&it.body, 4000))));
    let (recorded, paths): (Vec<_>, _) = (recorded.collect(), cx.paths.clone());
    let saved = paths.home.join(memory::document(&agent));
    let find = move || {
        let lessons = Memory::parse(&text::read(&saved).ok().flatten().unwrap_or_default());
        let lessons =
            lessons.items().map(|item| (format!("You noted: {}", item.trim_start_matches("- ")), item));
        let written = ladder::written_decisions(&paths).into_iter().map(|it| (it.clone(), it));
        let all = lessons
            .chain(written.chain(recorded).map(|(shown, whole)| (format!("It was decided: {shown}"), whole)));
        let named = |(shown, whole): (String, String)| {
            Some((
                files.iter().find(|file| memory::names_file(&whole, &file.path))?.to_string(),
                brief(&shown, 600),
            ))
        };
        all.filter_map(named).collect::<Vec<_>>()
    };
    Outcome::work(find, move |mut found, cx| {
        if let Some(cli) = cx.panes.cli_mut(&agent) {
            let is_new = |(_, text): &(String, String)| cli.recalled.insert(digest(text.as_bytes(), 12));
            found = found.into_iter().filter(is_new).take(SHOWN).collect();
        }
        if let Some((file, _)) = found.first() {
            let lines: String = found.iter().map(|(_, text)| format!("- {text}\n")).collect();
            let body = format!("{lines}If your edit keeps to this, go on.");
            let notice =
                mail::notify(cx, &agent, Priority::Normal, &format!("What is known of {file}"), body);
            ownership::add_notice(cx, &agent, notice);
        }
        then(cx)
    })
}
