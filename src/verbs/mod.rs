//! Each operation once: its arguments, who may call it, and its result.
//!
//! A verb checks, changes the parts in its [`Context`], and leaves effects there for the server. The MCP tools, the
//! subcommands and the palette all derive from [`catalog`]; a verb's doc comments are their help text.

mod agents;
mod arrange;
pub mod arrival;
pub mod attention;
mod away;
mod brakes;
mod caller;
pub mod checkouts;
mod claims;
mod clients;
mod context;
pub mod control;
pub mod delivery;
mod documents;
pub mod drops;
pub mod goals;
mod grants;
pub mod guard;
pub mod holds;
pub mod hooks;
mod impact;
mod inquiry;
pub mod issues;
pub mod jobs;
pub mod landing;
pub mod launch;
mod leases;
mod machines;
mod mail;
pub mod map;
mod memory;
pub mod needs;
pub mod nodes;
pub mod observe;
mod outages;
pub mod outlook;
mod owners;
mod panes;
pub mod patience;
mod pauses;
pub mod pending;
mod picture;
mod post;
pub mod processes;
pub mod proposals;
mod reclaim;
mod records;
mod reminders;
mod roster;
pub mod sessions;
pub mod silence;
#[cfg(test)]
mod simulation;
pub mod sleep;
mod spawn;
mod spec;
mod story;
pub mod tasks;
mod tend;
pub mod trust;
pub mod usage;
pub mod wake;
pub mod worktrees;

use std::sync::LazyLock;

pub use caller::Caller;
pub use context::{Context, Effect, ForClients, Presence, contain};
pub use records::Records;
pub use spec::{Access, Outcome, Sequel, Spec, Step, Verb, Wait};
pub use tend::tend;

use crate::domain::Refusal;

