//! Lending paths.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::app::kernel::verb::{items, table, text};
use crate::app::mail::post;
use crate::app::{Access, Caller, Context, Outcome, Step, Verb, ownership};
use crate::domain::bus::Priority;
use crate::domain::ownership::{Grant, Pattern};
use crate::domain::timeline::EventKind;
use crate::domain::{Fact, Prefix, Refusal};
use crate::os::process;

/// Checks patterns that a caller gave, and writes each as the map would.
pub fn patterns(cx: &Context, texts: &[String]) -> Result<Vec<Pattern>, Refusal> {
    const MOST: usize = 200;
    if texts.len() > MOST {
        return Err(Refusal::new(format!("at most {MOST} patterns may be given at once"), "use wider ones"));
    }
    let read = |text: &String| {
        let mut pattern: Pattern = text
            .parse()
            .map_err(|cause| Refusal::new(cause, "write it as in .gitignore, such as src/api/**"))?;
        pattern.repo = cx.ownership.workspace().label(pattern.repo.take());
        Ok(pattern)
    };
    texts.iter().map(read).collect()
}

fn listed(paths: &[Pattern]) -> String {
    paths.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// Let another agent edit paths that you own, until that work lands.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GrantAccess {
    /// The agent.
    to: Prefix,
    /// Paths or patterns, from the repo's root.
    #[arg(required = true)]
    paths: Vec<String>,
}

impl Verb for GrantAccess {
    const NAME: &str = "grant_access";
    const COMMAND: &[&str] = &["grant"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        cx.records.roster().find(&self.to)?;
        let (paths, gate) = (patterns(cx, &self.paths)?, ownership::gate(cx));
        if paths.is_empty() {
            return Err(Refusal::new("no path was given", "name what is lent, such as src/api/paging.rs"));
        }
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
                return Err(Refusal::new(format!("{pattern} is not {}'s to lend", caller.party), hint));
            }
        }
        let id = format!("g{:08x}", process::random() as u32);
        let grant = Grant { id, from: caller.party.clone(), to: self.to, paths, since: cx.now };
        let what = listed(&grant.paths);
        cx.note(caller.party.clone(), EventKind::Lifecycle, &format!("lent {} {what}", grant.to.short()));
        let body = format!("You may edit {what} until that work lands.");
        post::notify(
            cx,
            &grant.to,
            Priority::Normal,
            &format!("{} has granted you access", caller.party),
            body,
        );
        cx.record(Fact::Granted(grant.clone()));
        Outcome::done(json!(grant))
    }

    fn show(grant: &Value) -> String {
        format!("Lent to {}, as grant {}.", text(grant, "to"), text(grant, "id"))
    }
}

/// Take back paths that you lent.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RevokeAccess {
    /// A grant's id, or an agent's name.
    grant: String,
}

impl Verb for RevokeAccess {
    const NAME: &str = "revoke_access";
    const COMMAND: &[&str] = &["revoke"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let may_cross = ownership::gate(cx).policy.may_cross(&caller.party);
        let is_meant = |grant: &&Grant| {
            (grant.id == self.grant || self.grant.parse().as_ref() == Ok(&grant.to))
                && (may_cross || grant.from == caller.party)
        };
        let ended: Vec<Grant> = cx.records.ledger().grants().all().iter().filter(is_meant).cloned().collect();
        if ended.is_empty() {
            return Err(Refusal::new(
                format!("{:?} names no grant that you can revoke", self.grant),
                "`fleet grants` lists them",
            ));
        }
        for grant in &ended {
            let body = format!("You may no longer edit {}.", listed(&grant.paths));
            post::notify(
                cx,
                &grant.to,
                Priority::Low,
                &format!("{} has revoked a grant", caller.party),
                body,
            );
        }
        cx.record(Fact::Revoked { ids: ended.iter().map(|grant| grant.id.clone()).collect() });
        Outcome::done(json!({"revoked": ended}))
    }
}

/// List the grants in force.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListGrants {}

impl Verb for ListGrants {
    const NAME: &str = "list_grants";
    const COMMAND: &[&str] = &["grants"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        Outcome::done(json!({"grants": cx.records.ledger().grants().all()}))
    }

    fn show(result: &Value) -> String {
        let row = |grant: &Value| {
            let paths = items(grant, "paths").filter_map(Value::as_str).collect::<Vec<_>>().join(", ");
            vec![
                text(grant, "id").to_owned(),
                format!("{} → {}", text(grant, "from"), text(grant, "to")),
                paths,
            ]
        };
        table(items(result, "grants").map(row), "Nothing is lent.")
    }
}
