//! The threads of mail: those that need you, the recent, the archived, and last fleet's own notices.

use super::{Panel, Row, Rows};
use crate::app::mail::CloseThread;
use crate::domain::bus::{MailState, Priority, Standing, Thread};
use crate::ui::dialogs::ThreadView;
use crate::ui::prelude::*;

pub const PANEL: Panel = Panel {
    title: "Bus",
    action: Action::Bus,
    add: Action::SpawnAgent,
    is_used: |_| true,
    rows,
    empty: |world| {
        format!(
            "No mail yet. What agents tell each other shows here.\n{} writes to one.",
            world.prefs.chord(Action::Message)
        )
    },
    hints: &[(Nav::Open, "read"), (Nav::Reply, "reply"), (Nav::Write, "write"), (Nav::Close, "close thread")],
    act,
};

const SHELVES: [(Standing, &str); 3] =
    [(Standing::NeedsAttention, "Needs you"), (Standing::Recent, "Recent"), (Standing::Archived, "Archived")];

fn rows<'a>(look: Look<'a>, filter: &'a str, _: u16) -> Rows<'a> {
    let is_wanted = move |thread: &&Thread| {
        let first = thread.first();
        filter.is_empty()
            || has_words(&format!("{:#} {:#} {} {}", first.from, first.to, first.subject, first.id), filter)
    };
    let is_notice = |standing, thread: &Thread| {
        standing != Standing::NeedsAttention
            && thread.posts().len() == 1
            && thread.first().from == Party::Fleet
    };
    let talk =
        move |standing| look.world.bus.shelf(standing).filter(move |thread| !is_notice(standing, thread));
    let shelf = move |(standing, title): (Standing, &'static str)| {
        let mut threads = talk(standing).filter(is_wanted).peekable();
        let count = (standing == Standing::NeedsAttention).then(|| look.world.bus.shelf(standing).len());
        let color = if standing == Standing::NeedsAttention { look.theme.warning } else { look.theme.muted };
        let mut heading = Row {
            id: None,
            ..Row::new(
                "",
                title.fg(color).bold(),
                Line::from_iter(count.map(|count| count.to_string().fg(look.theme.faint))),
            )
        };
        if SHELVES[..standing as usize].iter().any(|(above, _)| talk(*above).next().is_some()) {
            heading.lines.insert(0, Default::default());
        }
        threads
            .peek()
            .map(|_| heading)
            .into_iter()
            .chain(threads.map(move |thread| row(look, thread, standing)))
    };
    let notices = SHELVES.into_iter().flat_map(move |(standing, _)| {
        look.world.bus.shelf(standing).filter(move |thread| is_notice(standing, thread))
    });
    let notices = notices.filter(is_wanted).enumerate().flat_map(move |(place, thread)| {
        let mut heading =
            Row { id: None, ..Row::new("", look.muted("Notices from fleet").bold(), Line::default()) };
        heading.lines.insert(0, Default::default());
        (place == 0).then_some(heading).into_iter().chain([notice(look, thread)])
    });
    Box::new(SHELVES.into_iter().flat_map(shelf).chain(notices))
}

fn notice(look: Look, thread: &Thread) -> Row {
    let to = thread.first().recipients.first().map(|to| look.party(to));
    let subject = format!(" {}", thread.first().subject).fg(look.theme.faint);
    Row::new(thread.id(), Line::from_iter(to.into_iter().chain([subject])), Line::default())
}

fn row(look: Look, thread: &Thread, standing: Standing) -> Row {
    let (theme, first) = (look.theme, thread.first());
    let mark = match (standing, thread.posts()[0].state()) {
        _ if thread.open_question().is_some() => "? ".fg(theme.warning).bold(),
        (Standing::NeedsAttention, _) => "! ".fg(theme.warning).bold(),
        (Standing::Archived, _) => "✓ ".fg(theme.faint),
        (_, MailState::Answered) => "✓ ".fg(theme.success),
        _ if first.priority == Priority::Info => "· ".fg(theme.muted),
        (_, MailState::Queued) => "◌ ".fg(theme.info),
        (_, MailState::Delivered) => "› ".fg(theme.info),
    };
    let mut parties = look.route(first);
    parties.spans.insert(0, mark);
    let aged = (standing == Standing::NeedsAttention).then(|| thread.updated());
    let when = aged.map_or_else(|| look.world.clock(thread.updated()), |since| look.world.age(since));
    let mut row = Row { aged, ..Row::new(thread.id(), parties, when.fg(theme.faint)) };
    let subject = format!("  {}", first.subject).fg(if standing == Standing::Archived {
        theme.faint
    } else {
        theme.text
    });
    let count = Some(thread.posts().len())
        .filter(|count| *count > 1)
        .map(|count| format!("({count})").fg(theme.faint));
    row.lines.push((subject.into(), Line::from_iter(count)));
    row
}

fn act(nav: Nav, id: &str, world: &World) -> Option<Step> {
    let thread = world.bus.find(id).ok()?;
    match nav {
        Nav::Open | Nav::Reply => Some(Step::open(ThreadView::new(thread.id(), nav == Nav::Reply))),
        Nav::Close if !thread.is_closed() => Some(CloseThread { thread: id.to_string() }.into()),
        _ => None,
    }
}
