//! `url`: it answers with success, and holds the text.

use std::net::IpAddr;
use std::sync::Once;
use std::time::{Duration, Instant};

use http::Response;
use http::header::LOCATION;
use ureq::{Agent, Body, Proxy};

use super::{Outcome, search};
use crate::domain::acceptance::{Address, Request, excerpt};

const MOST_REDIRECTS: usize = 10;

/// The timeout for checks is set with a test suite in mind, and no page deserves as long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Redirects are followed here, and only to the hosts that the block names, since those were approved.
pub fn check(address: &Address, contains: Option<&str>, request: &Request) -> Outcome {
    let (began, patience, hosts) = (Instant::now(), request.timeout.0.min(PATIENCE), request.checks.hosts());
    let mut address = address.clone();
    set_up_tls();
    for _ in 0..=MOST_REDIRECTS {
        let response =
            get(&address, patience.saturating_sub(began.elapsed())).map_err(|error| match error {
                ureq::Error::Timeout(_) => format!("{address} timed out"),
                error => format!("cannot reach {address}: {error}"),
            })?;
        let status = response.status();
        let location = response.headers().get(LOCATION).filter(|_| status.is_redirection());
        if let Some(location) = location.map(|location| String::from_utf8_lossy(location.as_bytes())) {
            let refused = |why| format!("{address} redirects to {}: {why}", excerpt(&location));
            let next = address.follow(&location).map_err(refused)?;
            if !hosts.contains(&next.host()) {
                return Err(refused(format!("not followed, since no check names {}", next.host())));
            }
            address = next;
            continue;
        }
        let answer = format!("{status} from {address}");
        let Some(needle) = contains.filter(|_| status.is_success()) else {
            return if status.is_success() { Ok(answer) } else { Err(answer) };
        };
        return match search(response.into_body().into_reader(), needle) {
            Ok(Ok(line)) => Ok(format!("{answer}\n{line}")),
            Ok(Err(lack)) => Err(format!("{answer}\n{lack}")),
            Err(error) => Err(format!("{answer}\nits body broke off: {error}")),
        };
    }
    Err(format!("more than {MOST_REDIRECTS} redirects, the last to {address}"))
}

/// `ureq` is built with no TLS provider of its own, and takes that of the process.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, which a check of a page can do without")]
fn set_up_tls() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let _ = rustls::crypto::ring::default_provider().install_default();
    });
}

fn get(address: &Address, patience: Duration) -> Result<Response<Body>, ureq::Error> {
    let host = address.host();
    let is_local = host == "localhost"
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
    let config = Agent::config_builder()
        .timeout_global(Some(patience.max(Duration::from_millis(1))))
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent(concat!("fleet/", env!("CARGO_PKG_VERSION")))
        .proxy(Proxy::try_from_env().filter(|_| !is_local));
    Agent::from(config.build()).get(address.uri()).call()
}
