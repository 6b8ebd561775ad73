//! What travels on the socket: JSON lines, each request answered under its id.

pub mod keeper;
pub mod link;
pub mod node;

use crate::domain::bus::MessageId;
use crate::domain::ownership::Breach;
use crate::domain::prelude::*;
use crate::domain::timeline::Event;

/// Who says that they are calling. The server decides whether to believe it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Identity {
    /// The value of `FLEET_AGENT`.
    pub agent: Option<String>,
    /// The value of `--as`.
    pub acting_as: Option<String>,
    /// The value of `--session`.
    pub session: Option<String>,
    /// The stem of the agent on whose own socket it came. The server sets this, and believes nothing else then.
    #[serde(skip)]
    pub door: Option<Prefix>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// Unique, and the same when a request is sent again, so that it takes effect once.
    pub id: String,
    pub identity: Identity,
    pub op: Op,
}

impl Request {
    pub fn new(identity: &Identity, op: Op) -> Self {
        Self { id: uuid::Uuid::new_v4().simple().to_string(), identity: identity.clone(), op }
    }

    pub fn parse(line: &[u8]) -> Result<Self> {
        crate::os::channel::parse(line).map_err(|cause| {
            let hint = "if it is large, send less; if fleet was upgraded, run `fleet restart`";
            refusal!("the server cannot read this request: {cause}", hint)
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Call {
        verb: String,
        args: Value,
    },
    /// One JSON-RPC message. The result is the answer, or null if it takes none.
    Mcp {
        message: Value,
    },
    /// `parent` is the process that ran the hook. The result is what the hook prints, or null.
    Hook {
        harness: String,
        payload: Value,
        parent: u32,
        /// What the gate found, if the hook is the one before an edit.
        #[serde(default)]
        breaches: Vec<Breach>,
    },
    /// The mail of a receipt has been written where its reader will get it.
    Confirm {
        receipt: Vec<MessageId>,
    },
    /// Brings the terminal's descriptor.
    Attach(Attach),
    /// The attached terminal has a new size.
    Resized,
    /// The attached client is about to exit, and will restore its terminal itself.
    Goodbye,
    /// Send the events after this number, or else from now on, until the connection ends.
    Events {
        after: Option<u64>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attach {
    /// The same across a restart, so that the client finds its view again.
    pub client: String,
    /// The pane to start on.
    pub focus: Option<String>,
    pub hud: bool,
    pub read_only: bool,
    /// The id of the one need that `fleet phone` has come to settle.
    #[serde(default)]
    pub need: Option<String>,
    /// The terminal was set up by an earlier server.
    pub again: bool,
    /// The terminal's device, which must not be one of this fleet's panes.
    pub device: Option<PathBuf>,
    /// The client's variables that tell of its terminal and its ssh agent.
    pub env: BTreeMap<String, String>,
}

impl Attach {
    /// Whether the operator is at work here, and not only looking in or answering from a phone.
    pub fn is_at_desk(&self) -> bool {
        !self.read_only && self.need.is_none()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Response {
    Done {
        id: String,
        answer: Answer,
    },
    /// `id` is empty if the request could not be read.
    Refused {
        id: String,
        refusal: Refusal,
    },
    Event(Event),
    /// The server has let go of the attached terminal.
    Leave(Leave),
}

/// A verb's result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    pub result: Value,
    /// Mail that the result holds, which counts as delivered once it is confirmed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub receipt: Vec<MessageId>,
}

impl From<Value> for Answer {
    fn from(result: Value) -> Self {
        Self { result, receipt: Vec::new() }
    }
}

/// Why a client stops showing its fleet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Leave {
    Detached,
    Stopped,
    /// To the fleet of this project.
    Switch(PathBuf),
    Demo,
}

/// The refusal to show a fleet in one of its own panes.
pub fn inside_itself() -> Refusal {
    refusal!(
        "this terminal is a pane of that fleet, which cannot be shown inside itself",
        "use `fleet focus NAME`; or, if this is no longer one of its panes, unset FLEET_PANE"
    )
}

/// The id of an answer that no request has asked for: a notification for an MCP client.
pub const UNASKED: &str = "unasked";

/// The id of an empty answer that comes before [`Response::Leave`] if the terminal has yet to answer the server.
pub const OWED: &str = "owed";
