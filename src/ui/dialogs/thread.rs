//! One thread of mail, and the operator's reply to it.

use ratatui::layout::Margin;

use super::links::{Link, Links};
use super::pager::{Page, Stamp};
use super::{refusal, refusal_height, rule};
use crate::app::mail::{CloseThread, ReadThread, ReplyToThread};
use crate::domain::bus::{MailState, Post, Priority, Thread, ThreadId, no_such_thread};
use crate::ui::intent::ReadOnly;
use crate::ui::later::{Later, QUICK_TEXT};
use crate::ui::markdown;
use crate::ui::prelude::*;

const WIDTH: u16 = 92;
const REPLY_ROWS: u16 = 4;

pub struct ThreadView {
    id: ThreadId,
    /// The thread, if it is not on the bus; and the search for it in the volumes, once that has begun.
    filed: Option<Thread>,
    fetching: Option<Later<Result<Option<Thread>>>>,
    scroll: Scroll,
    links: Links,
    stamp: Option<Stamp>,
    coming: Later<(Page, Vec<Link>)>,
    /// How many messages it had when it was last marked read.
    read: usize,
    reply: Editor,
    is_replying: bool,
    refused: Option<Refusal>,
}

/// The call that answers a question with the option whose number is `digit`.
pub(super) fn choose_option(thread: &ThreadId, options: &[String], digit: char) -> Option<Call> {
    let option = options.get((digit.to_digit(10)? as usize).checked_sub(1)?)?;
    Some(Call::of(ReplyToThread { thread: thread.to_string(), body: option.to_owned(), close: false }))
}

impl ThreadView {
    pub fn new(id: &ThreadId, is_replying: bool) -> Self {
        Self {
            id: id.clone(),
            filed: None,
            fetching: None,
            scroll: Scroll::default(),
            links: Links::default(),
            stamp: None,
            coming: Later::default(),
            read: 0,
            reply: Editor::multiline(),
            is_replying,
            refused: None,
        }
    }

    fn thread<'a>(&'a self, look: Look<'a>) -> Option<&'a Thread> {
        look.world.bus.thread(&self.id).or(self.filed.as_ref())
    }

    /// Looks for a thread that is not on the bus.
    fn fetch(&mut self, look: Look) -> Result<()> {
        let (archive, id) = (look.world.archive.clone(), self.id.clone());
        let fetching =
            self.fetching.get_or_insert_with(|| Later::new(look.world, true, move |_| archive.thread(&id)));
        if let Some(found) = fetching.take() {
            self.filed = Some(found?.ok_or_else(|| no_such_thread(&self.id.to_string()))?);
        }
        Ok(())
    }

    fn foot_height(&self, cols: u16) -> u16 {
        refusal_height(self.refused.as_ref(), cols) + if self.is_replying { REPLY_ROWS + 1 } else { 0 }
    }
}

/// Lays a thread out, to start at its first unread message, and finds what may be commits in it.
fn render(thread: &Thread, look: Look, cols: u16) -> Later<(Page, Vec<Link>)> {
    let part = |post: &Post| {
        // The bar sets a body apart, so that no sender can write what looks like another's heading.
        let bar = "│ ".fg(look.party(&post.message.from).style.fg.unwrap_or(look.theme.border));
        let is_unread = post.state_with(&Party::Operator) == Some(MailState::Queued);
        (heading(post, look), bar, post.message.body.clone(), is_unread)
    };
    let (parts, theme, glyphs) =
        (Vec::from_iter(thread.posts().iter().map(part)), look.theme.clone(), look.glyphs());
    let options =
        (1..).zip(thread.open_question().and_then(|message| message.options.clone()).unwrap_or_default());
    let options: Vec<_> =
        options.map(|(number, text)| Line::from(vec![look.key(format!("{number} ")), text.into()])).collect();
    let size: usize = parts.iter().map(|(_, _, body, _)| body.len()).sum();
    Later::new(look.world, size > QUICK_TEXT, move |_| {
        let (mut lines, mut links, mut start) = (Vec::new(), Vec::new(), usize::MAX);
        for (heading, bar, body, is_unread) in parts {
            start = if is_unread { start.min(lines.len()) } else { start };
            lines.push(heading);
            for mut line in markdown::render(&body, cols.saturating_sub(2), &theme, glyphs).lines {
                line.spans.insert(0, bar.clone());
                links.extend(Link::all_in(lines.len(), &line));
                lines.push(line);
            }
            lines.push(Line::default());
        }
        lines.extend(options);
        ((lines, start), links)
    })
}

