//! The channel's files, gathered into threads and put on the bus.

use jiff::SignedDuration;

use super::letter::{self, Letter};
use crate::domain::bus::{MailState, Message, MessageId};
use crate::domain::prelude::*;
use crate::domain::{Address, Fact};
use crate::home;
use crate::setup::import::Import;
use crate::setup::import::source::{get, name_of, word};

/// The archive goes first, so that a file that lies in both places counts as archived.
const FOLDERS: [&str; 5] =
    ["channel/archive/inbox", "channel/archive/outbox", "channel/archive", "channel/inbox", "channel/outbox"];
const VIEW: &str = "bus-view-state.json";

struct Piece {
    path: String,
    /// Its name in lower case, less `.reply`, `.reply-1` and `.md`.
    stem: String,
    id: MessageId,
    letter: Letter,
    date: Timestamp,
    is_reply: bool,
    is_archived: bool,
}

pub fn import(import: &mut Import, mut known: Vec<Prefix>) -> Result<()> {
    let pieces = read(import)?;
    known.extend(import.ledger.roster.iter().map(|agent| agent.prefix.clone()));
    known.extend(pieces.iter().filter_map(|piece| piece.letter.from.as_ref()?.agent().cloned()));
    let (replies, asks): (Vec<_>, Vec<_>) = pieces.into_iter().partition(|piece| piece.is_reply);

    let mut threads: BTreeMap<String, Vec<Piece>> = BTreeMap::new();
    for mut piece in asks {
        let (to, rest) = letter::addressee(&piece.stem, &known).unzip();
        piece.letter.to = piece.letter.to.take().or(to).filter(|to| *to != Address::One(Party::Fleet));
        if piece.letter.to.is_none() {
            import.report.leave(&piece.path, "neither its name nor a To header says whom it is for");
            continue;
        }
        threads.entry(letter::slug(rest.unwrap_or(&piece.stem)).to_owned()).or_default().push(piece);
    }
    for piece in replies {
        let unsigned = piece.letter.from.as_ref().and_then(|from| piece.stem.strip_prefix(from.as_str()));
        let unaddressed = letter::addressee(&piece.stem, &known)
            .filter(|(to, _)| known.iter().any(|name| name.as_str() == format!("{to:#}")));
        let slugs = [Some(&*piece.stem), unsigned, unaddressed.map(|(_, rest)| rest)];
        let slug = slugs
            .into_iter()
            .flatten()
            .map(letter::slug)
            .find(|slug| threads.contains_key(*slug))
            .unwrap_or(&piece.stem)
            .to_owned();
        threads.entry(slug).or_default().push(piece);
    }

    let view = import.data(VIEW);
    let mut threads: Vec<_> = threads.into_iter().collect();
    threads.sort_by_key(|(_, pieces)| pieces.iter().map(|piece| piece.date).max());
    threads.into_iter().try_for_each(|(slug, pieces)| post_thread(import, &slug, pieces, &view))
}

fn read(import: &mut Import) -> Result<Vec<Piece>> {
    let mut pieces: BTreeMap<MessageId, Piece> = BTreeMap::new();
    // Mail from after an agent fell asleep would wake it.
    let latest = import.now.checked_sub(SignedDuration::from_secs(1)).unwrap_or(import.now);
    for path in FOLDERS.map(|folder| import.source.documents(folder)).concat() {
        let Some(text) = import.prose(&path)? else { continue };
        let (name, letter) = (name_of(&path).to_lowercase(), letter::parse(&text));
        // The folder is no part of it, so that a message that was archived since the last import is still known.
        let id = MessageId::of(&[&name, &text.replace(&path, "")]);
        if let Some(twin) = pieces.get(&id) {
            import.report.leave(&path, format!("it is a copy of {}", twin.path));
        } else if text.trim().is_empty() {
            import.report.leave(&path, "it is empty");
        } else if let Err(fault) = Message::check_body(&letter.body) {
            import.report.leave(&path, fault);
        } else {
            let modified = || import.source.modified(&path)?.try_into().ok();
            let stem = name.trim_end_matches(".md");
            let is_count = |end: &str| end.chars().all(|c| c == '-' || c.is_ascii_digit());
            let answered = stem.rsplit_once(".reply").filter(|(_, end)| is_count(end)).map(|(stem, _)| stem);
            let piece = Piece {
                stem: answered.unwrap_or(stem).to_owned(),
                id: id.clone(),
                date: letter.date.or_else(modified).unwrap_or(latest).min(latest),
                is_reply: answered.is_some() || (path.contains("/outbox/") && letter.to.is_none()),
                is_archived: path.starts_with("channel/archive/"),
                letter,
                path,
            };
            pieces.insert(id, piece);
        }
    }
    Ok(pieces.into_values().collect())
}

