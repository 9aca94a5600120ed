//! The test message of `poolscope check`.

use super::{Failure, Links, Message, News, Notice, Receiver, Service, post::post, system_time};
use crate::{
    model::{Finding, FindingState, Kind, Labels, fingerprint},
    store::Alert,
};

/// Sends a made-up finding, and ends it again where it would stay open.
pub async fn send_test(name: &str, receiver: &Receiver, links: &Links) -> Result<(), Failure> {
    let now = system_time();
    let mut finding = Finding {
        id: "test".into(),
        t: now,
        state: FindingState::Firing,
        kind: Kind::Leak,
        severity: receiver.min_severity,
        app: Some("poolscope-test".into()),
        process: None,
        pool: Some("test".into()),
        server: None,
        labels: Labels::new(),
        subject: None,
        summary: "This is a test from `poolscope check`. Nothing is wrong.".into(),
        evidence: Vec::new(),
        culprit: None,
        fix: "None is needed.".into(),
        fired: now,
        onset: now,
        exhausted_at: None,
        processes: Vec::new(),
        victims: Vec::new(),
    };
    let message = |news, finding: &Finding| {
        let alert = Alert::of(finding);
        let (receiver, queued) = (name.into(), system_time());
        let notice = Notice {
            number: 0,
            receiver,
            queued,
            news,
            alert,
            finding: finding.clone(),
            silenced_until: None,
        };
        Message { id: fingerprint(&(name, now, news)), notices: vec![notice] }
    };
    post(receiver, &message(News::Firing, &finding), links).await?;
    // Alertmanager's lapses by itself; ended at once, it would never be passed on.
    if matches!(receiver.service, Service::Pagerduty | Service::Webhook) {
        tokio::time::sleep(std::time::Duration::from_secs_f64(receiver.service.gap())).await;
        finding.state = FindingState::Resolved;
        post(receiver, &message(News::Resolved, &finding), links).await?;
    }
    Ok(())
}
