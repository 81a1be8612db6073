//! The client of the gateway's internal listener.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use bunseki_api::{
    internal::{BLOBS, FIRE, Fire, IMPORT, Import, PERFORM, Perform, Shelf, Stored},
    public::Problem,
};
use bunseki_engine::Outcome;
use bunseki_protocol::piece::{self, MAX_CHUNK, Splitter};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use reqwest::{Body, Certificate, Method, RequestBuilder, Response, StatusCode};
use tokio_util::{codec::FramedRead, io::StreamReader};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const FIRE_TIMEOUT: Duration = Duration::from_secs(30);
const IMPORT_TIMEOUT: Duration = Duration::from_mins(30);
const KEEPALIVE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the gateway knows a newer epoch")]
    Stale,
    #[error("the gateway has no such file")]
    Missing,
    #[error("{}", .0.message)]
    Refused(Problem),
    #[error("gateway: {0}")]
    Unavailable(#[from] reqwest::Error),
}

#[derive(Clone)]
pub struct Gateway {
    http: reqwest::Client,
    url: String,
    token: PathBuf,
}

impl Gateway {
    pub fn new(url: &str, ca: &Path, token: &Path) -> anyhow::Result<Self> {
        let http = reqwest::Client::builder()
            .tls_certs_only(Certificate::from_pem_bundle(&fs::read(ca)?)?)
            .no_proxy()
            .no_gzip()
            .http1_only()
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_keepalive(KEEPALIVE)
            .build()?;
        Ok(Self { http, url: url.trim_end_matches('/').into(), token: token.into() })
    }

    pub async fn perform(&self, request: Perform, timeout: Duration) -> Result<Outcome, Error> {
        Ok(send(self.request(Method::POST, PERFORM).json(&request).timeout(timeout)).await?.json().await?)
    }

    pub async fn import(&self, request: &Import) -> Result<Stored, Error> {
        Ok(send(self.request(Method::POST, IMPORT).json(request).timeout(IMPORT_TIMEOUT)).await?.json().await?)
    }

    pub async fn fire(&self, request: &Fire) -> Result<(), Error> {
        send(self.request(Method::POST, FIRE).json(request).timeout(FIRE_TIMEOUT)).await.map(drop)
    }

    pub async fn put_file(&self, contents: &[u8]) -> Result<Stored, Error> {
        self.put_packed(Shelf::Files, Vec::from_iter(contents.chunks(MAX_CHUNK).flat_map(piece::pack))).await
    }

    /// For a file that is known to fit in memory.
    pub async fn get_file(&self, sha256: &str) -> anyhow::Result<Vec<u8>> {
        let pieces = self.get_packed(Shelf::Files, sha256).await?;
        let chunks: Vec<_> = pieces.map(|packed| anyhow::Ok(piece::unpack(&packed?)?)).try_collect().await?;
        Ok(chunks.concat())
    }

    pub async fn put_packed(&self, shelf: Shelf, body: impl Into<Body>) -> Result<Stored, Error> {
        Ok(send(self.request(Method::PUT, &format!("{BLOBS}/{}", shelf.name())).body(body)).await?.json().await?)
    }

    /// A file's pieces. Where storage has damaged it, they end in an error of kind `InvalidData`.
    pub async fn get_packed(&self, shelf: Shelf, sha256: &str) -> Result<BoxStream<'static, io::Result<Bytes>>, Error> {
        let response = send(self.request(Method::GET, &format!("{BLOBS}/{}/{sha256}", shelf.name()))).await?;
        Ok(FramedRead::new(StreamReader::new(response.bytes_stream().map_err(io::Error::other)), Splitter).boxed())
    }

    pub async fn delete_checkpoint(&self, sha256: &str) -> Result<(), Error> {
        let path = format!("{BLOBS}/{}/{sha256}", Shelf::Checkpoints.name());
        send(self.request(Method::DELETE, &path)).await.map(drop)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        // The kubelet rotates the token. Without one, the gateway's 401 says what is wrong.
        let token = fs::read_to_string(&self.token).unwrap_or_default();
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(token.trim())
    }
}

async fn send(request: RequestBuilder) -> Result<Response, Error> {
    let response = request.send().await?;
    match response.status() {
        StatusCode::CONFLICT => Err(Error::Stale),
        StatusCode::NOT_FOUND => Err(Error::Missing),
        StatusCode::UNPROCESSABLE_ENTITY => Err(Error::Refused(response.json().await?)),
        _ => Ok(response.error_for_status()?),
    }
}
