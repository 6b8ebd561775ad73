//! The syntax in a diff. Each file is read whole, since a hunk may begin inside a string or a comment. Blocks.

use std::fs;
use std::ops::Range;

use crate::app::prelude::*;
use crate::code::{self, Language};
use crate::git::diff::{FileDiff, Sides};
use crate::git::objects::Objects;

/// The bytes of source that are parsed for one diff. Later files stay plain, so that it opens at once.
const BUDGET: usize = 1 << 20;

/// The lines that a hunk's header says that it has afterwards.
fn lines_of(header: &str) -> Option<Range<u32>> {
    let mut numbers = header.strip_prefix("@@ ")?.split('+').nth(1)?.split(' ').next()?.split(',');
    let first: u32 = numbers.next()?.parse().ok()?;
    Some(first..first.saturating_add(numbers.next().map_or(Some(1), |count| count.parse().ok())?))
}

pub fn add(top: &Path, sides: &Sides, files: &mut [FileDiff]) {
    let (objects, mut left) = (Objects::new(top), BUDGET);
    for file in files.iter_mut().filter(|file| !file.binary && !file.cut && !file.path.contains('\n')) {
        let Some(language) = Language::of(&file.path).filter(|_| left > 0) else { continue };
        let bytes = match sides {
            Sides::Between(_, commit) => objects.blob(&format!("{commit}:{}", file.path)).ok(),
            Sides::Staged => objects.blob(&format!(":0:{}", file.path)).ok(),
            Sides::Unstaged | Sides::Since(_) => {
                let path = top.join(&file.path);
                let fits = path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= left as u64);
                fits.then(|| fs::read(path).ok()).flatten()
            }
        };
        let Some(bytes) = bytes.filter(|bytes| bytes.len() <= left) else { continue };
        left -= bytes.len();
        let shown: Vec<_> = file.hunks.lines().filter_map(lines_of).collect();
        file.tokens = code::tokens(language, &String::from_utf8_lossy(&bytes));
        file.tokens.retain(|token| shown.iter().any(|lines| lines.contains(&token.line)));
    }
}
