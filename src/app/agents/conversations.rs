//! The conversations that could be adopted.

use std::cmp::Reverse;
use std::time::SystemTime;

use crate::app::prelude::*;
use crate::harness::{self, Archive};

/// How many are listed, and for how many days.
const LISTED: usize = 30;
const DAYS: u64 = 30;

/// List the past month's conversations in this project that no agent has.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListConversations {}

output! { Conversations { conversations: Vec<ConversationRow> } }

output! { ConversationRow { id: String, harness: String, modified: Timestamp, prompt: String } }

impl Verb for ListConversations {
    type Output = Conversations;
    const NAME: &str = "list_conversations";
    const COMMAND: &[&str] = &["agent", "conversations"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Conversations> {
        let (env, project) = (cx.environment.variables(), cx.paths.project.clone());
        let clis: Vec<_> = cx.settings.harnesses().clis().collect();
        let taken: BTreeSet<_> = cx.records.roster.iter().filter_map(|it| it.conversation.clone()).collect();
        Outcome::compute(move || {
            let (since, mut found) = (SystemTime::now() - Duration::from_secs(DAYS * 86400), Vec::new());
            for cli in clis {
                let own = Archive::of(&cli, &env).map(|archive| archive.in_folder(&project, since));
                found.extend(own.into_iter().flatten().map(|it| (cli.clone(), it)));
            }
            found.retain(|(_, it)| !taken.contains(&it.id));
            found.sort_by_key(|(_, it)| Reverse(it.modified));
            let rows = found.into_iter().take(LISTED).map(|(harness, it)| ConversationRow {
                prompt: harness::first_prompt(&harness, &it.file).unwrap_or_default(),
                modified: it.modified.try_into().unwrap_or_default(),
                id: it.id,
                harness: harness.name().to_owned(),
            });
            Ok(Conversations { conversations: rows.collect() })
        })
    }

    fn show(list: Conversations) -> String {
        let row = |it: ConversationRow| row![it.id, it.harness, it.modified.strftime("%F"), it.prompt];
        table(list.conversations.into_iter().map(row), "No conversation was begun here in the past month.")
    }
}
