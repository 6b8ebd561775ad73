//! The verbs by which agents take turns at shared resources.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{claimant, terms};
use crate::app::kernel::verb::{items, table, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb, claims};
use crate::domain::bus::{Message, Priority};
use crate::domain::claims::{Claim, Claimant, Resource, lease_length};
use crate::domain::timeline::EventKind;
use crate::domain::{Fact, Party, Refusal, Span};

/// The most claims that one party may have. Every change weighs each against all the others.
const MOST: usize = 50;

/// Take a shared resource, or join its queue.
///
/// If `granted` is false, do not use it until mail says so.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TakeClaim {
    /// Such as `staging/db`, or `zone:PATH` for a file or folder.
    #[schemars(with = "String")]
    resource: Resource,
    /// Why; shown to those who wait.
    #[arg(long)]
    purpose: Option<String>,
    /// How long you keep it while idle, such as `5m`.
    #[arg(long)]
    #[serde(default, deserialize_with = "lease_length")]
    ttl: Option<Span>,
}

impl Verb for TakeClaim {
    const NAME: &str = "claim";
    const COMMAND: &[&str] = &["claim"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        // Those who already wait must have had their turn before this one is weighed.
        claims::reconcile(cx);
        let (resource, by, claims) = (localize(cx, self.resource), &caller.party, cx.records.claims());
        let known = claims.get(&resource, by);
        if known.is_none() && claims.iter().filter(|claim| claim.by == *by).count() >= MOST {
            let hint = "release some, or claim one zone that covers several";
            return Err(Refusal::new(format!("{by} already has {MOST} claims"), hint));
        }
        let purpose = self.purpose.map(|purpose| Message::subject_from(&purpose));
        let mut claim = Claim {
            resource,
            by: by.clone(),
            launch: claims::launch_of(cx, by).cloned(),
            purpose: purpose.or_else(|| Some(known?.purpose.clone())).unwrap_or_default(),
            ttl: self.ttl.or_else(|| known?.ttl),
            asked: known.map_or(cx.now, |known| known.asked),
            lease: known.and_then(|known| known.lease),
        };
        if claim.is_held() || claims.obstacles(&claim, terms(cx)).next().is_none() {
            claim = claim.leased(cx.now);
        }
        if known.is_none() {
            let does = if claim.is_held() { "holds" } else { "waits for" };
            cx.note(by.clone(), EventKind::Claim, &format!("{does} {}", claim.resource));
        }
        cx.record(Fact::Claim(claim.clone()));
        Outcome::done(standing(cx, &claim))
    }

    fn show(result: &Value) -> String {
        show_standing(result)
    }
}

/// Renew your lease, or learn your place in the queue.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Heartbeat {
    /// What you claimed.
    #[schemars(with = "String")]
    resource: Resource,
}

impl Verb for Heartbeat {
    const NAME: &str = "heartbeat";
    const COMMAND: &[&str] = &["heartbeat"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        claims::reconcile(cx);
        let hint = "if you had one, it lapsed or was released; claim it again before you use it";
        let mut claim = find(cx, self.resource, &caller.party, hint)?;
        if claim.is_held() {
            claim = claim.leased(cx.now);
            cx.record(Fact::Claim(claim.clone()));
        }
        Outcome::done(standing(cx, &claim))
    }

    fn show(result: &Value) -> String {
        show_standing(result)
    }
}

/// Give up a resource, or your place in its queue.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Release {
    /// What you claimed.
    #[schemars(with = "String")]
    resource: Resource,
    /// End this agent's claim instead, and tell it so. Only the operator may.
    #[arg(long, value_name = "NAME")]
    #[schemars(skip)]
    holder: Option<Party>,
}

impl Verb for Release {
    const NAME: &str = "release";
    const COMMAND: &[&str] = &["release"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let by = self.holder.as_ref().unwrap_or(&caller.party);
        if *by != caller.party {
            caller.check_operator("releasing another's claim")?;
        }
        let hint = match caller.agent() {
            Some(_) => "there is nothing to release; router_status lists the claims",
            None => "`fleet claims` lists the claims, and --holder NAME ends another's",
        };
        let claim = find(cx, self.resource, by, hint)?;
        let resource = &claim.resource;
        cx.record(claim.end());
        if *by == caller.party {
            cx.note(by.clone(), EventKind::Claim, &format!("released {resource}"));
        } else {
            cx.note(
                caller.party.clone(),
                EventKind::Claim,
                &format!("ended {}'s claim on {resource}", by.short()),
            );
            // One that waits would otherwise wait for ever. An idle holder can hear on its next turn.
            let is_pressing = !claim.is_held() || claimant(cx, &claim) == Claimant::Busy;
            let priority = if is_pressing { Priority::Normal } else { Priority::Low };
            let subject = format!("The operator ended your claim on {resource}");
            claims::tell(
                cx,
                by,
                priority,
                &subject,
                "Do not use it unless you claim it again and it is granted.",
            );
        }
        claims::reconcile(cx);
        Outcome::done(json!({"resource": resource, "granted": false, "position": 0}))
    }

