//! Reading what the fleet has written down: documents, and the timeline.

use jiff::tz::TimeZone;

use crate::app::ForClients;
use crate::app::prelude::*;
use crate::search::Hit;

pub const FEATURE: Feature =
    Feature { verbs: verbs! { 260: SearchDocs, OpenDocument; 280: ReadTimeline }, ..Feature::NONE };

/// The most results that one call gives.
const MOST: usize = 1000;

/// Search documents, threads, memories, issues, goals and tasks.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct SearchDocs {
    /// Words or a question. "Quotes" ask for a phrase.
    query: String,
    /// More words.
    #[serde(skip)]
    words: Vec<String>,
    /// The most hits to give; 10 unless given.
    #[arg(long)]
    limit: Option<usize>,
}

output! { Hits { hits: Vec<Hit> } }

impl Verb for SearchDocs {
    type Output = Hits;
    const NAME: &str = "search_docs";
    const COMMAND: &[&str] = &["search"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const MUTATION: Mutation = Mutation::None;
    const DOING: &str = "Reading the documents";

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Hits> {
        let documents = cx.presence.documents.clone();
        let limit = self.limit.unwrap_or(10).min(MOST);
        Outcome::compute(move || Ok(Hits { hits: documents.search(&self.query, limit)? }))
    }

    fn localize(&mut self, _: &Path) {
        self.query.extend(self.words.drain(..).map(|word| format!(" {word}")));
    }

    fn show(found: Hits) -> String {
        let row = |hit: Hit| {
            let place =
                hit.thread.map_or_else(|| format!("{}:{}", hit.path, hit.line), |id| format!("thread {id}"));
            row![format!("{place}  {}\n    {}", hit.title, hit.snippet)]
        };
        table(found.hits.into_iter().map(row), "Nothing matches.")
    }
}

/// Show a document on the screen.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct OpenDocument {
    /// In the project, or such as `home:spec.md`.
    path: String,
}

output! { Opened { path: String, shown: bool } }

impl Verb for OpenDocument {
    type Output = Opened;
    const NAME: &str = "open_document";
    const COMMAND: &[&str] = &["open"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::None;
    const TOPIC: Option<Topic> = Some(Topic::Seldom);

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Opened> {
        let full = cx.paths.project.join(&self.path);
        let path = match (full.strip_prefix(&cx.paths.home), full.strip_prefix(&cx.paths.project)) {
            (Ok(in_home), _) => format!("home:{}", in_home.display()),
            (_, Ok(in_project)) => in_project.display().to_string(),
            _ => self.path,
        };
        let documents = cx.presence.documents.clone();
        Outcome::work(
            move || documents.wait(),
            move |index, cx| {
                if index.text(&path).is_none() {
                    let near = index.fuzzy(&path, 1).pop().map(|near| format!("did you mean {}?", near.path));
                    let hint = near.unwrap_or_else(|| {
                        "give the path of a markdown file, as search_docs does".to_owned()
                    });
                    refuse!("there is no document {path:?}", hint);
                }
                let result = Opened { path: path.clone(), shown: cx.presence.clients > 0 };
                cx.effect(Effect::Clients(ForClients::Open(path)));
                Outcome::done(result)
            },
        )
    }
}

/// Read what the fleet did lately.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ReadTimeline {
    /// How many of the latest events to give; 50 unless given.
    #[arg(long)]
    limit: Option<usize>,
}

output! { EventList { events: Vec<Event> } }

impl Verb for ReadTimeline {
    type Output = EventList;
    const NAME: &str = "read_timeline";
    const COMMAND: &[&str] = &["timeline"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::None;
    const TOPIC: Option<Topic> = Some(Topic::Seldom);

    fn run(self, _: &Caller, cx: &mut Context) -> Step<EventList> {
        let mut events: Vec<_> = cx.timeline.after(0).rev().take(self.limit.unwrap_or(50)).cloned().collect();
        events.reverse();
        Outcome::done(EventList { events })
    }

    fn show(list: EventList) -> String {
        let zone = TimeZone::system();
        let row =
            |it: Event| row![zone.to_datetime(it.at).strftime("%H:%M:%S"), it.who, word(it.kind), it.text];
        table(list.events.into_iter().map(row), "Nothing has happened yet.")
    }
}
