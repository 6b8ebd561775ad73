use jiff::civil::date;

use super::*;

const MONDAY: Date = date(2026, 12, 21);
const TUESDAY: Date = date(2026, 12, 22);

fn agent(name: &str) -> Scope {
    name.parse().ok()
}

fn budget(day: &str, agent: &str) -> Budget {
    Budget { day: day.parse().ok(), agent: agent.parse().ok() }
}

fn spend(usage: &mut Usage, name: &str, day: Date, input: u64) {
    let share = Share { day, woken_by: Party::Operator, spend: Spend { input, ..Spend::default() } };
    usage.apply(Entry::Spent { agent: name.parse().unwrap(), shares: vec![share], read: Marks::new() });
}

/// Who is stopped after a review.
fn review(usage: &mut Usage, budget: Budget, today: Date) -> Vec<Scope> {
    usage.review(budget, today, Timestamp::UNIX_EPOCH).into_iter().for_each(|entry| usage.apply(entry));
    usage.stops().map(|(scope, _)| scope.clone()).collect()
}

fn allow(usage: &mut Usage, budget: Budget, scope: &Scope, more: &str, today: Date) {
    usage
        .allow(budget, scope, more.parse().ok(), today)
        .unwrap()
        .into_iter()
        .for_each(|entry| usage.apply(entry));
}

#[test]
fn amounts_are_read_as_people_write_them() {
    for (text, shown) in [
        ("20M tokens", "20M tokens"),
        ("1.25m", "1.2M tokens"),
        ("999_999 tokens", "999k tokens"),
        ("$10", "$10.00"),
        ("2.5 USD", "$2.50"),
        ("$0.004", "<$0.01"),
    ] {
        let amount: Amount = text.parse().unwrap();
        assert_eq!(amount.to_string(), shown);
        assert_eq!(serde_json::from_value::<Amount>(serde_json::json!(amount)).unwrap(), amount);
    }
    for text in ["", "10", "$0", "-5 tokens", "$nan", "$inf", "1e30 tokens", "$10 tokens", "1,5M", "€10"] {
        assert!(text.parse::<Amount>().is_err(), "{text:?}");
    }
}

#[test]
fn a_warning_comes_at_four_fifths_and_a_stop_at_the_whole() {
    let (mut usage, budget) = (Usage::default(), budget("150 tokens", "100 tokens"));
    let is_low = |usage: &Usage| usage.gauge(budget, &agent("api"), MONDAY).unwrap().is_low();
    spend(&mut usage, "api", MONDAY, 79);
    assert!(!is_low(&usage));
    spend(&mut usage, "api", MONDAY, 1);
    assert!(is_low(&usage) && review(&mut usage, budget, MONDAY).is_empty());
    spend(&mut usage, "api", MONDAY, 20);
    assert_eq!(review(&mut usage, budget, MONDAY), [agent("api")]);
    spend(&mut usage, "db", MONDAY, 50);
    assert_eq!(review(&mut usage, budget, MONDAY), [None, agent("api")]);
}

#[test]
fn a_stop_outlasts_midnight_and_then_leave_gives_just_the_new_days_budget() {
    let (mut usage, budget) = (Usage::default(), budget("100 tokens", ""));
    spend(&mut usage, "api", MONDAY, 120);
    review(&mut usage, budget, MONDAY);
    assert_eq!(review(&mut usage, budget, TUESDAY), [None]);
    allow(&mut usage, budget, &None, "", TUESDAY);
    assert!(review(&mut usage, budget, TUESDAY).is_empty());
    assert_eq!(usage.gauge(budget, &None, TUESDAY).unwrap().limit.count, 100);
}

#[test]
fn leave_counts_from_what_was_spent_and_lasts_for_the_day() {
    let (mut usage, budget) = (Usage::default(), budget("100 tokens", ""));
    spend(&mut usage, "api", MONDAY, 250);
    review(&mut usage, budget, MONDAY);
    assert!(usage.allow(budget, &None, "$1".parse().ok(), MONDAY).is_err());
    allow(&mut usage, budget, &None, "10 tokens", MONDAY);
    let gauge = usage.gauge(budget, &None, MONDAY).unwrap();
    assert!(gauge.limit.count == 260 && !gauge.is_low() && review(&mut usage, budget, MONDAY).is_empty());
    assert_eq!(usage.gauge(budget, &None, TUESDAY).unwrap().limit.count, 100);
}

#[test]
fn raising_the_budget_or_removing_it_lifts_a_stop() {
    for changed in [budget("1k", ""), Budget::default()] {
        let mut usage = Usage::default();
        spend(&mut usage, "api", MONDAY, 120);
        assert_eq!(review(&mut usage, budget("100 tokens", ""), MONDAY), [None]);
        assert!(review(&mut usage, changed, MONDAY).is_empty());
    }
}

#[test]
fn the_turns_that_an_agent_caused_follow_it_to_its_new_name() {
    let [api, db, store] = ["api", "db", "store"].map(|name| name.parse::<Prefix>().unwrap());
    let (mut usage, since) = (Usage::default(), Timestamp::UNIX_EPOCH);
    usage.apply(Entry::Woken { agent: api.clone(), by: db.party(), since });
    usage.rename(&Renaming { from: db, to: store.clone() });
    assert_eq!(usage.waker(&api, since), Some(&store.party()));
}

#[test]
fn a_cost_covers_the_tokens_from_before_their_waker_was_renamed() {
    let [api, db, store] = ["api", "db", "store"].map(|name| name.parse::<Prefix>().unwrap());
    let spent = |by: &Prefix, spend: Spend| Entry::Spent {
        agent: api.clone(),
        shares: vec![Share { day: MONDAY, woken_by: by.party(), spend }],
        read: Marks::new(),
    };
    let mut usage = Usage::default();
    usage.apply(spent(&db, Spend { input: 100, ..Spend::default() }));
    usage.rename(&Renaming { from: db, to: store.clone() });
    usage.apply(spent(&store, Spend { microdollars: DOLLAR, ..Spend::default() }));
    assert_eq!(usage.spent(Some(&api), MONDAY).cost_text().unwrap(), "$1.00");
}
