//! The operator's absences, and what the timeline says happened during one.

use super::Span;
use super::prelude::*;
use super::text::counted;
use super::timeline::{EventKind, Timeline};

/// When the operator was last away. It outlasts the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Absence {
    /// When they left, if they are away now.
    left: Option<Timestamp>,
    /// When the last long absence began.
    last: Option<Timestamp>,
}

impl Absence {
    pub fn leave(&mut self, now: Timestamp) {
        self.left.get_or_insert(now);
    }

    /// Ends an absence, and returns when it began if it lasted for `long` or more.
    pub fn end(&mut self, now: Timestamp, long: Span) -> Option<Timestamp> {
        let left = self.left.take().filter(|left| Span::between(*left, now) >= long)?;
        self.last = Some(left);
        self.last
    }

    /// When the present absence began, or else the last long one.
    pub fn began(&self) -> Option<Timestamp> {
        self.left.or(self.last)
    }
}

/// What one agent did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Doings {
    /// Turns that ended.
    pub turns: usize,
    pub tools: usize,
    /// The files that it edited.
    pub files: BTreeSet<String>,
    /// Messages that it sent.
    pub mail: usize,
    /// Its starts and exits, and the issues that it reported or closed, in order.
    pub news: Vec<String>,
}

impl Doings {
    /// The counts in words, such as `2 turns, 1 file edited`.
    pub fn tally(&self) -> String {
        let counts = [
            (self.turns, "turn", ""),
            (self.tools, "tool call", ""),
            (self.files.len(), "file", " edited"),
            (self.mail, "message", " sent"),
        ];
        let words = counts.into_iter().filter(|(count, ..)| *count > 0);
        let words = words.map(|(count, noun, done)| counted(count, noun) + done);
        words.collect::<Vec<_>>().join(", ")
    }

    /// A line for its files and one for each piece of news, of which only a few are given.
    pub fn notes(&self) -> Vec<String> {
        const FEW: usize = 3;
        let more = |count: usize| (count > FEW).then(|| format!("and {} more", count - FEW));
        let files: Vec<_> = self.files.iter().take(FEW).cloned().chain(more(self.files.len())).collect();
        let earlier = self.news.len().saturating_sub(FEW);
        let files = (!files.is_empty()).then(|| files.join(", "));
        let skipped = (earlier > 0).then(|| format!("{earlier} earlier in the timeline, then:"));
        files.into_iter().chain(skipped).chain(self.news[earlier..].iter().cloned()).collect()
    }
}

/// What happened from some moment on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub since: Timestamp,
    /// The timeline no longer reaches back that far, so the counts are too low.
    pub partial: bool,
    pub agents: BTreeMap<Party, Doings>,
    /// Each failure once, the oldest first.
    pub failures: Vec<Failure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub who: Party,
    pub text: String,
}

impl Summary {
    pub fn of(timeline: &Timeline, since: Timestamp) -> Self {
        let partial = timeline.after(0).next().is_some_and(|oldest| oldest.seq > 1 && oldest.at > since);
        let mut summary = Self { since, partial, ..Self::default() };
        // A turn that ended meanwhile may have begun before.
        let mut in_turn = BTreeSet::new();
        for event in timeline.after(0) {
            let mut ends_turn = false;
            match event.kind {
                EventKind::State if event.text.starts_with("working") => drop(in_turn.insert(&event.who)),
                EventKind::State if event.text.starts_with("idle") => ends_turn = in_turn.remove(&event.who),
                EventKind::State if event.text.starts_with("starting") => drop(in_turn.remove(&event.who)),
                EventKind::Lifecycle if event.text.starts_with("ended") => drop(in_turn.remove(&event.who)),
                _ => {}
            }
            if event.at < since {
                continue;
            }
            if event.kind == EventKind::Failure {
                let failure = Failure { who: event.who.clone(), text: event.text.clone() };
                summary.failures.retain(|known| *known != failure);
                summary.failures.push(failure);
            } else if event.who.agent().is_some()
                || (&event.who, event.kind) == (&Party::Fleet, EventKind::Lifecycle)
            {
                let doings = summary.agents.entry(event.who.clone()).or_default();
                doings.turns += usize::from(ends_turn);
                match event.kind {
                    EventKind::Edit => doings.files.extend(event.paths.iter().cloned()),
                    EventKind::Tool => doings.tools += 1,
                    EventKind::Message => doings.mail += 1,
                    EventKind::State | EventKind::Claim => {}
                    _ => doings.news.push(event.text.clone()),
                }
            }
        }
        summary.agents.retain(|_, doings| *doings != Doings::default());
        summary
    }

    pub fn is_empty(&self) -> bool {
        self.agents.is_empty() && self.failures.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::timeline::Event;

    fn at(seconds: u64) -> Timestamp {
        Span::seconds(seconds).after(Timestamp::UNIX_EPOCH)
    }

    #[test]
    fn only_a_long_absence_is_worth_a_summary() {
        let (mut absence, long) = (Absence::default(), Span::seconds(300));
        absence.leave(at(0));
        absence.leave(at(200));
        assert_eq!(absence.end(at(300), long), Some(at(0)));
        assert_eq!(absence.end(at(900), long), None, "a second client is no return");
        absence.leave(at(1000));
        assert_eq!((absence.end(at(1010), long), absence.began()), (None, Some(at(0))));
    }

    #[test]
    fn a_summary_counts_what_agents_did_since() {
        use EventKind::{Edit, Failure, Lifecycle, Message, State};
        let mut timeline = Timeline::default();
        for (second, who, kind, text) in [
            (1, "api", State, "working"),
            (2, "api", Edit, "early.rs"),
            (11, "api", Edit, "a.rs"),
            (12, "api", Edit, "a.rs"),
            (13, "api", State, "idle"),
            (14, "api", State, "idle (error)"),
            (15, "web", State, "idle"),
            (16, "operator", Message, "→ api: hello"),
            (17, "db", Lifecycle, "ended: exit 1"),
            (18, "db", Failure, "db ended"),
            (19, "db", Failure, "db ended"),
        ] {
            timeline.push(Event {
                paths: vec![text.into()],
                ..Event::new(at(second), who.parse().unwrap(), kind, text)
            });
        }
        let summary = Summary::of(&timeline, at(10));
        let told: Vec<_> = summary
            .agents
            .iter()
            .map(|(who, did)| format!("{who} {} {:?}", did.tally(), did.notes()))
            .collect();
        assert_eq!(told, [r#"api 1 turn, 1 file edited ["a.rs"]"#, r#"db  ["ended: exit 1"]"#]);
        assert_eq!(summary.failures.len(), 1);
        assert!(Summary::of(&timeline, at(20)).is_empty());
    }
}
