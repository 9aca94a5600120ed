//! The server is down or does not answer: for everyone, or for one app.

use super::sentences;
use crate::{
    engine::{
        diagnosis::case::{Claim, PoolCase, ServerCase, Story},
        history::known,
    },
    model::{Kind, Outage, Severity, words},
};

/// A quick restart, or one poll lost, is over by then.
const OUTAGE: f64 = 9.0;

pub fn of_server<'a>(case: &'a ServerCase) -> Option<Claim<'a>> {
    let server = case.server;
    let loading = server.outage.is_none() && server.status.info.loading;
    let (since, state) = match server.outage {
        Some(failure) if failure.outage == Outage::Down => {
            (failure.since, "refuses or drops connections")
        }
        Some(failure) if failure.outage == Outage::Frozen => {
            (failure.since, "accepts connections and answers nothing")
        }
        None if loading => (
            server.polled - server.status.info.uptime_seconds.unwrap_or(0.0),
            "is loading its data and serves no commands",
        ),
        _ => return None,
    };
    let polls = server.outage.map_or(0, |failure| failure.polls);
    let silent_for = case.now - since;
    let harm = case.harm_since(since + 0.75 * OUTAGE);
    let pushed_since = || case.members.iter().filter(|member| member.updated >= since + OUTAGE);
    let apps_cut_off = harm.is_some() || pushed_since().any(|member| member.has_stopped);
    let apps_carry_on =
        pushed_since().next().is_some() && pushed_since().all(|member| member.is_serving);
    // A server that has just been busy with slow commands is probably in another.
    let was_busy = server.outage.is_some_and(|failure| failure.outage == Outage::Frozen)
        && server.slow.since(since - 300.0).any(|calls| calls.seconds / calls.calls >= 0.5);
    let never_answered = server.answered.is_none();
    let holds = match () {
        () if case.firing.contains(Kind::Unreachable) => true,
        () if was_busy => polls >= 3 && silent_for >= 45.0,
        () if loading => apps_cut_off && silent_for >= 3.0 * OUTAGE,
        () => {
            (polls >= 2 && (silent_for >= OUTAGE || never_answered))
                || (silent_for >= OUTAGE && apps_cut_off)
        }
    };
    let severity =
        if apps_carry_on && !apps_cut_off { Severity::Warning } else { Severity::Critical };
    holds.then(|| {
        Claim::new(Kind::Unreachable, severity, 0.0, move || Story {
            summary: format!("{} {state}.", server.name),
            evidence: sentences([
                Some(match server.answered.filter(|_| !loading) {
                    Some(answered) => format!("It last answered {} ago; {} failed since.", words::duration((case.now - answered).round()), words::count(f64::from(polls), "poll")),
                    None if loading => format!("It started {} ago.", words::duration(silent_for.round())),
                    None => "It has not answered since poolscope began to watch it.".into(),
                }),
                harm.map(|(_, sentence)| sentence),
                (severity == Severity::Warning).then(|| "Its pools still complete borrows, so it may be only poolscope that cannot reach it.".into()),
            ]),
            culprit: Some(server.name.to_string()),
            fix: if loading {
                "Wait for it to finish, or fail over to a replica.".into()
            } else {
                "Check the server's process, its host and the route to it, or fail over. Its pools fill only because of this, so do not enlarge them.".into()
            },
            onset: since,
            exhausted_at: None,
        })
    })
}

/// The server answers poolscope, but this pool's commands do not arrive there.
pub fn of_pool<'a>(case: &'a PoolCase) -> Option<Claim<'a>> {
    let server = case.server?.server;
    if case.pool.updated - case.pool.last_wait > 60.0 && case.member.size > 0.0 {
        return None;
    }
    let recent = case.pool.last(20.0);
    let size = f64::from(recent.active + recent.idle.max(0.0));
    // A pool that has lost every connection, which the server still lists, did not close them in peace.
    let left_behind = case.seen().is_some_and(|cohort| {
        cohort.states.idle > 0 && cohort.states.working == 0 && cohort.pooled == 0.0
    }) && case.pool.notes.was_seen
        && case.baseline().is_some_and(|usual| usual.borrow_rate >= 1.0);
    let tries_in_vain = recent.borrowed == 0.0
        && size == 0.0
        && recent.span >= 19.0
        && (recent.waiting > 0.0 || left_behind);
    let since =
        case.strain.map(|strain| strain.since).or(tries_in_vain.then_some(recent.end - 20.0))?;
    let cohort = case.cohort.filter(|cohort| cohort.list.t >= since)?;
    let has_room = case.report.limit().is_none_or(|max| size <= 0.5 * max) && recent.idle < 1.0;
    // Where idle connections are cut off, a lull in traffic empties the pool too.
    let last = case.pool.last(0.0);
    let is_lull = case.pool.notes.cut.is_some()
        && ![last.pending, last.timeouts, last.waiting].iter().any(|sign| *sign > 0.0);
    let cannot_connect = has_room
        && !is_lull
        && recent.borrowed < 0.5
        && (recent.created == 0.0 || recent.created.is_nan() || recent.destroyed > 0.0);
    // Each borrow ends in a broken connection, and the server sees none of the new ones.
    let all_break = recent.destroyed > 0.0
        && recent.destroyed >= 0.5 * recent.borrowed
        && !case.member.is_serving;
    // Over the same time as the pool's figures, which may be a push older.
    let span = server.polled - recent.end + f64::from(recent.span);
    let accepted = server.history.last(span.max(20.0)).and_then(|load| known(load.accepted));
    let too_soon_to_tell = server.polled < since + 10.0;
    let arrive =
        recent.created >= 1.0 && (too_soon_to_tell || accepted >= known(recent.created / 2.0));
    let unseen = cohort.states.working == 0 || accepted < known(recent.created / 2.0);
    // A client with no read timeout just hangs: on connections that are gone, or together with other apps.
    let is_gone =
        case.pool.notes.was_seen && case.seen().is_none_or(|cohort| cohort.total() == 0.0);
    let with_others =
        cohort.states.working == 0 && case.server?.apps_strained() > 1 && case.parked().most == 0.0;
    let hangs = recent.borrowed == 0.0
        && case.strain.is_some()
        && (is_gone || with_others)
        && case.pool.notes.cut.is_none();
    (!arrive && (cannot_connect || hangs || (all_break && unseen))).then(|| {
        Claim::new(Kind::Unreachable, Severity::Critical, 0.0, move || Story {
            summary: format!("{} cannot reach {}, although the server is well.", case.title(), server.name),
            evidence: sentences([
                Some(if cannot_connect {
                    format!("Callers get no connection, although the pool has only {} open.", words::number(size.round()))
                } else if !all_break {
                    "No borrow has ended for 20 s, and the server sees no work from it.".into()
                } else {
                    format!("It closes {} as broken, and the server sees no work from it.", words::rate(f64::from(recent.destroyed), "connection"))
                }),
                case.harm(),
                case.join_note(),
            ]),
            culprit: Some(format!("the route from {} to {}", case.group.app.id.app, server.name)),
            fix: format!("Check the app's address and password for the server, and the DNS, proxy and firewall between them. A larger {} does not help.", case.library().max),
            onset: since,
            exhausted_at: None,
        })
    })
}
