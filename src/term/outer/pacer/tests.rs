//! The pacer against a simulated link, on a simulated clock.

use super::*;

const MS: Duration = Duration::from_millis(1);

struct Link {
    bytes_per_ms: usize,
    round_trip: Duration,
    answers: bool,
}

/// What the last five of ten seconds of flood were like.
#[derive(Debug, Default)]
struct Flood {
    frames: usize,
    pings: usize,
    /// The longest that a frame waited behind others.
    worst_queue: Duration,
}

fn flood(link: Link, frame: usize) -> Flood {
    let start = Instant::now();
    let (mut pacer, mut seen) = (Pacer::default(), Flood::default());
    let (mut free_at, mut answers) = (start, VecDeque::new());
    for tick in 0..11_000 {
        let now = start + tick * MS;
        while answers.pop_front_if(|due| *due <= now).is_some() {
            pacer.answered(now);
        }
        // The echo of the Enter that starts the flood comes first.
        let size = if tick == 0 { 8 } else { frame };
        if (1..1000).contains(&tick) || !pacer.may_paint(now, false) {
            continue;
        }
        let mut out = vec![b'x'; size];
        pacer.painted(now, &mut out);
        if tick >= 6000 {
            seen.frames += 1;
            seen.pings += usize::from(out.ends_with(PING));
            seen.worst_queue = seen.worst_queue.max(free_at.saturating_duration_since(now));
        }
        free_at = free_at.max(now) + MS * out.len() as u32 / link.bytes_per_ms as u32;
        if link.answers && out.ends_with(PING) {
            answers.push_back(free_at + link.round_trip);
        }
    }
    seen
}

#[test]
fn a_slow_link_is_kept_busy_but_holds_no_backlog() {
    let seen = flood(Link { bytes_per_ms: 64, round_trip: 2 * MS, answers: true }, 8000);
    assert!(seen.frames >= 35 && seen.worst_queue < 10 * MS, "{seen:?}");
}

#[test]
fn a_frame_that_takes_seconds_to_send_is_waited_for() {
    let seen = flood(Link { bytes_per_ms: 8, round_trip: 2 * MS, answers: true }, 24_000);
    assert!(seen.frames >= 1 && seen.worst_queue < 10 * MS, "{seen:?}");
}

#[test]
fn a_far_link_gets_every_frame() {
    let seen = flood(Link { bytes_per_ms: 10_000, round_trip: 250 * MS, answers: true }, 8000);
    assert!(seen.frames >= 290, "{seen:?}");
}

#[test]
fn a_far_and_slow_link_holds_less_than_a_round_trip_of_backlog() {
    let seen = flood(Link { bytes_per_ms: 64, round_trip: 200 * MS, answers: true }, 2000);
    assert!(seen.frames >= 100 && seen.worst_queue < 200 * MS, "{seen:?}");
}

#[test]
fn a_terminal_that_never_answers_gets_every_frame_and_no_more_pings() {
    let seen = flood(Link { bytes_per_ms: 10_000, round_trip: MS, answers: false }, 8000);
    assert!(seen.frames >= 290 && seen.pings == 0, "{seen:?}");
}

#[test]
fn an_echo_goes_at_once_and_costs_no_ping() {
    let (mut pacer, now) = (Pacer::default(), Instant::now());
    assert_eq!(pacer.deadline(), None);
    pacer.painted(now, &mut b"a".to_vec());
    pacer.answered(now + MS);
    assert!(pacer.may_paint(now + MS, true) && !pacer.may_paint(now + MS, false));
    let mut echo = b"b".to_vec();
    pacer.painted(now + MS, &mut echo);
    assert_eq!(echo, b"b");
    assert_eq!(pacer.deadline(), Some(now + MS + FRAME));
}

#[test]
fn a_lost_answer_holds_frames_up_only_until_the_deadline() {
    let (mut pacer, now) = (Pacer::default(), Instant::now());
    pacer.painted(now, &mut b"a".to_vec());
    pacer.answered(now);
    pacer.painted(now, &mut vec![0; 5000]);
    let deadline = pacer.deadline().unwrap();
    assert!(!pacer.may_paint(deadline - MS, false) && pacer.may_paint(deadline, false));
    pacer.painted(deadline, &mut vec![0; 5000]);
    pacer.answered(deadline + MS);
    assert!(pacer.may_paint(deadline + FRAME, false));
}

#[test]
fn the_first_answer_is_expected_until_it_comes_or_counts_as_lost() {
    let (mut pacer, now) = (Pacer::default(), Instant::now());
    assert!(!pacer.expects_answer(now));
    pacer.painted(now, &mut b"a".to_vec());
    assert!(pacer.expects_answer(now + FIRST_ANSWER) && !pacer.expects_answer(now + LOST_ANSWER));
    pacer.answered(now + MS);
    assert!(!pacer.expects_answer(now + MS));
}
