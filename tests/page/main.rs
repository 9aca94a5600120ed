//! The page, in a real browser.

mod browser;
mod scene;
#[path = "../oncall/stage.rs"]
mod stage;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use serde_json::{Value, json};

use self::{
    browser::{Browser, ENTER},
    stage::{LEAKING_SITE, Stage, leaking, miscounting, push},
    support::{eventually, http},
};

/// The page refreshes every two seconds at this speed.
const SPEED: f64 = 2.5;
const NO_ERRORS: [Value; 0] = [];

fn stage_shop(stage: &Stage) {
    let now = stage.hub.now();
    stage.play(now - 900.0, scene::shop(now));
}

#[test]
fn from_an_empty_page_to_a_leak_its_incident_and_its_silence_under_a_prefix_and_a_token() {
    let settings = "path_prefix = '/ops/pools'\n[auth.tokens.me]\ntoken = 'sesame'\nrights = ['read', 'admin']";
    let (stage, browser) = (Stage::start(settings, SPEED), Browser::start());
    assert_eq!(http().get(stage.url("/ops/pools/")).send().unwrap().status(), 401);
    browser.open(&stage.url("/ops/pools").replace("://", "://me:sesame@"));
    browser.read("h1", "Waiting for the first app");
    browser.read("#apps", &format!("curl {}", stage.url("/ops/pools/api/v1/push")));

    stage_shop(&stage);
    browser.read("h1", "2 problems need attention");
    let leak = "#findings .card:has(.forecast)";
    let card = browser.read(leak, "Connection leak in checkout/cache");
    assert!(
        card.contains(LEAKING_SITE) && card.contains("Return the connection on every path"),
        "{card}"
    );
    assert!(browser.eval("document.title").as_str().unwrap().starts_with("(2) "));
    let strays = "[...document.querySelectorAll('[href], [src], [action]')]
        .map(it => it.getAttribute('href') ?? it.getAttribute('src') ?? it.getAttribute('action'))
        .filter(link => !/^(#|\\/ops\\/pools\\/)/.test(link))";
    assert_eq!(browser.eval(strays), json!([]));

    browser.type_in(&format!("{leak} a.primary"), ENTER);
    browser.read("#evidence", "do nothing on the server");
    browser.read("#timeline", "Processes of version 1.42.0 started");
    assert_eq!(browser.eval(strays), json!([]));
    let download = browser.eval("fetch(location.origin + document.querySelector('a[download]').pathname).then(reply => reply.text())");
    assert!(download.as_str().unwrap().starts_with("# Connection leak in checkout/cache"));

    browser.type_in(".silence summary", ENTER);
    browser.click(".silence option[value='4h']");
    browser.type_in(".silence [name=comment]", "A fix is ");
    browser.see_refresh();
    browser.type_in(":focus", &format!("on its way.{ENTER}"));
    browser.read(".silenced", "A fix is on its way.");
    let [silence] = stage.hub.oncall.silences(stage.hub.now()).try_into().unwrap();
    assert_eq!(
        (
            silence.matcher.conditions().join(" "),
            ((silence.until - silence.created) / 60.0).round()
        ),
        ("kind=leak app=checkout pool=cache".into(), 240.0)
    );

    browser.click(".brand");
    browser.read("h1", "1 problem needs attention");
    browser.read("#more-findings", "Silenced");
    browser.click("nav a[href$='/silences']");
    browser.read("#silences", "Connection leak in checkout/cache");
    browser.click("#silences button");
    browser.read("main", "Nothing is silenced");
    assert_eq!(browser.errors(), NO_ERRORS);
}

#[test]
fn a_refresh_keeps_the_search_the_focus_and_the_place_and_says_when_it_fails() {
    let (stage, browser) = (Stage::start("", SPEED), Browser::start());
    let fleet = |faulty: bool| {
        move |hub: &poolscope::hub::Hub, t| {
            (0..120).for_each(|n| push(hub, t, miscounting(&format!("app{n:03}"), false)));
            push(hub, t, miscounting("zebra", faulty));
        }
    };
    stage.play(stage.hub.now() - 20.0, fleet(false));
    browser.open(&stage.url("/"));
    browser.read(".pager", "1 to 50 of 121");
    browser.click(".pager a");
    browser.read("#pools tbody th", "app050");

    browser.type_in("body", "/");
    browser.type_in(":focus", "APP0 cache");
    browser.read(".pager", "1 to 50 of 100");
    browser.eval("scrollTo(0, 900)");
    let place = "Math.round(document.querySelector('#pools tbody tr:nth-child(20)').getBoundingClientRect().top)";
    let before = browser.eval(place).as_i64().unwrap();
    stage.play(stage.hub.now(), fleet(true));
    browser.read(".card", "zebra/cache");
    assert!((browser.eval(place).as_i64().unwrap() - before).abs() <= 1);
    assert_eq!(
        browser.eval("[document.activeElement.value, location.search]"),
        json!(["APP0 cache", "?q=APP0+cache"])
    );

    browser.open(&stage.url("/?show=attention"));
    assert_eq!(browser.read("#pools tbody", "zebra").matches("/cache").count(), 1);
    assert!(browser.read(".clock", "As of").ends_with("GMT+9"));
    assert_eq!(browser.errors(), NO_ERRORS);
    drop(stage);
    eventually("the warning", || {
        (browser.eval("document.getElementById('offline').checkVisibility()") == true).then_some(())
    });
}

#[test]
fn pushed_text_stays_text_and_odd_names_have_working_links() {
    let (stage, browser) = (Stage::start("", SPEED), Browser::start());
    let (name, now) = ("../<b id=\"pushed\">a&b=c#d?%2F 连", stage.hub.now());
    stage.play(now - 400.0, move |hub, t| {
        let mut pool = leaking(t, now - 500.0, now - 240.0, 12.0);
        (pool["name"], pool["library"]) = (name.into(), name.into());
        pool["held"].as_array_mut().unwrap().iter_mut().for_each(|held| held["site"] = name.into());
        push(hub, t, json!({"app": name, "process": name, "started": now - 500.0, "version": name, "labels": {"team": name}, "pools": [pool]}));
    });
    browser.open(&stage.url("/"));
    for (shown_in, next) in [
        (".culprit", "#pools tbody th a"),
        ("#holders code", ".card a.primary"),
        ("#cause .summary", "nav a[href='/incidents']"),
        ("#incidents", ".brand"),
    ] {
        browser.read(shown_in, name);
        assert_eq!(browser.eval("document.getElementById('pushed')"), Value::Null);
        browser.click(next);
    }
    assert_eq!(browser.errors(), NO_ERRORS);
}

#[test]
fn a_reader_without_the_admin_right_is_told_how_to_silence_and_cannot() {
    let stage = Stage::start("[auth.tokens.viewer]\ntoken = 'look'\nrights = ['read']", SPEED);
    stage.play(stage.hub.now() - 20.0, |hub, t| push(hub, t, miscounting("checkout", true)));
    let id = stage.hub.engine.findings()[0].id.clone();
    let reply = http().get(stage.url("/")).bearer_auth("look").send().unwrap();
    assert!(
        reply.headers()["content-security-policy"]
            .to_str()
            .unwrap()
            .starts_with("default-src 'none'")
    );
    let page = reply.text().unwrap();
    assert!(page.contains(&format!("poolscope silence {id}")) && !page.contains("method=\"post\""));
    let post = http()
        .post(stage.url("/silences"))
        .bearer_auth("look")
        .body(format!("incident={id}&duration=1h"));
    assert_eq!(post.send().unwrap().status(), 403);
}

#[test]
fn an_app_that_fell_silent_is_not_called_healthy() {
    let stage = Stage::start("", SPEED);
    let now = stage.hub.now();
    stage.play(now - 600.0, move |hub, t| {
        if t < now - 400.0 {
            push(hub, t, miscounting("checkout", false));
        }
    });
    let page = stage.text("/");
    assert!(
        page.contains("<h1>1 app stopped reporting") && page.contains("No Redis server is watched"),
        "{page}"
    );
    for path in ["/pool?app=checkout&pool=cache", "/server?name=nope", "/incidents/nope"] {
        let reply = http().get(stage.url(path)).send().unwrap();
        assert!(reply.status() == 404 && reply.text().unwrap().contains("<h1>Not found"), "{path}");
    }
}

#[test]
fn each_node_of_a_cluster_shows_the_incident_that_they_share() {
    let stage = Stage::start("", SPEED);
    let nodes = ["cache@10.0.0.1:7000", "cache@10.0.0.2:7000"];
    stage.play(stage.hub.now() - 100.0, move |hub, t| {
        let pools = nodes.map(|name| json!({"name": name, "max": 8, "active": -3}));
        push(hub, t, json!({"app": "checkout", "process": "p1", "pools": pools}));
    });
    for pool in nodes.into_iter().chain(["cache"]) {
        let listed = stage.text(&format!("/api/v1/incidents?pool={pool}"));
        assert_eq!(listed.matches("\"bad_stats\"").count(), 1, "{pool}: {listed}");
    }
    assert!(!stage.text("/api/v1/incidents?pool=cach").contains("bad_stats"));
}

#[test]
fn a_full_pool_needs_attention_only_if_callers_may_be_waiting() {
    for (pending, verdict) in
        [(json!(0), "<h1>No problems found"), (json!(null), "<h1>Abnormal signals in 1 pool")]
    {
        let stage = Stage::start("", SPEED);
        stage.play(stage.hub.now() - 200.0, move |hub, t| {
            let pools = [json!({"name": "jobs", "max": 8, "active": 8, "pending": pending})];
            push(hub, t, json!({"app": "mailer", "process": "p1", "pools": pools}));
        });
        let page = stage.text("/");
        assert!(page.contains(verdict), "{page}");
    }
}

/// It leaves a picture of each in `target/tmp/page/`.
#[test]
fn every_screen_fits_and_is_legible_wide_and_narrow_in_light_and_dark() {
    let (stage, browser) = (Stage::start("", 1.0), Browser::start());
    stage_shop(&stage);
    let silence = json!({"match": {"app": "mailer", "kind": "blocking_command"}, "duration": "7d", "comment": "These workers wait in BLPOP by design."});
    http()
        .post(stage.url("/api/v1/silences"))
        .json(&silence)
        .send()
        .unwrap()
        .error_for_status()
        .unwrap();
    let leak =
        stage.json("/api/v1/findings?kind=leak")["findings"][0]["id"].as_str().unwrap().to_owned();
    let pictures = Path::new(env!("CARGO_TARGET_TMPDIR")).join("page");
    std::fs::create_dir_all(&pictures).unwrap();
    let mut found = Vec::new();
    for (name, path, selector, words) in [
        ("overview", "/", "#unseen", "CONFIG GET is not available"),
        ("pool", "/pool?app=checkout&pool=cache", "#holders", "Nothing for"),
        ("healthy-pool", "/pool?app=search&pool=default", "#advice", "In each process"),
        ("server", &format!("/server?name={}", scene::SERVER), "#slow", "HGETALL cart:*"),
        ("incident", &format!("/incidents/{leak}"), "#cause", "forecast"),
        ("incidents", "/incidents", "#incidents", "Resolved"),
        ("silences", "/silences", "#silences", "by design"),
        ("connect", "/connect", "#redis", "--redis"),
    ] {
        browser.open(&stage.url(path));
        browser.read(selector, words);
        for (width, scheme) in [(1280, "light"), (1280, "dark"), (360, "light"), (360, "dark")] {
            browser.emulate(width, scheme);
            browser.save_picture(&pictures.join(format!("{name}-{width}-{scheme}.png")));
            let flaws = browser.eval(&format!(
                "(() => {{ {}; return flaws(); }})()",
                include_str!("flaws.js").replace("export ", "")
            ));
            found.extend(
                flaws
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|flaw| format!("{name}, {width} wide, {scheme}: {flaw}")),
            );
        }
    }
    assert_eq!(found, [""; 0]);
    assert_eq!(browser.errors(), NO_ERRORS);
}
