//! The verbs by which agents take turns at shared resources.

use super::{claimant, terms};
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::claims::{Claim, Claimant, Resource, lease_length};

/// The most claims that one party may have. Every change weighs each against all the others.
const MOST: usize = 50;

/// Take a shared resource, or join its queue.
///
/// If `granted` is false, do not use it until mail says so.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct TakeClaim {
    /// Such as `staging/db`, or `zone:PATH` for a file or folder.
    pub resource: Resource,
    /// Why; shown to those who wait.
    #[arg(long)]
    pub purpose: Option<String>,
    /// How long you keep it while idle, such as `5m`.
    #[arg(long)]
    #[serde(default, deserialize_with = "lease_length")]
    pub ttl: Option<Span>,
}

impl Verb for TakeClaim {
    type Output = ClaimView;
    const NAME: &str = "claim";
    const COMMAND: &[&str] = &["claim"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const MUTATION: Mutation = Mutation::Adds;
    const TOPIC: Option<Topic> = Some(Topic::Claims);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<ClaimView> {
        // Serve the queue first, so that this claim cannot jump it.
        super::reconcile(cx);
        let (resource, by, claims) = (localize(cx, self.resource), &caller.party, &cx.records.claims);
        let known = claims.get(&resource, by);
        if known.is_none() && claims.iter().filter(|claim| claim.by == *by).count() >= MOST {
            let hint = "release some, or claim one zone that covers several";
            refuse!("{by} already has {MOST} claims", hint);
        }
        let purpose = self.purpose.map(|purpose| Message::subject_from(&purpose));
        let mut claim = Claim {
            resource,
            by: by.clone(),
            launch: super::launch_of(cx, by).cloned(),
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
        Outcome::done(ClaimView::of(cx, &claim))
    }

    fn show(claim: ClaimView) -> String {
        claim.show()
    }
}

/// Renew your lease, or learn your place in the queue.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    /// What you claimed.
    resource: Resource,
}

impl Verb for Heartbeat {
    type Output = ClaimView;
    const NAME: &str = "heartbeat";
    const COMMAND: &[&str] = &["heartbeat"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const MUTATION: Mutation = Mutation::Adds;
    const TOPIC: Option<Topic> = Some(Topic::Claims);
    const PLAIN_ARGS: &[&str] = &["resource"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<ClaimView> {
        super::reconcile(cx);
        let hint = "if you had one, it lapsed or was released; claim it again before you use it";
        let mut claim = find(cx, self.resource, &caller.party, hint)?;
        if claim.is_held() {
            claim = claim.leased(cx.now);
            cx.record(Fact::Claim(claim.clone()));
        }
        Outcome::done(ClaimView::of(cx, &claim))
    }

    fn show(claim: ClaimView) -> String {
        claim.show()
    }
}

/// Give up a resource, or your place in its queue.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Release {
    /// What you claimed.
    pub resource: Resource,
    /// End this agent's claim instead, and tell it so. Not for agents.
    #[arg(long, value_name = "NAME")]
    #[schemars(skip)]
    pub holder: Option<Party>,
}

impl Verb for Release {
    type Output = ClaimView;
    const NAME: &str = "release";
    const COMMAND: &[&str] = &["release"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const TOPIC: Option<Topic> = Some(Topic::Claims);
    const PLAIN_ARGS: &[&str] = &["resource"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<ClaimView> {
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
            // Wake an agent that is queued or at work. An idle holder can be told on its next turn.
            let is_pressing = !claim.is_held() || claimant(cx, &claim) == Claimant::Busy;
            let priority = if is_pressing { Priority::Normal } else { Priority::Low };
            let subject = format!("The operator ended your claim on {resource}");
            mail::tell(
                cx,
                by,
                priority,
                &subject,
                "Do not use it unless you claim it again and it is granted.",
            );
        }
        super::reconcile(cx);
        Outcome::done(ClaimView {
            resource: claim.resource,
            by: None,
            granted: false,
            position: 0,
            purpose: None,
            expires: None,
            behind: None,
        })
    }

    fn show(claim: ClaimView) -> String {
        format!("Released {}.", claim.resource)
    }
}

/// List who holds, and who waits for, each resource.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct RouterStatus {}

output! { ResourceList { resources: Vec<ResourceView> } }

output! { ResourceView {
    resource: Resource, capacity: usize, holders: Vec<Party>, queue: Vec<Party>, claims: Vec<ClaimView>,
} }

impl Verb for RouterStatus {
    type Output = ResourceList;
    const NAME: &str = "router_status";
    const COMMAND: &[&str] = &["claims"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::None;
    const TOPIC: Option<Topic> = Some(Topic::Claims);

    fn run(self, _: &Caller, cx: &mut Context) -> Step<ResourceList> {
        let claims = &cx.records.claims;
        let describe = |resource: &Resource| ResourceView {
            resource: resource.clone(),
            capacity: terms(cx).capacity(resource),
            holders: claims.holders(resource).map(|claim| claim.by.clone()).collect(),
            queue: claims.queue(resource).map(|claim| claim.by.clone()).collect(),
            claims: claims
                .holders(resource)
                .chain(claims.queue(resource))
                .map(|claim| ClaimView::of(cx, claim))
                .collect(),
        };
        Outcome::done(ResourceList {
            resources: claims.resources(terms(cx)).into_iter().map(describe).collect(),
        })
    }

    fn show(list: ResourceList) -> String {
        let rows = |ResourceView { resource, capacity, holders, claims, .. }| {
            let slots = format!("{}/{capacity}", holders.len());
            let row = |claim: ClaimView| {
                let state = if claim.granted {
                    "holds".to_owned()
                } else {
                    format!("waits behind {}", claim.waits_for())
                };
                row![resource, slots, cell(claim.by), state, cell(claim.purpose)]
            };
            if claims.is_empty() {
                vec![row![resource, slots, "free"]]
            } else {
                claims.into_iter().map(row).collect()
            }
        };
        table(
            list.resources.into_iter().flat_map(rows),
            "Nothing is claimed. `fleet claim NAME` takes a resource.",
        )
    }
}

/// A path means the same zone in whichever checkout it is written.
fn localize(cx: &Context, resource: Resource) -> Resource {
    let worktrees = cx.records.roster.iter().filter_map(|agent| agent.worktree());
    resource.within(worktrees.chain([&cx.paths.project]).map(AsRef::as_ref))
}

fn find(cx: &Context, resource: Resource, by: &Party, hint: &str) -> Result<Claim> {
    let resource = localize(cx, resource);
    let claim = cx.records.claims.get(&resource, by).cloned();
    claim.ok_or_else(|| refusal!("{by} has no claim on {resource}", hint))
}

// Where a claim stands. Of one that has just been released there is less to say.
output! { ClaimView {
    resource: Resource, by?: Option<Party>, granted: bool, position: usize, purpose?: Option<String>,
    expires?: Option<Option<Timestamp>>, behind?: Option<Vec<Obstacle>>,
} }

output! { Obstacle { by: Party, resource: Resource, purpose: String } }

impl ClaimView {
    fn of(cx: &Context, claim: &Claim) -> Self {
        let (claims, granted) = (&cx.records.claims, claim.is_held());
        let obstacle = |Claim { by, resource, purpose, .. }| Obstacle { by, resource, purpose };
        Self {
            resource: claim.resource.clone(),
            by: Some(claim.by.clone()),
            granted,
            position: claims.position(claim),
            purpose: Some(claim.purpose.clone()),
            expires: granted.then(|| claim.expiry(terms(cx), claimant(cx, claim))),
            behind: (!granted).then(|| claims.obstacles(claim, terms(cx)).cloned().map(obstacle).collect()),
        }
    }

    fn show(self) -> String {
        let (Self { resource, position, .. }, behind) = (&self, self.waits_for());
        match self.granted {
            true => format!("You hold {resource}."),
            false => format!(
                "You are number {position} in the queue for {resource}, behind {behind}. Mail will say when it is yours."
            ),
        }
    }

    /// Those whom it waits for, each with its zone if that is another.
    fn waits_for(&self) -> String {
        let name = |Obstacle { by, resource, .. }: &Obstacle| {
            if *resource == self.resource { by.to_string() } else { format!("{by} ({resource})") }
        };
        commas(self.behind.iter().flatten().map(name))
    }
}
