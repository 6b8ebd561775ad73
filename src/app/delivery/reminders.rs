//! A model that answers in its pane, and never calls `reply_to_thread`.
//!
//! It is reminded once. If its turn ends again with no reply, its last words go to whoever asked.

use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::bus::{MailState, Standing, Thread};
use crate::domain::config::Mode;
use crate::domain::text::head;
use crate::domain::waits::Wait;

/// How many threads one reminder names.
const NAMED: usize = 10;

/// Acts on the end of a turn, and returns the reminder if one is due.
pub fn turn_ended(cx: &mut Context, prefix: &Prefix, last_words: Option<&str>) -> Option<String> {
    let party = prefix.party();
    let asks = |message: &&Message| cx.settings.config().delivery.mode(message.priority) <= Mode::NextPrompt;
    let owed =
        cx.records.bus.owed(&party).filter(asks).filter(|message| !is_waiting_on_others(cx, &party, message));
    let (reminded, mut fresh): (Vec<_>, Vec<_>) =
        owed.map(|message| message.id.clone()).partition(|id| cx.records.bus.was_reminded(id));

    let said = &mut cx.panes.cli_mut(prefix)?.mail.unsent_words;
    let now = last_words.map(str::trim).filter(|words| !words.is_empty()).map(str::to_owned);
    // The answer is mostly in what it said before the reminder.
    let mut words: Vec<String> = said.take().into_iter().chain(now.clone()).collect();
    // Gemini CLI gives all that was said in the turn, and so repeats the earlier words.
    if matches!(&words[..], [before, after] if after.starts_with(before.as_str())) {
        words.remove(0);
    }
    *said = now.filter(|_| !fresh.is_empty());

    let words = if words.is_empty() { "(none)".to_owned() } else { words.join("\n\n") };
    let words = head(&words, Message::BODY_LIMIT / 2);
    for id in reminded {
        let body =
            format!("({prefix} ended its turn without replying. Fleet passes on its last words.)\n\n{words}");
        let reply = cx.records.bus.thread(&id).map(|thread| mail::compose_reply(cx, &party, thread, body));
        if let Some(Ok(reply)) = reply {
            mail::send(cx, reply);
        }
    }

    fresh.truncate(NAMED);
    let threads = fresh.iter().map(ToString::to_string).reduce(|list, id| format!("{list}, {id}"))?;
    cx.record(Fact::Reminded { ids: fresh });
    Some(format!(
        "[fleet] You have not answered thread {threads}, and what you print does not reach its sender. \
         Call reply_to_thread now, if only to say what happens next."
    ))
}

/// Whether it has since asked someone else, or handed work in or out, and is right to end its turn until it hears.
fn is_waiting_on_others(cx: &Context, party: &Party, asked: &Message) -> bool {
    let is_open_ask = |thread: &Thread| {
        let (first, ladder) = (&thread.posts()[0], cx.settings.config().delivery);
        let wants_answer =
            first.message.is_direct() && ladder.mode(first.message.priority) <= Mode::NextPrompt;
        first.message.from == *party
            && first.message.date >= asked.date
            && wants_answer
            && first.state() != MailState::Answered
    };
    let since = |standing| cx.records.bus.shelf(standing).take_while(|thread| thread.updated() >= asked.date);
    let is_later = |wait: &Wait| wait.agent == *party && wait.since >= asked.date;
    cx.state.waits.all().iter().any(is_later)
        || since(Standing::NeedsAttention).chain(since(Standing::Recent)).any(is_open_ask)
}
