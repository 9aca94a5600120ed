//! Opening a connection, logging in and naming it.

use std::{
    fs::File,
    io::{self, Read},
    net::SocketAddr,
    path::PathBuf,
    time::Duration,
};

use redis::{ServerError, Value, cmd};
use serde::Deserialize;
use tokio::{
    net::{TcpStream, UnixStream, lookup_host},
    time::timeout,
};

use super::{
    CLIENT_NAME,
    link::{Fault, Link, Stream},
    parse::outage,
    tls::Tls,
    url::Endpoint,
};
use crate::model::{Outage, Secret};

/// Redis takes no longer argument before the login.
const PASSWORD_BYTES: u64 = 16 << 10;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Login {
    pub username: Option<Secret>,
    pub password: Option<Secret>,
    /// Read for each connection, so a new password needs no reload.
    pub password_file: Option<PathBuf>,
}

impl Login {
    pub(super) fn has_password(&self) -> bool {
        self.password.is_some() || self.password_file.is_some()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if self.password.is_some() && self.password_file.is_some() {
            return Err("password: give either `password` or `password_file`".into());
        }
        self.current_password().map(drop).map_err(|problem| format!("password_file: {problem}"))
    }

    fn current_password(&self) -> Result<Option<Secret>, String> {
        let Some(path) = &self.password_file else { return Ok(self.password.clone()) };
        let read = |file: File| io::read_to_string(file.take(PASSWORD_BYTES + 1));
        let text = File::open(path).and_then(read).map_err(|error| {
            format!("cannot read the password file {}: {error}", path.display())
        })?;
        match text.trim_start_matches('\u{feff}').trim() {
            _ if text.len() as u64 > PASSWORD_BYTES => {
                Err(format!("the password file {} is over 16 KiB", path.display()))
            }
            "" => Err(format!("the password file {} is empty", path.display())),
            password => Ok(Some(password.into())),
        }
    }

    async fn perform(&self, link: &mut Link) -> Result<(), Fault> {
        if let Some(password) = self.current_password().map_err(Fault::Other)? {
            let mut auth = cmd("AUTH");
            auth.arg(self.username.as_ref().map(Secret::expose)).arg(password.expose());
            // A Sentinel is often open while its nodes are not.
            if let Value::ServerError(error) = link.call(&auth).await?
                && !error.details().is_some_and(|text| text.contains("without any password"))
            {
                return Err((&error).into());
            }
        }
        // HELLO needs no permission; CLIENT SETNAME is for servers and proxies that lack it.
        for naming in [cmd("HELLO").arg(2).arg("SETNAME"), cmd("CLIENT").arg("SETNAME")] {
            match link.call(naming.arg(CLIENT_NAME)).await? {
                Value::ServerError(error) if ends_connection(&error) => return Err((&error).into()),
                Value::ServerError(_) => {}
                _ => break,
            }
        }
        Ok(())
    }
}

/// At `maxclients` and in protected mode, the server says so and hangs up.
fn ends_connection(error: &ServerError) -> bool {
    error.code() == "DENIED"
        || outage::classify(error.details().unwrap_or_default()) == Outage::Full
}

/// All that it takes to reach one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Dial {
    pub endpoint: Endpoint,
    pub login: Login,
    pub tls: Option<Tls>,
}

impl Dial {
    /// Leaves in `resolved` what the host resolves to, with the address that answered first.
    pub async fn open(
        &self,
        deadline: Duration,
        resolved: &mut Vec<SocketAddr>,
    ) -> Result<Link, Fault> {
        let stream: Box<dyn Stream> = match &self.endpoint {
            Endpoint::Unix(path) => {
                Box::new(UnixStream::connect(path).await.map_err(Fault::Connect)?)
            }
            Endpoint::Tcp { host, port } => {
                let lookup = connecting(deadline, lookup_host((host.as_str(), *port)));
                *resolved = lookup.await.map_err(Fault::Connect)?.collect();
                let tcp = open_tcp(resolved, deadline).await.map_err(Fault::Connect)?;
                match &self.tls {
                    Some(tls) => shake_hands(tls, host, tcp, deadline).await?,
                    None => Box::new(tcp),
                }
            }
        };
        let mut link = Link::new(stream, deadline);
        self.login.perform(&mut link).await?;
        Ok(link)
    }
}

async fn connecting<T>(
    deadline: Duration,
    step: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    timeout(deadline, step).await.unwrap_or(Err(io::ErrorKind::TimedOut.into()))
}

async fn open_tcp(addresses: &mut [SocketAddr], deadline: Duration) -> io::Result<TcpStream> {
    let mut failure = io::Error::other("the name has no address");
    let share = deadline / addresses.len().clamp(1, 4) as u32;
    for index in 0..addresses.len() {
        match connecting(share, TcpStream::connect(addresses[index])).await {
            Ok(stream) => {
                addresses.swap(0, index);
                stream.set_nodelay(true)?;
                return Ok(stream);
            }
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

async fn shake_hands(
    tls: &Tls,
    host: &str,
    tcp: TcpStream,
    deadline: Duration,
) -> Result<Box<dyn Stream>, Fault> {
    let (connector, name) = tls.prepare(host).map_err(Fault::Other)?;
    match timeout(deadline, connector.connect(name, tcp)).await {
        Ok(Ok(stream)) => Ok(Box::new(stream)),
        Ok(Err(error)) => Err(match Fault::from(&error) {
            Fault::Closed => Fault::ClosedInHandshake,
            fault => Fault::Other(format!("TLS failed: {fault}")),
        }),
        Err(_) => Err(Fault::Other("timed out in the TLS handshake".into())),
    }
}