fn heading(post: &Post, look: Look) -> Line<'static> {
    let (message, theme) = (&post.message, look.theme);
    let mut line = look.route(message).bold();
    let mut note = |text: String, color| line.push_span(format!("  {text}").fg(color).not_bold());
    note(look.world.clock(message.date), theme.faint);
    if let Some(person) = &message.person {
        note(format!("in the fleet of {person}"), theme.info);
    }
    if !message.verified {
        note("unverified: a dropped file".into(), theme.warning);
    }
    if message.priority != Priority::Normal {
        note(
            message.priority.to_string(),
            if message.priority == Priority::Urgent { theme.error } else { theme.muted },
        );
    }
    for (party, state) in post.states().filter(|(party, _)| **party != Party::Operator) {
        let whose = if message.recipients.len() > 1 { format!("{}: ", party.short()) } else { String::new() };
        note(format!("{whose}{state}"), if state == MailState::Queued { theme.info } else { theme.faint });
    }
    line
}

impl Dialog for ThreadView {
    fn title(&self, look: Look) -> String {
        let title = |thread: &Thread| {
            format!("{}{}", thread.first().subject, if thread.is_closed() { " (closed)" } else { "" })
        };
        self.thread(look).map(title).unwrap_or_default()
    }

    fn size(&self, look: Look, most: Size) -> Size {
        // A guess that errs high, since the text is rendered only once the width is settled.
        let cols = usize::from(WIDTH.min(most.cols).max(1));
        let posts = self.thread(look).map_or(&[][..], Thread::posts).iter().take(40);
        let rows = |post: &Post| {
            4 + post.message.body.lines().take(99).map(|line| line.len() / cols + 1).sum::<usize>()
        };
        Size { cols: WIDTH, rows: posts.map(rows).sum::<usize>().clamp(10, 200) as u16 + REPLY_ROWS + 1 }
    }

    fn hints(&self, _: Look) -> Vec<(Nav, &'static str)> {
        match self.is_replying {
            true => vec![(Nav::Open, "send"), (Nav::Back, "cancel")],
            false if self.links.has_choice() => vec![
                (Nav::Open, "show commit"),
                (Nav::Next, "next"),
                (Nav::Reply, "reply"),
                (Nav::Back, "back"),
            ],
            false => {
                let own = [(Nav::Reply, "reply"), (Nav::Back, "back"), (Nav::Close, "close thread")];
                own.into_iter().chain((!self.links.is_empty()).then_some((Nav::Next, "commits"))).collect()
            }
        }
    }

