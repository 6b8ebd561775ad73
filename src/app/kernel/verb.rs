//! What a verb is: one operation, defined once for the command line, MCP and the screen.

use clap::{ArgMatches, Args, Command};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::arguments;
use super::caller::Caller;
use super::context::Context;
use super::outcome::{RawStep, Step, erase};
use crate::domain::prelude::*;
use crate::domain::witness::Move;
use crate::home::paths::FleetPaths;

/// Who may call a verb. A verb may narrow this further, by what it is called on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Operator,
    /// Agents too, but it is not worth a place among their tools.
    Anyone,
    /// Agents too, and those of this rank or above are offered it as an MCP tool.
    Tool(Rank),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub enum Rank {
    /// An agent of `fleet do`.
    Job,
    Specialist,
    /// Or the operator.
    Architect,
}

/// What a fleet may make no use of. A tool that is only for that is listed to the architect alone until it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Claims,
    Goals,
    Tasks,
    Issues,
    Grants,
    Diagram,
    /// Agents below the caller.
    Children,
    /// Never in use: a specialist seldom has a need of it.
    Seldom,
}

/// What a tool does to the fleet, by which a client may decide whether to ask its user first.
#[derive(Clone, Copy)]
pub enum Mutation {
    None,
    Adds,
    Changes,
}

/// What a call means for a session outside the panes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attendance {
    /// It shows that the session is alive.
    Counts,
    /// It also adds the session's agent, if that is new.
    Joins,
    /// It looks at what became of a session, which must not bring that back to life.
    Ignored,
}

/// How the operator's call goes in the witness log: as what move, and with which of its arguments.
pub type Witnessed = Option<(Move, &'static [&'static str])>;

/// How a verb is answered from the files alone, for a caller taken at their word.
pub type Offline<V, T = <V as Verb>::Output> = fn(V, &FleetPaths, &Party) -> Result<T>;

pub trait Verb: Args + Serialize + DeserializeOwned + JsonSchema {
    type Output: Serialize + DeserializeOwned + 'static;

    /// Its name over MCP and for `fleet call`.
    const NAME: &str;
    /// Its subcommand.
    const COMMAND: &[&str];
    const ACCESS: Access = Access::Operator;
    const TOPIC: Option<Topic> = None;
    const MUTATION: Mutation = Mutation::Changes;
    /// Keys of its output, at any depth, that a model has no use for.
    const FOR_PEOPLE: &[&str] = &[];
    /// It suits only an agent that lasts.
    const BARS_JOBS: bool = false;
    /// Arguments of its tool that only the architect is offered.
    const ARCHITECT_ARGS: &[&str] = &[];
    /// Arguments whose name tells a model enough, so that their description is left out.
    const PLAIN_ARGS: &[&str] = &[];
    const WITNESS: Witnessed = None;
    const SESSION: Attendance = Attendance::Counts;
    /// What the command line says while it waits for the result.
    const DOING: &str = "Working";
    /// Set if it works with no server.
    const OFFLINE: Option<Offline<Self>> = None;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Self::Output>;

    /// Whether the command line answers it from the files even while a server runs, since the answer may be huge.
    fn is_local(&self) -> bool {
        false
    }

    /// Its output for a person to read; nothing, for a verb that only does something.
    fn show(_: Self::Output) -> String {
        String::new()
    }

    /// Whether its subcommand, having printed the output, succeeds.
    fn verdict(_: Self::Output) -> Result<()> {
        Ok(())
    }

    /// Fills in, at the command line, what only the caller's process knows. `here` is the folder it acts in.
    fn localize(&mut self, _here: &Path) {}

    /// Reads its output from a server's answer.
    fn output(result: &Value) -> Result<Self::Output> {
        Self::Output::deserialize(result).map_err(|error| {
            let hint = "the running server is of another version; run `fleet restart`";
            refusal!("the call was made, but its result cannot be read: {error}", hint)
        })
    }
}

/// A verb, with its type erased.
pub struct Spec {
    pub name: &'static str,
    pub command: &'static [&'static str],
    pub access: Access,
    pub topic: Option<Topic>,
    pub mutation: Mutation,
    pub for_people: &'static [&'static str],
    pub bars_jobs: bool,
    pub architect_args: &'static [&'static str],
    pub plain_args: &'static [&'static str],
    pub witness: Witnessed,
    pub session: Attendance,
    pub doing: &'static str,
    pub(in crate::app) run: fn(Value, &Caller, &mut Context) -> RawStep,
    /// Adds its help and arguments to a subcommand.
    pub describe: fn(Command) -> Command,
    /// Its arguments, from a command line.
    pub parse: fn(&ArgMatches, &Path) -> Result<Value>,
    /// The JSON schema of its arguments, with its doc comment as the `description`.
    pub schema: fn() -> Value,
    pub show: fn(&Value) -> Result<String>,
    pub verdict: fn(&Value) -> Result<()>,
    pub offline: Option<Offline<Value, Value>>,
    pub is_local: fn(&Value) -> bool,
}

/// The [`Spec`]s of a feature's verbs, as in `verbs! { 20: Pause, Unpause; 140: AllowSpending }`.
macro_rules! verbs {
    ($($place:literal: $($verb:ty),+);*) => { &[$(($place, &[$($crate::app::Spec::of::<$verb>()),+])),*] };
}
pub(crate) use verbs;

impl Spec {
    pub const fn of<V: Verb>() -> Self {
        let offline: Offline<Value, Value> = |args, paths, asker| {
            V::OFFLINE
                .map_or(Ok(Value::Null), |answer| Ok(json!(answer(arguments::read(args)?, paths, asker)?)))
        };
        Self {
            name: V::NAME,
            command: V::COMMAND,
            access: V::ACCESS,
            topic: V::TOPIC,
            mutation: V::MUTATION,
            for_people: V::FOR_PEOPLE,
            bars_jobs: V::BARS_JOBS,
            architect_args: V::ARCHITECT_ARGS,
            plain_args: V::PLAIN_ARGS,
            witness: V::WITNESS,
            session: V::SESSION,
            doing: V::DOING,
            run: |args, caller, cx| erase(arguments::read::<V>(args)?.run(caller, cx)),
            describe: V::augment_args,
            parse: |matches, here| {
                let wrong = |error: &dyn std::fmt::Display| refusal!(error, "see --help");
                let mut verb = V::from_arg_matches(matches).map_err(|error| wrong(&error))?;
                verb.localize(here);
                serde_json::to_value(verb).map_err(|error| wrong(&error))
            },
            schema: arguments::schema::<V>,
            show: |result| V::output(result).map(V::show),
            verdict: |result| V::verdict(V::output(result)?),
            is_local: |args| V::deserialize(args).is_ok_and(|verb| verb.is_local()),
            offline: if V::OFFLINE.is_some() { Some(offline) } else { None },
        }
    }

    /// The first paragraph of its doc comment.
    pub fn summary(&self) -> String {
        (self.describe)(Command::new(self.name)).get_about().map(ToString::to_string).unwrap_or_default()
    }
}