    fn show(result: &Value) -> String {
        format!("Released {}.", text(result, "resource"))
    }
}

/// List who holds, and who waits for, each resource.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RouterStatus {}

impl Verb for RouterStatus {
    const NAME: &str = "router_status";
    const COMMAND: &[&str] = &["claims"];
    const ACCESS: Access = Access::Tool;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let claims = cx.records.claims();
        let describe = |resource: &Resource| {
            let [holders, queue]: [Vec<_>; 2] =
                [claims.holders(resource).collect(), claims.queue(resource).collect()];
            let names =
                |claims: &[&Claim]| claims.iter().map(|claim| claim.by.to_string()).collect::<Vec<_>>();
            let details: Vec<_> = holders.iter().chain(&queue).map(|claim| standing(cx, claim)).collect();
            json!({
                "resource": resource, "capacity": terms(cx).capacity(resource),
                "holders": names(&holders), "queue": names(&queue), "claims": details,
            })
        };
        let resources: Vec<_> = claims.resources(terms(cx)).into_iter().map(describe).collect();
        Outcome::done(json!({"resources": resources}))
    }

    fn show(result: &Value) -> String {
        let rows = |resource: &Value| {
            let name = text(resource, "resource").to_owned();
            let slots = format!("{}/{}", items(resource, "holders").count(), resource["capacity"]);
            let row = |claim: &Value| {
                let state = match claim["granted"] == true {
                    true => "holds".to_owned(),
                    false => format!("waits behind {}", behind(claim)),
                };
                vec![
                    name.clone(),
                    slots.clone(),
                    text(claim, "by").into(),
                    state,
                    text(claim, "purpose").into(),
                ]
            };
            let rows: Vec<_> = items(resource, "claims").map(row).collect();
            if rows.is_empty() { vec![vec![name, slots, "free".to_owned()]] } else { rows }
        };
        table(
            items(result, "resources").flat_map(rows),
            "Nothing is claimed. `fleet claim NAME` takes a resource.",
        )
    }
}

/// A path means the same zone in whichever checkout it is written.
fn localize(cx: &Context, resource: Resource) -> Resource {
    let worktrees = cx.records.roster().iter().filter_map(|agent| agent.worktree());
    resource.within(worktrees.chain([&cx.paths.project]).map(AsRef::as_ref))
}

fn find(cx: &Context, resource: Resource, by: &Party, hint: &str) -> Result<Claim, Refusal> {
    let resource = localize(cx, resource);
    let claim = cx.records.claims().get(&resource, by).cloned();
    claim.ok_or_else(|| Refusal::new(format!("{by} has no claim on {resource}"), hint))
}

fn standing(cx: &Context, claim: &Claim) -> Value {
    let claims = cx.records.claims();
    let mut result = json!({
        "resource": claim.resource, "by": claim.by, "granted": claim.is_held(),
        "position": claims.position(claim), "purpose": claim.purpose,
    });
    if claim.is_held() {
        result["expires"] = json!(claim.expiry(terms(cx), claimant(cx, claim)));
    } else {
        let describe =
            |other: &Claim| json!({"by": other.by, "resource": other.resource, "purpose": other.purpose});
        result["behind"] = claims.obstacles(claim, terms(cx)).map(describe).collect();
    }
    result
}

fn show_standing(result: &Value) -> String {
    let resource = text(result, "resource");
    if result["granted"] == true {
        return format!("You hold {resource}.");
    }
    format!(
        "You are number {} in the queue for {resource}, behind {}. Mail will say when it is yours.",
        result["position"],
        behind(result)
    )
}

/// Those whom a claim waits for, each with its zone if that is another.
fn behind(claim: &Value) -> String {
    let name = |other: &Value| match other["resource"] == claim["resource"] {
        true => text(other, "by").to_owned(),
        false => format!("{} ({})", text(other, "by"), text(other, "resource")),
    };
    items(claim, "behind").map(name).collect::<Vec<_>>().join(", ")
}
