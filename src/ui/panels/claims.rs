//! The shared resources, each with its holders and its queue.

use super::{Panel, Row, Rows};
use crate::domain::claims::{Claim, Resource};
use crate::ui::dialogs::{Pager, release_claim, take_claim, write_to};
use crate::ui::prelude::*;

pub const PANEL: Panel = Panel {
    title: "Claims",
    action: Action::Claims,
    add: Action::TakeClaim,
    is_used: |world| world.claims.is_used() || world.resources.listed().next().is_some(),
    rows,
    empty: |world| {
        format!(
            "Nothing is claimed. Agents take turns here at what only one may use, such as a staging server.\n{} takes one yourself.",
            world.prefs.chord(Action::TakeClaim)
        )
    },
    hints: &[(Nav::Open, "open"), (Nav::Add, "claim"), (Nav::Close, "release"), (Nav::Write, "message")],
    act,
};

fn rows<'a>(look: Look<'a>, filter: &'a str, _: u16) -> Rows<'a> {
    let (claims, terms, theme) = (look.world.claims, look.world.resources, look.theme);
    let group = move |resource: &'a Resource| {
        let all: Vec<_> = claims.holders(resource).chain(claims.queue(resource)).collect();
        let is_wanted =
            |claim: &&Claim| has_words(&format!("{resource} {:#} {}", claim.by, claim.purpose), filter);
        let mut rows: Vec<_> = all.iter().copied().filter(is_wanted).map(|claim| row(look, claim)).collect();
        if all.is_empty() && has_words(resource.as_str(), filter) {
            rows.push(Row::new(format!(" {resource}"), "○ free".fg(theme.faint), Line::default()));
        }
        if !rows.is_empty() {
            let slots = format!("{}/{}", claims.holders(resource).count(), terms.capacity(resource));
            let name = resource.to_string().fg(theme.text).bold();
            rows.insert(0, Row { id: None, ..Row::new("", name, slots.fg(theme.faint)) });
        }
        rows
    };
    Box::new(claims.resources(terms).into_iter().flat_map(group))
}

fn row(look: Look, claim: &Claim) -> Row {
    let theme = look.theme;
    let (mark, state) = match claim.lease {
        Some(_) => ("● ".fg(theme.success), "  holding".to_owned()),
        None => ("◌ ".fg(theme.warning), format!("  waiting, number {}", look.world.claims.position(claim))),
    };
    let since = look.world.clock(claim.lease.map_or(claim.asked, |lease| lease.granted));
    let left = vec![mark, look.party(&claim.by), look.muted(state)];
    let mut row = Row::new(format!("{} {}", claim.by, claim.resource), left, since.fg(theme.faint));
    if !claim.purpose.is_empty() {
        row.lines.push((format!("  {}", claim.purpose).fg(theme.faint).into(), Line::default()));
    }
    row
}

/// A row's id is its claimant, a space and its resource. A free resource has no claimant.
fn act(nav: Nav, id: &str, world: &World) -> Option<Step> {
    let (by, resource) = id.split_once(' ')?;
    if by.is_empty() {
        return matches!(nav, Nav::Open | Nav::Add).then(|| take_claim(resource));
    }
    let claim = world.claims.get(&resource.parse().ok()?, &by.parse().ok()?)?;
    match nav {
        Nav::Open => Some(Step::open(Pager::text(resource, particulars(claim, world)))),
        Nav::Close => Some(release_claim(&claim.resource, &claim.by)),
        Nav::Write => Some(write_to(claim.by.agent(), world)),
        _ => None,
    }
}

fn particulars(claim: &Claim, world: &World) -> String {
    let mut text = format!("by       {}\nasked    {}", claim.by.short(), world.clock(claim.asked));
    text.extend((!claim.purpose.is_empty()).then(|| format!("\npurpose  {}", claim.purpose)));
    if let Some(lease) = claim.lease {
        let length = claim.lease_length(world.resources);
        let ends = length
            .map_or("when it is released".to_owned(), |ttl| format!("after {ttl} idle with no heartbeat"));
        return format!("{text}\ngranted  {}\nends     {ends}", world.clock(lease.granted));
    }
    let behind = |other: &Claim| format!("\nbehind   {} on {}", other.by.short(), other.resource);
    text + &world.claims.obstacles(claim, world.resources).map(behind).collect::<String>()
}