    fn refresh(&mut self, look: Look, area: Rect) -> Vec<Step> {
        if self.thread(look).is_none()
            && let Err(refusal) = self.fetch(look)
        {
            return vec![Step::Close, Step::Say(refusal.message)];
        }
        let Some(thread) = look.world.bus.thread(&self.id).or(self.filed.as_ref()) else { return Vec::new() };
        // States only advance, so their sum changes whenever one does.
        let progress =
            thread.posts().iter().flat_map(Post::states).map(|(_, state)| state as u64 + 1).sum::<u64>();
        let stamp = Stamp::new(
            look,
            area.width,
            2 * (progress + thread.posts().len() as u64) + u64::from(thread.is_closed()),
        );
        if self.stamp.as_ref() != Some(&stamp) {
            (self.coming, self.stamp) = (render(thread, look, area.width), Some(stamp));
        }
        if let Some(((lines, start), links)) = self.coming.take() {
            if self.scroll.is_at_end() {
                self.scroll.top = if self.scroll.lines.is_empty() { start } else { usize::MAX };
            }
            self.scroll.lines = lines;
            self.links.set(links, look);
        }
        self.scroll.height = area.height.saturating_sub(self.foot_height(area.width));
        if self.scroll.lines.is_empty() {
            return Vec::new();
        }
        let is_unread =
            thread.posts().iter().any(|post| post.state_with(&Party::Operator) == Some(MailState::Queued));
        let has_grown = thread.posts().len() > self.read;
        self.read = thread.posts().len();
        if has_grown && is_unread {
            return vec![
                Call { effect: ReadOnly::Notes, ..Call::of(ReadThread { thread: self.id.to_string() }) }
                    .into(),
            ];
        }
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        let text = cut_top(&mut area, self.scroll.height);
        self.scroll.draw(canvas, text);
        self.links.draw(canvas, text, &self.scroll);
        refusal(canvas, &mut area, self.refused.as_ref());
        if self.is_replying {
            let to = self.thread(canvas.look).map(|thread| thread.reply_recipients(&Party::Operator));
            let names: Vec<_> = to.iter().flatten().map(Party::short).collect();
            rule(canvas, &mut area, &format!("Reply to {}", names.join(", ")));
            canvas.tint(area, Style::new().bg(canvas.look.theme.bar));
            self.reply.draw(canvas, area.inner(Margin::new(1, 0)), "", true);
        }
    }

    fn editor(&mut self) -> Option<&mut Editor> {
        self.is_replying.then_some(&mut self.reply)
    }

    fn character(&mut self, c: char, look: Look) -> Option<Vec<Step>> {
        let options = look.world.bus.thread(&self.id)?.open_question()?.options.as_ref()?;
        Some(vec![choose_option(&self.id, options, c)?.awaited().into()])
    }

    fn nav(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        match nav {
            Nav::Open | Nav::Submit if self.is_replying && !self.reply.text().trim().is_empty() => {
                return vec![
                    Call::of(ReplyToThread {
                        thread: self.id.to_string(),
                        body: self.reply.text().to_owned(),
                        close: false,
                    })
                    .awaited()
                    .into(),
                ];
            }
            Nav::Up | Nav::Down if self.is_replying && self.reply.change_line(nav == Nav::Down) => {}
            Nav::Next | Nav::Previous if !self.is_replying => {
                self.links.step(nav == Nav::Next, &mut self.scroll)
            }
            Nav::Open if self.links.has_choice() => return self.links.open(None, &self.scroll),
            Nav::Diff => return self.links.open(None, &self.scroll),
            Nav::Reply | Nav::Open => {
                self.links.drop_choice();
                self.is_replying = true;
            }
            Nav::Back if self.is_replying => {
                (self.is_replying, self.reply, self.refused) = (false, Editor::multiline(), None)
            }
            Nav::Back => return vec![Step::Close],
            Nav::Close => {
                return vec![Step::Close, CloseThread { thread: self.id.to_string() }.into()];
            }
            _ => self.scroll.nav(nav),
        }
        Vec::new()
    }

    fn wheel(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        self.scroll.wheel(nav);
        Vec::new()
    }

    fn click(&mut self, link: usize, _: Look) -> Vec<Step> {
        self.links.open(Some(link), &self.scroll)
    }

    fn answered(&mut self, result: Result<Value>, _: Look) -> Vec<Step> {
        self.refused = result.err();
        if self.refused.is_none() {
            (self.is_replying, self.reply, self.scroll.top) = (false, Editor::multiline(), usize::MAX);
        }
        Vec::new()
    }

    fn has_draft(&self) -> bool {
        !self.reply.text().is_empty()
    }
}
