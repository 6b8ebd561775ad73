//! A few bits about a text, by which most candidates of a fuzzy search are ruled out unread.

/// nucleo's scores: for each character; the most for one that starts a word, and for those that follow it
/// unbroken; the least for one that follows any other; and against a gap. A property test holds nucleo to them.
const CHARACTER: u32 = 16;
const INITIAL: u32 = 10;
const FOLLOWING: u32 = 4;
const GAP: u32 = 3;

/// Each set may hold more than the text does, and never less.
#[derive(Debug)]
pub struct Sketch {
    pub letters: u64,
    /// The characters that stand where nucleo may give a bonus.
    initials: u64,
    /// The pairs of characters that stand side by side.
    pairs: [u64; 2],
}

fn bit(byte: u8) -> u64 {
    1 << (byte.to_ascii_lowercase() % 64)
}

/// The word of `pairs` and the bit in it.
fn pair(first: u8, second: u8) -> (usize, u64) {
    let both = u32::from(first.to_ascii_lowercase()) << 8 | u32::from(second.to_ascii_lowercase());
    let hash = both.wrapping_mul(0x9e37_79b1) >> 25;
    (hash as usize / 64, 1 << (hash % 64))
}

impl Sketch {
    /// A character outside ASCII may fold to any letter.
    pub fn of(text: &str) -> Self {
        match text.is_ascii() {
            true => Self::of_ascii(text),
            false => Self { letters: u64::MAX, initials: u64::MAX, pairs: [u64::MAX; 2] },
        }
    }

    /// The sketch of the ASCII characters in `text`.
    pub fn of_ascii(text: &str) -> Self {
        let (mut sketch, mut before) = (Self { letters: 0, initials: 0, pairs: [0; 2] }, b' ');
        for byte in text.bytes().filter(u8::is_ascii) {
            sketch.letters |= bit(byte);
            if !(byte.is_ascii_lowercase() && before.is_ascii_alphanumeric()) {
                sketch.initials |= bit(byte);
            }
            let (word, bit) = pair(before, byte);
            sketch.pairs[word] |= bit;
            before = byte;
        }
        sketch
    }

    /// The most that an ASCII `word` could score in the text. For an empty one there is no telling.
    pub fn best_score(&self, word: &[u8]) -> u32 {
        let bonus = |byte: u8| if self.initials & bit(byte) == 0 { 0 } else { INITIAL };
        let Some(mut run) = word.first().copied().map(bonus) else { return u16::MAX.into() };
        let mut score = CHARACTER + 2 * run;
        for &[before, byte] in word.array_windows() {
            let (word, bit) = pair(before, byte);
            let follows = self.pairs[word] & bit != 0;
            run = if follows { run.max(FOLLOWING).max(bonus(byte)) } else { bonus(byte) };
            score += CHARACTER + run - if follows { 0 } else { GAP };
        }
        score
    }
}
