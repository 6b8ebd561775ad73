//! What happened while the operator was away.

use crate::domain::Span;
use crate::domain::away::Summary;
use crate::domain::timeline::EventKind;
use crate::ui::prelude::*;

/// The shortest lapse of attention after which a summary is offered.
const LAPSE: Span = Span::seconds(300);
const WIDTH: u16 = 72;
/// How many failures and needs are listed.
const FEW: usize = 5;

struct Away {
    summary: Summary,
    /// How long they were gone, in words.
    length: String,
    scroll: Scroll,
}

/// When agents first did something after event `seen`, if that is so long ago that the operator has lost track.
pub fn unseen_since(world: &World, seen: u64) -> Option<Timestamp> {
    let mut news = world.timeline.after(seen);
    let first = news.find(|event| event.kind != EventKind::State && event.who.agent().is_some())?;
    (LAPSE.after(first.at) <= world.now).then_some(first.at)
}

/// The summary of the time since `left`; none if nothing happened.
pub fn away(left: Timestamp, world: &World) -> Option<Step> {
    let summary = Summary::of(world.timeline, left);
    let is_news = !summary.is_empty() || world.needs.iter().any(|need| need.since > left);
    is_news.then(|| Step::open(Away { summary, length: world.age(left), scroll: Scroll::default() }))
}

impl Away {
    fn lines(&self, look: Look) -> Vec<Line<'static>> {
        let Look { theme, world, .. } = look;
        let needs = world
            .needs
            .iter()
            .map(|need| Line::from(vec!["▲ ".fg(theme.warning), need.title.clone().fg(theme.text)]));
        // A failure that still stands is among the needs.
        let past = self
            .summary
            .failures
            .iter()
            .rev()
            .filter(|failure| world.needs.iter().all(|need| need.title != failure.text));
        let failures = past.map(|failure| {
            Line::from(vec![
                "✗ ".fg(theme.error),
                look.party(&failure.who),
                format!("  {}", failure.text).fg(theme.text),
            ])
        });
        let column = self.summary.agents.keys().map(|who| who.short().len() + 2).max().unwrap_or(0);
        let agents = self.summary.agents.iter().flat_map(|(who, doings)| {
            let tally =
                Some(doings.tally()).filter(|tally| !tally.is_empty()).map(|tally| tally.fg(theme.text));
            let texts = tally.into_iter().chain(doings.notes().into_iter().map(move |note| look.muted(note)));
            texts.enumerate().map(move |(row, text)| {
                let mut name = look.party(who);
                name.content = format!("{:column$}", if row == 0 { &name.content } else { "" }).into();
                Line::from(vec![name, text])
            })
        });
        let few = |mut lines: Vec<Line<'static>>| {
            let more = lines.split_off(FEW.min(lines.len())).len();
            lines.extend((more > 0).then(|| look.muted(format!("  and {more} more")).into()));
            lines
        };
        let done =
            if self.summary.partial { "Done (the timeline keeps only the latest part)" } else { "Done" };
        let today = world.usage.spent(None, world.today());
        let used = (!today.is_nothing()).then(|| Line::from(today.to_string().fg(theme.text)));
        let sections = [
            ("Needs you now", few(needs.collect())),
            ("Failed", few(failures.collect())),
            (done, agents.collect()),
            ("Used today", used.into_iter().collect()),
        ];
        let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
        sections
            .flat_map(|(title, lines)| {
                [Line::default(), look.muted(title).bold().into()].into_iter().chain(lines)
            })
            .collect()
    }
}

impl Dialog for Away {
    fn title(&self, _: Look) -> String {
        format!("While you were away ({})", self.length)
    }

    fn size(&self, look: Look, _: Size) -> Size {
        Size { cols: WIDTH, rows: u16::try_from(self.lines(look).len() + 1).unwrap_or(u16::MAX) }
    }

    fn hints(&self, look: Look) -> Vec<(Nav, &'static str)> {
        let needs = (!look.world.needs.is_empty()).then_some((Nav::Open, "what needs you"));
        let more = (!self.scroll.is_at_end()).then_some((Nav::PageDown, "more"));
        [(Nav::Back, "close")].into_iter().chain(needs).chain(more).collect()
    }

    fn refresh(&mut self, look: Look, area: Rect) -> Vec<Step> {
        (self.scroll.lines, self.scroll.height) = (self.lines(look), area.height);
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.scroll.draw(canvas, area);
    }

    /// Any letter closes it, so that someone who just starts typing is held up by one key at most.
    fn character(&mut self, _: char, _: Look) -> Option<Vec<Step>> {
        Some(vec![Step::Close])
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        match nav {
            Nav::Up | Nav::Down | Nav::PageUp | Nav::PageDown | Nav::Top | Nav::Bottom => {
                self.scroll.nav(nav);
                Vec::new()
            }
            Nav::Open if !look.world.needs.is_empty() => vec![Step::Close, Step::Do(Action::Needs)],
            _ => vec![Step::Close],
        }
    }
}