/// Whether it was answered or archived. An archived reply says nothing of a later message that uses its slug again.
fn is_closed(slug: &str, pieces: &[Piece], view: &Value) -> bool {
    let last_live =
        pieces.iter().filter(|piece| !piece.is_reply && !piece.is_archived).map(|piece| piece.date).max();
    let answers = |piece: &Piece| piece.is_reply && (!piece.is_archived || Some(piece.date) >= last_live);
    let is_put_away =
        get(view, "Archived").as_array().is_some_and(|slugs| slugs.iter().any(|put| put == slug));
    last_live.is_none() || is_put_away || pieces.iter().any(answers)
}

fn post_thread(import: &mut Import, slug: &str, mut pieces: Vec<Piece>, view: &Value) -> Result<()> {
    pieces.sort_by_key(|piece| (piece.date, piece.is_reply, piece.stem.len()));
    // Whatever the clocks said, a thread does not start with a reply.
    let first_ask = pieces.iter().position(|piece| !piece.is_reply).unwrap_or_default();
    pieces[..=first_ask].rotate_right(1);
    let closed = is_closed(slug, &pieces, view);
    let seen = word(get(view, "SeenUpTo"), slug).and_then(home::headers::time);
    let earlier = pieces.iter().find_map(|piece| import.ledger.bus.post(&piece.id));
    let thread = earlier.map_or(&pieces[0].id, |post| &post.message.thread).clone();

    for piece in &pieces {
        if import.ledger.bus.post(&piece.id).is_some() {
            import.report.pass(&piece.path, format!("thread {thread}"));
        } else {
            let message = compose(import, piece, &thread, slug);
            let path =
                if closed { home::letter::archive_path(&message) } else { home::letter::path(&message) };
            import.write(&piece.path, &path.to_string_lossy(), &home::letter::render(&message))?;
            import
                .report
                .take(&piece.path, format!("thread {thread}, {}", if closed { "closed" } else { "open" }));
            let is_stranger = |to: &&Prefix| !closed && import.ledger.roster.get(to).is_none();
            if let Some(to) = message.recipients.iter().filter_map(Party::agent).find(is_stranger) {
                import
                    .report
                    .leave(&piece.path, format!("there is no agent {to}; it waits for one of that name"));
            }
            import.record(Fact::Sent(message));
        }
        let states = import.ledger.bus.post(&piece.id).into_iter().flat_map(|post| post.states());
        let has_read =
            |to: &Party| closed || piece.is_archived || (*to == Party::Operator && Some(piece.date) <= seen);
        let readers: Vec<_> = states
            .filter(|(to, state)| *state == MailState::Queued && has_read(to))
            .map(|(to, _)| to.clone())
            .collect();
        readers.into_iter().for_each(|to| import.record(Fact::Delivered { to, ids: vec![piece.id.clone()] }));
    }
    // One that has been carried on in fleet is no longer the source's to close.
    let known = import.ledger.bus.thread(&thread);
    if closed && known.is_some_and(|known| !known.is_closed() && known.posts().len() == pieces.len()) {
        import.record(Fact::Closed { thread, by: Party::Fleet });
    }
    Ok(())
}

fn compose(import: &Import, piece: &Piece, thread: &MessageId, slug: &str) -> Message {
    let (letter, earlier) = (&piece.letter, import.ledger.bus.thread(thread));
    let asked = earlier.filter(|_| piece.is_reply).and_then(|earlier| earlier.first().recipients.first());
    let from = letter.from.as_ref().or(asked).cloned().unwrap_or_else(Party::nobody);
    let asker = || Address::One(earlier.map_or(Party::Operator, |earlier| earlier.first().from.clone()));
    let to = letter.to.clone().unwrap_or_else(asker);
    let recipients = match &to {
        Address::All => {
            import.ledger.roster.iter().map(|agent| agent.party()).filter(|to| *to != from).collect()
        }
        Address::One(party) => vec![party.clone()],
    };
    let subject = letter.subject.clone().filter(|subject| !subject.is_empty());
    Message {
        id: piece.id.clone(),
        thread: thread.clone(),
        from,
        to,
        recipients,
        priority: letter.priority,
        date: piece.date,
        // No server saw the sender call.
        verified: false,
        closing: false,
        awaited: false,
        options: None,
        person: None,
        subject: subject.unwrap_or_else(|| Message::subject_from(&slug.replace('-', " "))),
        body: letter.body.clone(),
    }
}
