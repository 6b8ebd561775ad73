//! Reading what the fleet has written down: documents, and the timeline.

use std::path::Path;

use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::app::kernel::verb::{items, table, text};
use crate::app::{Access, Caller, Context, Effect, ForClients, Outcome, Step, Verb};
use crate::domain::Refusal;
use crate::search::{self, Hit};

/// The most results that one call gives.
const MOST: usize = 1000;
/// How many more hits are read, since those in one thread count once.
const SPARE: usize = 40;

/// Search documents, threads, saved contexts, issues, goals and tasks.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchDocs {
    /// Words to look for.
    query: String,
    /// More words.
    #[serde(skip)]
    words: Vec<String>,
    /// The most hits to give; 10 unless given.
    #[arg(long)]
    limit: Option<usize>,
}

impl Verb for SearchDocs {
    const NAME: &str = "search_docs";
    const COMMAND: &[&str] = &["search"];
    const ACCESS: Access = Access::Tool;
    const DOING: &str = "Reading the documents";

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let documents = cx.documents.clone();
        let limit = self.limit.unwrap_or(10).min(MOST);
        let search = move || documents.wait().search(&self.query, limit + SPARE);
        Ok(Outcome::work(search, move |hits, cx| {
            let bus = cx.records.ledger().bus();
            let describe = |hit: Hit| {
                let mut described = json!(hit);
                if let Some(thread) = search::thread_of(&hit.path, bus) {
                    described["thread"] = json!(thread.id());
                }
                described
            };
            let hits: Vec<_> =
                search::fold_threads(hits, bus).into_iter().take(limit).map(describe).collect();
            Outcome::done(json!({"hits": hits}))
        }))
    }

    fn localize(&mut self, _: &Path) {
        self.query.extend(self.words.drain(..).map(|word| format!(" {word}")));
    }

    fn show(result: &Value) -> String {
        let hit = |hit: &Value| {
            let place = hit["thread"].as_str().map_or_else(
                || format!("{}:{}", text(hit, "path"), hit["line"]),
                |id| format!("thread {id}"),
            );
            format!("{place}  {}\n    {}", text(hit, "title"), text(hit, "snippet"))
        };
        table(items(result, "hits").map(|found| vec![hit(found)]), "Nothing matches.")
    }
}

/// Show a document to the operator.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenDocument {
    /// In the project, or such as `home:spec.md`.
    path: String,
}

impl Verb for OpenDocument {
    const NAME: &str = "open_document";
    const COMMAND: &[&str] = &["open"];
    const ACCESS: Access = Access::Tool;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let full = cx.paths.project.join(&self.path);
        let path = match (full.strip_prefix(&cx.paths.home), full.strip_prefix(&cx.paths.project)) {
            (Ok(in_home), _) => format!("home:{}", in_home.display()),
            (_, Ok(in_project)) => in_project.display().to_string(),
            _ => self.path,
        };
        let documents = cx.documents.clone();
        Ok(Outcome::work(
            move || documents.wait(),
            move |index, cx| {
                if index.text(&path).is_none() {
                    let near = index.fuzzy(&path, 1).pop().map(|near| format!("did you mean {}?", near.path));
                    let hint = near.unwrap_or_else(|| {
                        "give the path of a markdown file, as search_docs does".to_owned()
                    });
                    return Err(Refusal::new(format!("there is no document {path:?}"), hint));
                }
                let result = json!({"path": path, "shown": cx.presence.clients > 0});
                cx.effects.push(Effect::Clients(ForClients::Open(path)));
                Outcome::done(result)
            },
        ))
    }
}

/// Read what the fleet did lately.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadTimeline {
    /// How many of the latest events to give; 50 unless given.
    #[arg(long)]
    limit: Option<usize>,
}

impl Verb for ReadTimeline {
    const NAME: &str = "read_timeline";
    const COMMAND: &[&str] = &["timeline"];
    const ACCESS: Access = Access::Tool;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let mut events: Vec<_> = cx.timeline.after(0).rev().take(self.limit.unwrap_or(50)).collect();
        events.reverse();
        Outcome::done(json!({"events": events}))
    }

    fn show(result: &Value) -> String {
        let zone = TimeZone::system();
        let row = |event: &Value| {
            let at =
                text(event, "at").parse::<Timestamp>().unwrap_or_default().to_zoned_datetime(zone.clone());
            let [who, kind, what] = ["who", "kind", "text"].map(|key| text(event, key).to_owned());
            vec![at.strftime("%H:%M:%S").to_string(), who, kind, what]
        };
        table(items(result, "events").map(row), "Nothing has happened yet.")
    }
}
