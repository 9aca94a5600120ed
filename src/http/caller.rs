//! Who sent a request, and what they may do.

use std::{net::IpAddr, net::SocketAddr, sync::Arc};

use axum::http::{HeaderMap, StatusCode, header};
use base64::{Engine, prelude::BASE64_STANDARD};

use super::ApiError;
use crate::{
    config::{Config, Grant, Right},
    hub::Hub,
    model::{Push, PushReply},
};

/// Handlers get it as `Extension<Caller>`.
#[derive(Clone)]
pub struct Caller {
    /// The peer's, or the one that a trusted proxy forwarded.
    pub address: Option<IpAddr>,
    /// The settings in force when the request came.
    pub config: Arc<Config>,
    grant: Option<Arc<Grant>>,
}

impl Caller {
    pub(super) fn identify(peer: IpAddr, headers: &HeaderMap, config: Arc<Config>) -> Self {
        let (address, grant) = (source_address(peer, headers, &config), grant(headers, &config));
        Self { address, config, grant }
    }

    /// Judges it anew if the settings have changed, for a request that lasts.
    pub(super) fn renew(&mut self, headers: &HeaderMap, config: Arc<Config>) {
        if !Arc::ptr_eq(&self.config, &config) {
            (self.grant, self.config) = (grant(headers, &config), config);
        }
    }

    /// The name of its token in the settings.
    pub fn token_name(&self) -> Option<&str> {
        self.grant.as_ref().map(|grant| grant.name.as_str())
    }

    pub fn may(&self, right: Right) -> bool {
        self.config.auth.anyone_may(right)
            || self.grant.as_ref().is_some_and(|grant| grant.rights.contains(&right))
    }

    pub(super) fn require(&self, right: Right) -> Result<(), ApiError> {
        match &self.grant {
            _ if self.may(right) => Ok(()),
            Some(_) => Err(ApiError::forbidden(format!("this token lacks the {right} right"))),
            None => Err(ApiError::new(
                StatusCode::UNAUTHORIZED,
                format!(
                    "this needs a valid token with the {right} right, \
                     as a bearer token or as the password of basic auth"
                ),
            )),
        }
    }

    /// Refuses an app that the caller's token is not tied to.
    pub fn require_app(&self, app: &str) -> Result<(), ApiError> {
        match self.grant.as_ref().and_then(|grant| grant.apps.as_ref()) {
            Some(apps) if !apps.iter().any(|allowed| allowed == app) => {
                Err(ApiError::forbidden(format!("this token pushes only for {}", apps.join(", "))))
            }
            _ => Ok(()),
        }
    }

    /// Takes a push in any wire format, if the caller may send it.
    pub fn push(&self, hub: &Hub, push: Push) -> Result<PushReply, ApiError> {
        self.require_app(&push.app)?;
        Ok(hub.push(self.address, push)?)
    }
}

fn grant(headers: &HeaderMap, config: &Config) -> Option<Arc<Grant>> {
    let value = config.auth.has_tokens().then(|| headers.get(header::AUTHORIZATION))??;
    let (scheme, text) = value.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        config.auth.grant(text.trim().as_bytes()).cloned()
    } else if scheme.eq_ignore_ascii_case("basic") {
        let pair = String::from_utf8(BASE64_STANDARD.decode(text.trim()).ok()?).ok()?;
        let (user, password) = pair.split_once(':')?;
        let token = if password.is_empty() { user } else { password };
        config.auth.grant(token.as_bytes()).cloned()
    } else {
        None
    }
}

/// Each proxy appends its peer to `X-Forwarded-For`; whatever precedes a stranger may be forged.
fn source_address(peer: IpAddr, headers: &HeaderMap, config: &Config) -> Option<IpAddr> {
    let is_proxy = |ip: &IpAddr| config.trusted_proxies.iter().any(|net| net.contains(ip));
    let mut address = peer.to_canonical();
    if !is_proxy(&address) {
        return Some(address);
    }
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    for hop in lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b',')) {
        let hop = str::from_utf8(hop).ok()?.trim();
        let ip = hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip()));
        address = ip.ok()?.to_canonical();
        if !is_proxy(&address) {
            break;
        }
    }
    Some(address)
}
