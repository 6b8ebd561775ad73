//! What can be done to a checkout, from the panel or the viewer.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::app::checkouts::{Survey, holder};
use crate::domain::Prefix;
use crate::domain::merge::HandIn;
use crate::domain::text::counted;
use crate::ui::World;
use crate::ui::dialogs::{Confirm, Field, Form};
use crate::ui::intent::{Call, Step};

/// One checkout, as the verbs name it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkout {
    /// None for the operator.
    pub agent: Option<Prefix>,
    pub repo: Option<String>,
}

impl Checkout {
    /// A verb's arguments: its name for this checkout, and `more`.
    pub fn args(&self, mut more: Value) -> Value {
        (more["agent"], more["repo"]) = (json!(self.agent), json!(self.repo));
        more
    }

    pub fn survey<'a>(&self, world: &World<'a>) -> Option<&'a Survey> {
        let surveys = world.checkouts.of(&holder(self.agent.as_ref(), world.roster))?;
        surveys.iter().find(|survey| survey.repo == self.repo)
    }

    /// Whose it is, for a title.
    pub fn whose(&self) -> String {
        let repo = self.repo.as_ref().map(|repo| format!(" in {repo}")).unwrap_or_default();
        format!("{}{repo}", self.agent.as_ref().map_or("you", Prefix::short))
    }

    /// Stages one file, or with none all; or the reverse.
    pub fn stage(&self, path: Option<&str>, is_undone: bool) -> Call {
        let verb = if is_undone { "git_unstage" } else { "git_stage" };
        Call::new(verb, self.args(json!({"paths": Vec::from_iter(path)})))
    }

    /// The form that commits; it starts out set to commit everything if `all`.
    pub fn commit(&self, all: bool) -> Step {
        let choices = [("what is staged".to_owned(), false.into()), ("everything".to_owned(), true.into())];
        let fields = vec![
            Field::new("all", "Commit", "").among(choices, all.into()),
            Field::new("message", "Message", "what it does; Ctrl-j starts a new line").tall().required(true),
        ];
        let form = Form::new(
            format!("Commit for {}", self.whose()),
            Call::new("git_commit", self.args(json!({}))),
            fields,
        );
        Step::open(
            form.starting_at(1).then(|result| {
                Some(Step::Say(format!("Committed {}", result["commit"].as_str()?.get(..7)?)))
            }),
        )
    }

    pub fn push(&self, survey: &Survey) -> Step {
        let branch = survey.status.branch.as_deref().unwrap_or("HEAD");
        let ahead = survey.status.upstream.as_ref().map(|upstream| {
            format!("It is {} ahead of {}. ", counted(upstream.ahead, "commit"), upstream.name)
        });
        let about = format!("{}The push is never forced.", ahead.unwrap_or_default());
        let form =
            Form::new(format!("Push {branch}?"), Call::new("git_push", self.args(json!({}))), Vec::new());
        Step::open(form.about(about).then(|result| {
            Some(Step::Say(format!(
                "Pushed {} to {}",
                result["branch"].as_str()?,
                result["remote"].as_str()?
            )))
        }))
    }

    /// The form that hands in the agent's work in all of its repos.
    pub fn wrap_up(&self, world: &World) -> Step {
        let Some(agent) = &self.agent else {
            return Step::Say("Only an agent's work is handed in; go to its pane first".into());
        };
        let afterwards =
            [("as is usual for it", Value::Null), ("stays", true.into()), ("leaves", false.into())];
        let mut fields = vec![
            Field::new("keep", "Then it", "")
                .among(afterwards.map(|(label, keep)| (label.to_owned(), keep)), 0),
        ];
        let surveys = world.checkouts.of(&holder(Some(agent), world.roster)).unwrap_or_default();
        let changed: usize = surveys.iter().map(|survey| survey.changed).sum();
        let help = format!("commits the {} first", counted(changed, "changed file"));
        fields.extend((changed > 0).then(|| Field::new("message", "Message", &help).tall().required(true)));
        let (last, call) = (fields.len() - 1, Call::new("wrap_up", json!({"prefix": agent})));
        let form = Form::new(format!("Hand in {}'s work", agent.short()), call, fields);
        Step::open(form.starting_at(last).then(|result| {
            let reason = result["reason"].as_str().map(|reason| format!(": {reason}")).unwrap_or_default();
            Some(Step::Say(format!("The hand-in is {}{reason}", result["outcome"].as_str()?)))
        }))
    }
}

/// Opens the diff that `args` choose in the person's pager.
pub fn page(args: Value) -> Step {
    Call::new("git_pager", args).followed().into()
}

pub fn cancel(hand_in: &HandIn) -> Step {
    Step::open(Confirm {
        title: format!("Cancel {}'s hand-in?", hand_in.agent.short()),
        text: format!("\"{}\" leaves the queue. Its commits stay on their branch.", hand_in.title),
        calls: vec![Call::new("cancel_hand_in", json!({"id": hand_in.id}))],
    })
}
