//! The Git panel: what its rows stand for, and what keys do to them.

mod rows;

use super::actions::{self, Checkout};
use super::review::{self, Review};
use super::viewer::{Source, Viewer};
use super::why::WhyView;
use crate::app::checkouts::Survey;
use crate::git::status::Fate;
use crate::ui::dialogs::write_to;
use crate::ui::panels::Panel;
use crate::ui::prelude::*;

pub const PANEL: Panel = Panel {
    title: "Git",
    action: Action::Git,
    add: Action::SpawnAgent,
    is_used: |world| world.branch.is_some() || world.roster.iter().any(|agent| agent.isolated),
    rows: rows::rows,
    empty: |_| "Reading the repo…".to_owned(),
    hints: &[
        (Nav::Open, "open"),
        (Nav::Stage, "stage"),
        (Nav::StageAll, "all"),
        (Nav::Commit, "commit"),
        (Nav::Diff, "whole diff"),
        (Nav::Why, "why"),
        (Nav::Pager, "pager"),
        (Nav::Push, "push"),
        (Nav::WrapUp, "hand in"),
    ],
    act,
};

/// What a row stands for. Its id is the JSON of its checkout and this.
#[derive(Serialize, Deserialize)]
enum Item {
    Branch,
    File(String),
    /// The files that were left out.
    More,
    Overlap(String),
    Button(Button),
    HandIn(String),
    Commit(String),
}

/// A row that does what a key does, for the mouse and for those who do not know the key.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Button {
    StageAll,
    Commit,
    Push,
    WrapUp,
}

impl Button {
    fn nav(self) -> Nav {
        match self {
            Self::StageAll => Nav::StageAll,
            Self::Commit => Nav::Commit,
            Self::Push => Nav::Push,
            Self::WrapUp => Nav::WrapUp,
        }
    }
}

/// Files in conflict do not count, since "Stage all" leaves them out.
fn is_all_staged(survey: &Survey) -> bool {
    survey.status.files.iter().all(|entry| entry.unstaged.is_none_or(|fate| fate == Fate::Conflicted))
}

fn act(nav: Nav, id: &str, world: &World) -> Option<Step> {
    let (checkout, item): (Checkout, Item) = serde_json::from_str(id).ok()?;
    let survey = checkout.survey(world)?;
    let nav = if let (Nav::Open, Item::Button(button)) = (nav, &item) { button.nav() } else { nav };
    let files = &survey.status.files;
    let is_all_staged = is_all_staged(survey);
    let entry =
        if let Item::File(path) = &item { files.iter().find(|entry| entry.path == *path) } else { None };
    let hand_in = if let Item::HandIn(id) = &item { world.hand_ins.get(id) } else { None };
    let in_review = hand_in.filter(|hand_in| hand_in.is_reviewable());
    let (source, path) = match &item {
        Item::File(path) if entry?.unstaged.is_some() => (Source::Unstaged, Some(path)),
        Item::File(path) => (Source::Staged, Some(path)),
        Item::More => (if is_all_staged { Source::Staged } else { Source::Unstaged }, None),
        Item::Overlap(path) => (Source::Unlanded, Some(path)),
        Item::HandIn(id) => (Source::HandIn(id.clone()), None),
        Item::Commit(id) => (Source::Commit(id.clone()), None),
        Item::Branch | Item::Button(_) => (Source::Unlanded, None),
    };
    Some(match nav {
        Nav::Open if let Some(hand_in) = in_review => Step::open(Review::new(&hand_in.id)),
        Nav::Open => Step::open(Viewer::new(checkout, source, path.cloned())),
        Nav::Diff => Step::open(Viewer::new(checkout, Source::Unlanded, path.cloned())),
        Nav::Pager => actions::page(source.choice(&checkout, path.map(String::as_str))),
        Nav::Why => match (&item, path) {
            (Item::Commit(id), _) => WhyView::open(source.choice(&checkout, None), id, None, false),
            (_, Some(path)) => WhyView::open(Source::Unstaged.choice(&checkout, None), path, None, false),
            _ => Step::Say("Choose a file or a commit first".into()),
        },
        Nav::Stage => checkout.stage(vec![entry?.path.clone()], entry?.unstaged.is_none()).into(),
        Nav::StageAll => checkout.stage(Vec::new(), is_all_staged && survey.staged > 0).into(),
        Nav::Commit => checkout.commit(survey.staged == 0),
        Nav::Push => checkout.push(survey),
        Nav::WrapUp => checkout.wrap_up(world),
        Nav::Close => actions::cancel(hand_in.filter(|hand_in| hand_in.stage.is_open())?),
        Nav::Refuse => review::send_back(&in_review?.id),
        Nav::Write => write_to(hand_in.map(|hand_in| &hand_in.agent).or(checkout.agent.as_ref()), world),
        _ => return None,
    })
}

impl Item {
    fn id(&self, checkout: &Checkout) -> String {
        json!([checkout, self]).to_string()
    }
}
