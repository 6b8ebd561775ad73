//! Each operation once: its arguments, who may call it, and its result.
//!
//! A verb checks, changes the parts in its [`Context`], and leaves effects there for the server. The MCP tools, the
//! subcommands and the palette all derive from [`catalog`]; a verb's doc comments are their help text.

pub mod agents;
pub mod architecture;
pub mod checkouts;
pub mod claims;
pub mod control;
pub mod delivery;
pub mod goals;
pub mod issues;
pub mod kernel;
pub mod launch;
pub mod layout;
pub mod mail;
pub mod memory;
pub mod merge;
pub mod ownership;
pub mod search;
pub mod sessions;
#[cfg(test)]
mod simulation;
pub mod sleep;
pub mod tasks;
pub mod throttle;
pub mod usage;
pub mod worktrees;

use std::sync::LazyLock;

use crate::domain::Refusal;

pub use kernel::caller::Caller;
pub use kernel::context::{Context, Effect, ForClients, Presence, contain};
pub use kernel::feature::reconcile;
pub use kernel::records::Records;
pub use kernel::verb::{Access, Outcome, Sequel, Spec, Step, Verb, Wait};

/// Every verb, in the order in which help lists them.
pub fn catalog() -> &'static [Spec] {
    static CATALOG: LazyLock<Vec<Spec>> = LazyLock::new(|| {
        vec![
            Spec::of::<control::fleet::Status>(),
            Spec::of::<control::fleet::ListFleets>(),
            Spec::of::<layout::clients::Detach>(),
            Spec::of::<control::fleet::Restart>(),
            Spec::of::<control::fleet::KillServer>(),
            Spec::of::<control::fleet::Resume>(),
            Spec::of::<throttle::pause::Pause>(),
            Spec::of::<throttle::pause::StopTurns>(),
            Spec::of::<throttle::pause::Unpause>(),
            Spec::of::<agents::jobs::DoJob>(),
            Spec::of::<agents::jobs::DropJob>(),
            Spec::of::<control::outlook::Outlook>(),
            Spec::of::<layout::panes::RunPane>(),
            Spec::of::<layout::clients::FocusPane>(),
            Spec::of::<layout::panes::ClosePane>(),
            Spec::of::<layout::clients::SetLayout>(),
            Spec::of::<layout::panes::CapturePane>(),
            Spec::of::<layout::panes::SendKeys>(),
            Spec::of::<layout::panes::RerunPane>(),
            Spec::of::<layout::panes::RenamePane>(),
            Spec::of::<layout::panes::EditScrollback>(),
            Spec::of::<layout::arrange::ResizePane>(),
            Spec::of::<layout::arrange::SwapPanes>(),
            Spec::of::<layout::arrange::MovePane>(),
            Spec::of::<layout::arrange::ListWindows>(),
            Spec::of::<layout::arrange::RenameWindow>(),
            Spec::of::<layout::arrange::DivideWindow>(),
            Spec::of::<layout::panes::EditDocument>(),
            Spec::of::<agents::spawn::SpawnAgent>(),
            Spec::of::<agents::spawn::StartArchitect>(),
            Spec::of::<agents::ApproveAgent>(),
            Spec::of::<agents::RejectAgent>(),
            Spec::of::<agents::inspect::ListFleet>(),
            Spec::of::<agents::inspect::ReadAgent>(),
            Spec::of::<agents::inspect::AgentColor>(),
            Spec::of::<agents::inspect::ExplainAgent>(),
            Spec::of::<agents::inspect::RestartAgent>(),
            Spec::of::<agents::AdoptAgent>(),
            Spec::of::<agents::PromotePane>(),
            Spec::of::<agents::SetAgent>(),
            Spec::of::<agents::RenameAgent>(),
            Spec::of::<agents::RemoveAgent>(),
            Spec::of::<agents::dehydrate::SaveContext>(),
            Spec::of::<agents::dehydrate::DehydrateAgent>(),
            Spec::of::<agents::dehydrate::RehydrateAgent>(),
            Spec::of::<agents::inspect::WaitFor>(),
            Spec::of::<worktrees::StartWork>(),
            Spec::of::<memory::climb::WakeNext>(),
            Spec::of::<memory::climb::WakeStep>(),
            Spec::of::<memory::review::WakeTrace>(),
            Spec::of::<memory::review::WakeLast>(),
            Spec::of::<memory::review::WakeOff>(),
            Spec::of::<memory::review::WakeOn>(),
            Spec::of::<memory::review::WakeMirror>(),
            Spec::of::<sessions::ListSessions>(),
            Spec::of::<sessions::PickUp>(),
            Spec::of::<sessions::EndSession>(),
            Spec::of::<mail::verbs::SendMessage>(),
            Spec::of::<mail::verbs::ReplyToThread>(),
            Spec::of::<mail::verbs::CheckInbox>(),
            Spec::of::<mail::verbs::ReadThread>(),
            Spec::of::<mail::verbs::ListThreads>(),
            Spec::of::<mail::verbs::CloseThread>(),
            Spec::of::<mail::loop_guard::ReleaseMail>(),
            Spec::of::<control::needs::AskOperator>(),
            Spec::of::<control::needs::ListNeeds>(),
            Spec::of::<control::needs::AnswerPermission>(),
            Spec::of::<control::needs::Dismiss>(),
            Spec::of::<control::away::Summarize>(),
            Spec::of::<usage::ReportUsage>(),
            Spec::of::<throttle::budget::AllowSpending>(),
            Spec::of::<claims::verbs::TakeClaim>(),
            Spec::of::<claims::verbs::Heartbeat>(),
            Spec::of::<claims::verbs::Release>(),
            Spec::of::<claims::verbs::RouterStatus>(),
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
            Spec::of::<tasks::witness::ReadWitness>(),
            Spec::of::<tasks::nodes::verbs::ListNodes>(),
            Spec::of::<tasks::nodes::verbs::CheckNode>(),
            Spec::of::<tasks::nodes::verbs::InstallNode>(),
            Spec::of::<control::trust::ListCommands>(),
            Spec::of::<control::trust::Trust>(),
            Spec::of::<ownership::owners::OwnerOf>(),
            Spec::of::<ownership::owners::WhoTouched>(),
            Spec::of::<ownership::owners::MapCoverage>(),
            Spec::of::<architecture::impact::Impact>(),
            Spec::of::<ownership::grants::GrantAccess>(),
            Spec::of::<ownership::grants::RevokeAccess>(),
            Spec::of::<ownership::grants::ListGrants>(),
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
            Spec::of::<merge::wrap_up::WrapUp>(),
            Spec::of::<merge::review::ListHandIns>(),
            Spec::of::<merge::review::HandInDiff>(),
            Spec::of::<merge::review::ApproveHandIn>(),
            Spec::of::<merge::review::SendBack>(),
            Spec::of::<merge::review::RetryHandIn>(),
            Spec::of::<merge::review::CancelHandIn>(),
            Spec::of::<merge::pull_requests::PollPulls>(),
            Spec::of::<checkouts::Why>(),
            Spec::of::<search::SearchDocs>(),
            Spec::of::<search::OpenDocument>(),
            Spec::of::<architecture::ReadMap>(),
            Spec::of::<search::ReadTimeline>(),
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
