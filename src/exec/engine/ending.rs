//! The ways in which a job ends.

use std::fmt;

use crate::os::process::Exit;

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Exited(Exit),
    /// By somebody, with the engine's own tools.
    Cancelled,
    TimeLimit,
    OutOfMemory,
    Preempted,
    NodeFailure,
    /// With the engine's words.
    NoImage(String),
    /// It was not in the engine's answer, or the engine did not say which of its own doings ended it.
    Lost,
}

/// The code with which a job says that its home did not come. It is `EX_TEMPFAIL`.
pub const ABANDONED: i32 = 75;

/// The codes of a shell that cannot find a program, and of a fleet that does not know an argument.
const NO_FLEET: [i32; 2] = [127, 2];

impl Ending {
    /// Whether it was the engine's doing, so that another try may go better.
    pub fn is_loss(&self) -> bool {
        matches!(self, Self::Preempted | Self::NodeFailure | Self::Lost | Self::Exited(Exit::Code(ABANDONED)))
    }
}

/// To follow the job's name.
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(Exit::Code(ABANDONED)) => {
                f.write_str("ended by itself, as it heard nothing from this fleet")
            }
            Self::Exited(Exit::Code(code)) if NO_FLEET.contains(code) => {
                write!(f, "found no fleet of this version (exit {code}); see `fleet node check`")
            }
            Self::Exited(exit) => write!(f, "ended ({exit})"),
            Self::Cancelled => f.write_str("was cancelled from outside fleet"),
            Self::TimeLimit => f.write_str("reached its time limit"),
            Self::OutOfMemory => f.write_str("ran out of memory"),
            Self::Preempted => f.write_str("was preempted"),
            Self::NodeFailure => f.write_str("was on a node that failed"),
            Self::NoImage(words) => write!(f, "cannot pull its image: {words}"),
            Self::Lost => f.write_str("was lost"),
        }
    }
}
