use std::time::Duration;

use http::{HeaderValue, Request, header::SEC_WEBSOCKET_PROTOCOL};
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use kube::{
    Client, Config,
    client::{Body, ConfigExt},
};
use tower::{BoxError, ServiceBuilder};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Keeps load balancers from dropping an idle exec stream or watch, and finds out when one has.
const KEEPALIVE: Duration = Duration::from_secs(15);

/// A client that calls `before_request` first. Unlike kube's own it sets `TCP_NODELAY`, without which two frames in a
/// row on an exec stream wait 40 ms for an acknowledgement.
pub async fn kube_client(before_request: impl Fn() + Clone + Send + 'static) -> anyhow::Result<Client> {
    let config = Config::infer().await?;
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.set_keepalive(Some(KEEPALIVE));
    tcp.set_keepalive_interval(Some(KEEPALIVE / 3));
    tcp.set_keepalive_retries(Some(3));
    let https = config.rustls_https_connector_with_connector(tcp)?;
    let service = ServiceBuilder::new()
        .map_request(move |request| {
            before_request();
            request
        })
        .map_request(ask_for_untranslated_exec)
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .map_err(BoxError::from)
        .service(legacy::Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build::<_, Body>(https));
    Ok(Client::new(service, config.default_namespace))
}

/// kube prefers version 5 of the exec protocol, which the API server translates to SPDY, message by message. Version 4
/// passes through as bytes. All that it lacks is a way to close standard input alone.
fn ask_for_untranslated_exec(mut request: Request<Body>) -> Request<Body> {
    if let Some(protocols) = request.headers_mut().get_mut(SEC_WEBSOCKET_PROTOCOL) {
        *protocols = HeaderValue::from_static("v4.channel.k8s.io");
    }
    request
}