/// Every verb, in the order in which help lists them.
pub fn catalog() -> &'static [Spec] {
    static CATALOG: LazyLock<Vec<Spec>> = LazyLock::new(|| {
        vec![
            Spec::of::<control::Status>(),
            Spec::of::<control::ListFleets>(),
            Spec::of::<clients::Detach>(),
            Spec::of::<control::Restart>(),
            Spec::of::<control::KillServer>(),
            Spec::of::<control::Resume>(),
            Spec::of::<brakes::Pause>(),
            Spec::of::<brakes::Stop>(),
            Spec::of::<brakes::Unpause>(),
            Spec::of::<jobs::DoJob>(),
            Spec::of::<jobs::DropJob>(),
            Spec::of::<outlook::Outlook>(),
            Spec::of::<panes::RunPane>(),
            Spec::of::<clients::FocusPane>(),
            Spec::of::<panes::ClosePane>(),
            Spec::of::<clients::SetLayout>(),
            Spec::of::<panes::CapturePane>(),
            Spec::of::<panes::SendKeys>(),
            Spec::of::<panes::RerunPane>(),
            Spec::of::<panes::RenamePane>(),
            Spec::of::<panes::EditScrollback>(),
            Spec::of::<arrange::ResizePane>(),
            Spec::of::<arrange::SwapPanes>(),
            Spec::of::<arrange::MovePane>(),
            Spec::of::<arrange::ListWindows>(),
            Spec::of::<arrange::RenameWindow>(),
            Spec::of::<arrange::DivideWindow>(),
            Spec::of::<panes::EditDocument>(),
            Spec::of::<spawn::SpawnAgent>(),
            Spec::of::<spawn::StartArchitect>(),
            Spec::of::<roster::ApproveAgent>(),
            Spec::of::<roster::RejectAgent>(),
            Spec::of::<agents::ListFleet>(),
            Spec::of::<agents::ReadAgent>(),
            Spec::of::<agents::AgentColor>(),
            Spec::of::<agents::ExplainAgent>(),
            Spec::of::<agents::RestartAgent>(),
            Spec::of::<roster::AdoptAgent>(),
            Spec::of::<roster::PromotePane>(),
            Spec::of::<roster::SetAgent>(),
            Spec::of::<roster::RenameAgent>(),
            Spec::of::<roster::RemoveAgent>(),
            Spec::of::<memory::SaveContext>(),
            Spec::of::<memory::DehydrateAgent>(),
            Spec::of::<memory::RehydrateAgent>(),
            Spec::of::<agents::WaitFor>(),
            Spec::of::<worktrees::StartWork>(),
            Spec::of::<wake::climb::WakeNext>(),
            Spec::of::<wake::climb::WakeStep>(),
            Spec::of::<wake::review::WakeTrace>(),
            Spec::of::<wake::review::WakeLast>(),
            Spec::of::<wake::review::WakeOff>(),
            Spec::of::<wake::review::WakeOn>(),
            Spec::of::<wake::review::WakeMirror>(),
            Spec::of::<sessions::ListSessions>(),
            Spec::of::<sessions::PickUp>(),
            Spec::of::<sessions::EndSession>(),
            Spec::of::<mail::SendMessage>(),
            Spec::of::<mail::ReplyToThread>(),
            Spec::of::<mail::CheckInbox>(),
            Spec::of::<mail::ReadThread>(),
            Spec::of::<mail::ListThreads>(),
            Spec::of::<mail::CloseThread>(),
            Spec::of::<pauses::ReleaseMail>(),
            Spec::of::<needs::AskOperator>(),
            Spec::of::<needs::ListNeeds>(),
            Spec::of::<needs::AnswerPermission>(),
            Spec::of::<needs::Dismiss>(),
            Spec::of::<away::Summarize>(),
            Spec::of::<usage::ReportUsage>(),
            Spec::of::<usage::AllowSpending>(),
            Spec::of::<claims::TakeClaim>(),
            Spec::of::<claims::Heartbeat>(),
            Spec::of::<claims::Release>(),
            Spec::of::<claims::RouterStatus>(),
            Spec::of::<issues::ReportIssue>(),
            Spec::of::<issues::ListIssues>(),
            Spec::of::<issues::ReadIssue>(),
            Spec::of::<issues::AssignIssue>(),
            Spec::of::<issues::CloseIssue>(),
            Spec::of::<goals::ListGoals>(),
            Spec::of::<goals::AddGoal>(),
            Spec::of::<goals::AdvanceGoal>(),
            Spec::of::<goals::SetGoal>(),
            Spec::of::<goals::NextSteps>(),
            Spec::of::<goals::LintGoals>(),
            Spec::of::<goals::CountGoals>(),
            Spec::of::<goals::TickGoals>(),
            Spec::of::<goals::ListLoops>(),
            Spec::of::<goals::OpenLoop>(),
            Spec::of::<goals::CloseLoop>(),
            Spec::of::<tasks::AddTask>(),
            Spec::of::<tasks::ListTasks>(),
            Spec::of::<tasks::ReadTask>(),
            Spec::of::<tasks::LaunchTask>(),
            Spec::of::<tasks::MailTask>(),
            Spec::of::<tasks::TaskDone>(),
            Spec::of::<tasks::AcceptTask>(),
            Spec::of::<tasks::RetryTask>(),
            Spec::of::<tasks::CancelTask>(),
            Spec::of::<tasks::witness::Witness>(),
            Spec::of::<machines::ListNodes>(),
            Spec::of::<machines::CheckNode>(),
            Spec::of::<machines::InstallNode>(),
            Spec::of::<trust::ListCommands>(),
            Spec::of::<trust::Trust>(),
            Spec::of::<owners::OwnerOf>(),
            Spec::of::<owners::WhoTouched>(),
            Spec::of::<owners::MapCoverage>(),
            Spec::of::<impact::Impact>(),
            Spec::of::<grants::GrantAccess>(),
            Spec::of::<grants::RevokeAccess>(),
            Spec::of::<grants::ListGrants>(),
            Spec::of::<checkouts::GitStatus>(),
            Spec::of::<checkouts::GitLog>(),
            Spec::of::<checkouts::GitDiff>(),
            Spec::of::<checkouts::GitPager>(),
            Spec::of::<checkouts::GitOverlaps>(),
            Spec::of::<checkouts::GitStage>(),
            Spec::of::<checkouts::GitUnstage>(),
            Spec::of::<checkouts::GitCommit>(),
            Spec::of::<checkouts::GitPush>(),
            Spec::of::<checkouts::Resurvey>(),
            Spec::of::<checkouts::DraftReview>(),
            Spec::of::<landing::wrap_up::WrapUp>(),
            Spec::of::<landing::review::ListHandIns>(),
            Spec::of::<landing::review::HandInDiff>(),
            Spec::of::<landing::review::ApproveHandIn>(),
            Spec::of::<landing::review::SendBack>(),
            Spec::of::<landing::review::RetryHandIn>(),
            Spec::of::<landing::review::CancelHandIn>(),
            Spec::of::<landing::pull_requests::PollPulls>(),
            Spec::of::<checkouts::Why>(),
            Spec::of::<documents::SearchDocs>(),
            Spec::of::<documents::OpenDocument>(),
            Spec::of::<map::ReadMap>(),
            Spec::of::<documents::ReadTimeline>(),
        ]
    });
    &CATALOG
}

/// The verb with this name, or a refusal that names the nearest.
pub fn find(name: &str) -> Result<&'static Spec, Refusal> {
    catalog().iter().find(|spec| spec.name == name).ok_or_else(|| {
        let hint = "`fleet call --help` lists the verbs; if this one is new, run `fleet restart`";
        Refusal::unknown("verb", name, catalog().iter().map(|spec| spec.name), hint)
    })
}
