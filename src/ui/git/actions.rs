//! What can be done to a checkout, from the panel or the viewer.

use crate::app::Verb;
use crate::app::checkouts::{DiffChoice, GitCommit, GitPager, GitPush, GitStage, GitUnstage, Survey, holder};
use crate::app::merge::{CancelHandIn, WrapUp};
use crate::domain::merge::HandIn;
use crate::ui::dialogs::{Confirm, Field, Form, Values};
use crate::ui::prelude::*;

/// One checkout, as the verbs name it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkout {
    /// None for the operator.
    pub agent: Option<Prefix>,
    pub repo: Option<String>,
}

impl Checkout {
    pub fn survey<'a>(&self, world: &World<'a>) -> Option<&'a Survey> {
        let surveys = world.state.checkouts.of(&holder(self.agent.as_ref(), world.roster))?;
        surveys.iter().find(|survey| survey.repo == self.repo)
    }

    /// Whose it is, for a title.
    pub fn whose(&self) -> String {
        let repo = self.repo.as_ref().map(|repo| format!(" in {repo}")).unwrap_or_default();
        format!("{}{repo}", self.agent.as_ref().map_or("you", Prefix::short))
    }

    /// Stages some files, or with none all; or the reverse.
    pub fn stage(&self, paths: Vec<String>, is_undone: bool) -> Call {
        let Self { agent, repo } = self.clone();
        if is_undone {
            Call::of(GitUnstage { agent, repo, paths })
        } else {
            Call::of(GitStage { agent, repo, paths })
        }
    }

    /// The form that commits; it starts out set to commit everything if `all`.
    pub fn commit(&self, all: bool) -> Step {
        let choices = [("what is staged".to_owned(), false.into()), ("everything".to_owned(), true.into())];
        let fields = vec![
            Field::new("Commit", "").among(choices, all.into()),
            Field::new("Message", "what it does; Ctrl-j starts a new line").tall().required(true),
        ];
        let Self { agent, repo } = self.clone();
        let form = Form::new(format!("Commit for {}", self.whose()), fields, move |form| {
            Ok(GitCommit {
                all: form.take()?,
                message: form.take()?,
                agent: agent.clone(),
                repo: repo.clone(),
            })
        });
        form.starting_at(1).saying(|it| format!("Committed {:.7}", it.commit))
    }

    pub fn push(&self, survey: &Survey) -> Step {
        let branch = survey.status.branch.as_deref().unwrap_or("HEAD");
        let ahead = survey.status.upstream.as_ref().map(|upstream| {
            format!("It is {} ahead of {}. ", counted(upstream.ahead, "commit"), upstream.name)
        });
        let about = format!("{}The push is never forced.", ahead.unwrap_or_default());
        let Self { agent, repo } = self.clone();
        let push = move |_: &mut Values| Ok(GitPush { agent: agent.clone(), repo: repo.clone() });
        Form::new(format!("Push {branch}?"), Vec::new(), push).about(about).saying(GitPush::show)
    }

    /// The form that hands in the agent's work in all of its repos.
    pub fn wrap_up(&self, world: &World) -> Step {
        let Some(agent) = &self.agent else {
            return Step::Say("Only an agent's work is handed in; go to its pane first".into());
        };
        let afterwards =
            [("as is usual for it", Value::Null), ("stays", true.into()), ("leaves", false.into())];
        let mut fields = vec![
            Field::new("Then it", "").among(afterwards.map(|(label, keep)| (label.to_owned(), keep)), 0),
        ];
        let surveys = world.state.checkouts.of(&holder(Some(agent), world.roster)).unwrap_or_default();
        let changed: usize = surveys.iter().map(|survey| survey.changed).sum();
        let help = format!("commits the {} first", counted(changed, "changed file"));
        fields.extend((changed > 0).then(|| Field::new("Message", &help).tall().required(true)));
        let (last, prefix) = (fields.len() - 1, agent.clone());
        let form = Form::new(format!("Hand in {}'s work", agent.short()), fields, move |form| {
            let (keep, message) = (form.take()?, if changed > 0 { form.take()? } else { None });
            Ok(WrapUp { prefix: Some(prefix.clone()), keep, message, wait: None })
        });
        form.starting_at(last).saying(|it| {
            let reason = it.reason.map(|reason| format!(": {reason}")).unwrap_or_default();
            format!("The hand-in is {}{reason}", crate::app::word(it.outcome))
        })
    }
}

/// Opens a diff in the person's pager.
pub fn page(choice: DiffChoice) -> Step {
    Call::of(GitPager { choice }).followed().into()
}

pub fn cancel(hand_in: &HandIn) -> Step {
    Step::open(Confirm {
        title: format!("Cancel {}'s hand-in?", hand_in.agent.short()),
        text: format!("\"{}\" leaves the queue. Its commits stay on their branch.", hand_in.title),
        calls: vec![Call::of(CancelHandIn { id: hand_in.id.to_string() })],
    })
}
