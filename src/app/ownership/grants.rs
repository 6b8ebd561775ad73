//! Lending paths.

use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::ownership::{Grant, Pattern};
use crate::domain::text::{head, one_line};
use crate::os::process;

/// Checks patterns that a caller gave, and writes each as the map would.
pub fn patterns(cx: &Context, texts: &[String]) -> Result<Vec<Pattern>> {
    const MOST: usize = 200;
    refuse_if!(texts.len() > MOST, "at most {MOST} patterns may be given at once", "use wider ones");
    let read = |text: &String| {
        let mut pattern: Pattern =
            text.parse().map_err(|cause| refusal!(cause, "write it as in .gitignore, such as src/api/**"))?;
        pattern.repo = cx.ownership.workspace().label(pattern.repo.take());
        Ok(pattern)
    };
    texts.iter().map(read).collect()
}

/// Whether `giver` is in the turn that answers `asker`. That answer wakes it, and brings the notice along.
fn is_about_to_answer(cx: &Context, giver: &Party, asker: &Prefix) -> bool {
    let condition = giver.agent().and_then(|giver| cx.panes.of_agent(giver)?.condition());
    let is_asked = |asked: &Message| asked.from.agent() == Some(asker) && asked.priority <= Priority::Normal;
    condition.is_some_and(|condition| condition.activity() == Activity::Working)
        && cx.records.bus.owed(giver).any(is_asked)
}

/// Let another agent edit paths that you own, until it is merged.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct GrantAccess {
    /// The agent.
    pub to: Prefix,
    /// Patterns, from the repo's root.
    #[arg(required = true)]
    pub paths: Vec<String>,
    /// What the changes must keep to.
    #[arg(long)]
    pub conditions: Option<String>,
}

impl Verb for GrantAccess {
    type Output = Grant;
    const NAME: &str = "grant_access";
    const COMMAND: &[&str] = &["grant"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const PLAIN_ARGS: &[&str] = &["to", "conditions"];
    const WITNESS: Witnessed = Some((Move::Approval, &["to", "paths"]));

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Grant> {
        cx.records.roster.find(&self.to)?;
        let (paths, gate) = (patterns(cx, &self.paths)?, super::gate(cx));
        refuse_if!(paths.is_empty(), "no path was given", "name what is lent, such as src/api/paging.rs");
        for pattern in paths.iter().filter(|_| !gate.policy.may_cross(&caller.party)) {
            // It may name a file or a folder.
            let (file, mut inside) = (pattern.example(), pattern.example());
            inside.path += "/x";
            let owners = [file, inside].map(|path| gate.policy.map.owner_of(&path).map(|(owner, _)| owner));
            if !owners.contains(&caller.agent()) {
                let hint = owners
                    .iter()
                    .flatten()
                    .next()
                    .map_or("it is shared, and needs no grant".to_owned(), |owner| format!("ask {owner}"));
                refuse!(format!("{pattern} is not {}'s to lend", caller.party), hint);
            }
        }
        let conditions = self.conditions.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        refuse_if!(
            conditions.as_ref().is_some_and(|text| text.len() > 2000),
            "the conditions are longer than 2,000 bytes",
            "send the rest as mail"
        );
        let id = format!("g{:08x}", process::random() as u32);
        let grant = Grant { id, from: caller.party.clone(), to: self.to, paths, since: cx.now, conditions };
        let what = commas(&grant.paths);
        cx.note(caller.party.clone(), EventKind::Lifecycle, &format!("lent {} {what}", grant.to.short()));
        let terms = grant.conditions.as_ref().map(|terms| format!("\nIts conditions: {terms}"));
        let body = format!("You may edit {what} until that work is merged.{}", cell(terms));
        let subject = format!("{} has granted you access", caller.party);
        if is_about_to_answer(cx, &caller.party, &grant.to) {
            mail::notify(cx, &grant.to, Priority::Low, &subject, body);
        } else {
            mail::rouse(cx, &grant.to, &subject, body);
        }
        cx.record(Fact::Granted(grant.clone()));
        Outcome::done(grant)
    }

    fn show(grant: Grant) -> String {
        format!("Lent to {}, as grant {}.", grant.to, grant.id)
    }
}

/// Take back paths that you lent.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct RevokeAccess {
    /// A grant's id, or an agent's name.
    grant: String,
    /// What you object to.
    #[arg(long)]
    why: Option<String>,
}

output! { Revoked { revoked: Vec<Grant> } }

impl Verb for RevokeAccess {
    type Output = Revoked;
    const NAME: &str = "revoke_access";
    const COMMAND: &[&str] = &["revoke"];
    const PLAIN_ARGS: &[&str] = &["why"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const TOPIC: Option<Topic> = Some(Topic::Grants);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Revoked> {
        let may_cross = super::gate(cx).policy.may_cross(&caller.party);
        // An owner that was given the diff may object, whoever lent its files.
        let is_over_its_files = |grant: &Grant| {
            let mut loans = cx.records.hand_ins.open().flat_map(|hand_in| &hand_in.scrutiny.loans);
            loans.any(|loan| loan.grant == grant.id && caller.agent() == Some(&loan.owner))
        };
        let is_meant = |grant: &&Grant| {
            (grant.id == self.grant || self.grant.parse().as_ref() == Ok(&grant.to))
                && (may_cross || grant.from == caller.party || is_over_its_files(grant))
        };
        let ended: Vec<Grant> = cx.records.grants.all().iter().filter(is_meant).cloned().collect();
        refuse_if!(
            ended.is_empty(),
            format!("{:?} names no grant that you can revoke", self.grant),
            "`fleet grants` lists them"
        );
        for grant in &ended {
            let why = self.why.as_ref().map(|why| format!("\nIts reason: {}", head(why.trim(), 20_000)));
            let body = format!("You may no longer edit {}.{}", commas(&grant.paths), cell(why));
            let subject = format!("{} has revoked a grant", caller.party);
            match self.why {
                Some(_) => mail::rouse(cx, &grant.to, &subject, body),
                None => mail::notify(cx, &grant.to, Priority::Low, &subject, body),
            };
        }
        cx.record(Fact::Revoked { ids: ended.iter().map(|grant| grant.id.clone()).collect() });
        Outcome::done(Revoked { revoked: ended })
    }
}

/// List the grants in force.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListGrants {}

output! { GrantList { grants: Vec<Grant> } }

impl Verb for ListGrants {
    type Output = GrantList;
    const NAME: &str = "list_grants";
    const COMMAND: &[&str] = &["grants"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<GrantList> {
        Outcome::done(GrantList { grants: cx.records.grants.all().to_vec() })
    }

    fn show(list: GrantList) -> String {
        let row = |grant: &Grant| {
            row![
                grant.id,
                format!("{} → {}", grant.from, grant.to),
                commas(&grant.paths),
                cell(grant.conditions.as_deref().map(one_line))
            ]
        };
        table(list.grants.iter().map(row), "Nothing is lent.")
    }
}
