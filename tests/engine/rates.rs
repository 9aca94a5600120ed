use poolscope::engine::{FleetLimits, Settings, view::SignalState};

use super::*;

#[test]
fn rates_are_right_at_every_push_interval() {
    for step in [1, 5, 15, 60] {
        let mut rig = Rig::default();
        rig.run(0..601, step, |t| {
            json!({"active": 10, "idle": 2, "min_idle": 5, "created": 3.0 * t, "destroyed": t, "borrowed": 200.0 * t,
                   "timeouts": 0, "wait_seconds": t, "hold_seconds": 10.0 * t})
        });
        let pool = rig.pool(600.0);
        assert_eq!(
            [pool.created_rate, pool.destroyed_rate, pool.net_created_rate],
            [3.0, 1.0, 2.0].map(Some)
        );
        assert_eq!(
            [pool.borrow_rate, pool.timeout_rate, pool.utilization],
            [200.0, 0.0, 0.2].map(Some)
        );
        assert_eq!([pool.mean_wait_seconds, pool.mean_hold_seconds], [0.005, 0.05].map(Some));
        assert_eq!((pool.idle_above_min, pool.signals.churn), (Some(-3), SignalState::Abnormal));
    }
}

#[test]
fn one_total_of_connections_and_the_size_tell_the_rate_of_the_other() {
    let rates = |pool: fn(f64) -> Value| {
        let mut rig = Rig::default();
        rig.run(0..301, 5, pool);
        let pool = rig.pool(300.0);
        [pool.created_rate, pool.destroyed_rate]
    };
    assert_eq!(rates(|t| json!({"max": -1, "idle": t, "created": 3.0 * t})), [3.0, 2.0].map(Some));
    assert_eq!(
        rates(|t| json!({"max": -1, "idle": t, "destroyed": 2.0 * t})),
        [3.0, 2.0].map(Some)
    );
    assert_eq!(rates(|t| json!({"created": 3.0 * t})), [Some(3.0), None]);
    // A borrow between the readings of the two gauges is counted twice, or not at all.
    assert_eq!(rates(|t| json!({"idle": 9.0 + t % 3.0, "created": 10})), [0.0, 0.0].map(Some));
}

#[test]
fn what_is_not_pushed_is_unknown() {
    let mut rig = Rig::default();
    rig.run(0..100, 5, |_| json!({"active": 3, "max": null}));
    let pool = rig.pool(95.0);
    assert_eq!(
        [pool.utilization, pool.borrow_rate, pool.idle_trend, pool.pending_seconds],
        [None; 4]
    );
    assert_eq!(pool.signals.worst(), SignalState::Unknown);
}

#[test]
fn a_reset_or_a_restart_makes_no_spike() {
    for restart in [json!({}), json!({"started": START + 50.0})] {
        let mut rig = Rig::default();
        rig.run(0..51, 5, |t| json!({"borrowed": 1e6 + 100.0 * t}));
        for t in [55.0, 60.0] {
            rig.push(t, restart.clone(), json!({"borrowed": 100.0 * (t - 50.0)}));
        }
        assert_eq!(rig.pool(60.0).borrow_rate, Some(100.0));
    }
}

#[test]
fn late_and_repeated_pushes_change_nothing() {
    let rig = Rig::default();
    let send = |t, sent: f64| {
        rig.push(
            t,
            json!({"sent": START + sent}),
            json!({"active": sent, "borrowed": 100.0 * sent}),
        )
    };
    for (t, sent) in [
        (0.0, 0.0),
        (5.0, 5.0),
        (15.0, 15.0),
        (16.0, 10.0),
        (17.0, 15.0),
        (23.0, 20.0),
        (24.0, 5.0),
    ] {
        send(t, sent);
    }
    rig.push(25.0, json!({"started": START - 9000.0}), json!({"active": 1, "borrowed": 7}));
    let pool = rig.pool(25.0);
    assert_eq!((pool.active, pool.borrow_rate), (20, Some(100.0)));
}

