//! The comments of a review that have yet to be sent. They are kept in the state folder, so no restart loses them.

use std::fs;
use std::sync::Mutex;

use crate::app::prelude::*;
use crate::formats::text;
use crate::os::files;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Comment {
    pub path: String,
    /// Where its line starts in the file's hunks; none for a comment on the whole file.
    pub offset: Option<usize>,
    pub line: Option<u32>,
    /// The hunk's header, and the line.
    pub hunk: Option<String>,
    pub text: String,
    /// It was written on the diff since the last review, and `offset` is in that.
    #[serde(default)]
    pub since_review: bool,
}

impl Comment {
    pub fn is_at(&self, other: &Self) -> bool {
        (&self.path, self.offset, self.since_review) == (&other.path, other.offset, other.since_review)
    }
}

/// List the comments gathered on a hand-in, after storing one if it is given.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct DraftReview {
    /// The hand-in.
    pub id: String,
    /// Replaces the comment at its place. One with no text only removes that.
    #[arg(skip)]
    pub put: Option<Comment>,
}

output! { Comments { comments: Vec<Comment> } }

impl Verb for DraftReview {
    type Output = Comments;
    const NAME: &str = "draft_review";
    const COMMAND: &[&str] = &[];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Comments> {
        let hand_in = cx.records.hand_ins.find(&self.id)?;
        let file = cx.paths.state.join(format!("reviews/{}.json", hand_in.id));
        Outcome::compute(move || Ok(Comments { comments: exchange(&file, self.put)? }))
    }
}

fn exchange(file: &Path, put: Option<Comment>) -> Result<Vec<Comment>> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let stored = text::read(file)?.map(|json| serde_json::from_str(&json)).transpose();
    let unreadable =
        |error| refusal!(format!("cannot read {}: {error}", file.display()), "mend it, or move it away");
    let mut comments: Vec<Comment> = stored.map_err(unreadable)?.unwrap_or_default();
    let Some(put) = put else { return Ok(comments) };
    comments.retain(|known| !known.is_at(&put));
    if !put.text.is_empty() {
        comments.push(put);
    }
    comments.sort_by(|one, other| (&one.path, one.offset).cmp(&(&other.path, other.offset)));
    let written = match comments.is_empty() && file.exists() {
        true => fs::remove_file(file),
        false => files::replace(file, json!(comments).to_string().as_bytes()),
    };
    written.map_err(|error| files::refusal("write", file, &error))?;
    Ok(comments)
}