#[test]
fn an_app_whose_clock_jumps_is_heard_by_its_third_push() {
    let heads: [fn(f64) -> Value; 4] = [
        |t| json!({"sent": START + t - if t > 100.0 { 3600.0 } else { 0.0 }}),
        |t| json!({"sent": START + t + if t == 100.0 { 3600.0 } else { 0.0 }}),
        |t| json!({"started": START - if t > 100.0 { 150.0 } else { 100.0 }}),
        |_| json!({"sent": START}),
    ];
    for head in heads {
        let rig = Rig::default();
        for t in (0..=115).step_by(5).map(f64::from) {
            rig.push(t, head(t), json!({"active": t / 5.0}));
        }
        assert_eq!(rig.pool(115.0).active, 23);
    }
}

#[test]
fn a_clock_that_stands_still_or_is_set_back_leaves_rates_right() {
    for sent in [|t| START + t - if t > 100.0 { 3600.0 } else { 0.0 }, |_| START] {
        let rig = Rig::default();
        for t in (0..=110).step_by(5).map(f64::from) {
            rig.push(t, json!({"sent": sent(t)}), json!({"borrowed": 100.0 * t}));
        }
        let pool = rig.pool(110.0);
        assert_eq!((pool.borrowed, pool.borrow_rate), (Some(11_000), Some(100.0)));
    }
}

#[test]
fn a_null_label_and_an_overlong_site_cost_no_numbers() {
    let rig = Rig::default();
    rig.push(
        0.0,
        json!({"labels": {"team": null}}),
        json!({"active": 3, "held": [{"site": "é".repeat(600)}]}),
    );
    let detail = rig.engine.pool(START, &PoolFilter::default()).unwrap();
    assert_eq!((detail.pool.active, detail.pool.id.labels.len()), (3, 0));
    assert_eq!(detail.held[0].site.as_deref(), Some("é".repeat(256).as_str()));
}

#[test]
fn a_silent_process_turns_stale_and_then_expires() {
    let mut rig = Rig::default();
    rig.run(0..201, 5, |_| json!({"active": 50}));
    assert_eq!(rig.pool(200.0).signals.saturation, SignalState::Abnormal);
    let stale = rig.pool(225.0);
    assert_eq!(
        (stale.stale, stale.utilization, stale.signals.worst()),
        (true, None, SignalState::Unknown)
    );
    rig.evaluate(345.0);
    assert!(rig.pools(345.0).is_empty());
    assert_eq!(rig.engine.apps(START + 345.0)[0].processes, 0);
}

#[test]
fn an_app_that_says_goodbye_is_not_missed() {
    let mut rig = Rig::default();
    rig.run(0..20, 5, |_| json!({}));
    rig.push(20.0, json!({"goodbye": true, "pools": []}), json!({}));
    assert!(rig.pools(20.0).is_empty() && rig.engine.apps(START + 20.0).is_empty());
}

#[test]
fn idle_drift_tells_a_leak_from_a_warm_up_and_from_eviction() {
    let drift = |pool: fn(f64) -> Value| {
        let mut rig = Rig::default();
        rig.run(0..901, 5, pool);
        rig.pool(900.0).signals.idle_drift
    };
    assert_eq!(drift(|t| leaking(t, 0.0, 30.0)), SignalState::Abnormal);
    assert_eq!(
        drift(
            |t| json!({"active": (t / 30.0).round(), "idle": 40.0 - (t / 30.0).round(), "borrowed": t * t})
        ),
        SignalState::Normal
    );
    assert_eq!(
        drift(|t| json!({"active": 5, "idle": 40.0 - (t / 30.0).round(), "borrowed": t})),
        SignalState::Normal
    );
}

#[test]
fn a_flooding_app_cannot_push_out_others_even_with_labels() {
    let limits = FleetLimits { pools_per_app: 3, pools: 5 };
    let mut rig =
        Rig { engine: Engine::new(Settings { limits, ..Settings::default() }), ..Rig::default() };
    let flood = |rig: &Rig, t, index: u32| {
        rig.try_push(
            t,
            json!({"process": index.to_string(), "labels": {"n": index.to_string()}}),
            json!({}),
        )
    };
    let accepted = (0..10).filter(|index| flood(&rig, 0.0, *index).is_ok()).count();
    assert_eq!((accepted, flood(&rig, 0.0, 11)), (3, Err(Refusal::AppFull(3))));
    rig.push(0.0, json!({"app": "search"}), json!({}));
    rig.evaluate(1000.0);
    assert!(flood(&rig, 1000.0, 12).is_ok());
}
