//! Inputs from, and results to, the bucket prefixes that a profile allows.

use std::{env, io, time::Duration};

use bunseki_api::internal::{Import, Shelf, Stored};
use bunseki_crds::profile::{self, BucketAccess};
use bunseki_engine::{Code, Failure, File, Outcome, Publication};
use futures::TryStreamExt;
use object_store::{
    Attribute, Attributes, Error, ObjectStore, ObjectStoreExt, PutMode, PutOptions, RetryConfig, aws::AmazonS3Builder,
    gcp::GoogleCloudStorageBuilder, path::Path, prefix::PrefixStore,
};
use secrecy::ExposeSecret;
use sha2::{Digest, Sha256};

use super::{
    Performer, Unprepared,
    settings::{BucketKey, Settings},
};
use crate::{
    blobs::{self, Blobs, TooLarge},
    problem::{self, Problem},
};

const ANSWER_FILE: &str = "answer.md";
/// Up to this size a file is held in memory, and the storage itself refuses to replace an object with it.
const CONDITIONAL_BYTES: u64 = 32 << 20;
const TRANSFER_TIMEOUT: Duration = Duration::from_mins(20);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);
/// What EKS sets for a service account's role. The other `AWS_` variables belong to Bunseki's own file store.
const AWS_IDENTITY: [&str; 5] = [
    "AWS_ROLE_ARN",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_ENDPOINT_URL_STS",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
];

/// It can name nothing outside the prefix, since a `Path` has no `..`.
type Prefix = PrefixStore<Box<dyn ObjectStore>>;

async fn open(settings: &Settings, profile: &str, name: &str, access: BucketAccess) -> Result<Prefix, Unprepared> {
    let (bucket, key) = settings.bucket(profile, name, access).await?;
    // The library's message could quote the key.
    let unusable =
        |_| Failure::new(Code::NotConfigured, format!("The prefix or the key of bucket {name} is not valid."));
    Ok(connect(&bucket, &key).map_err(unusable)?)
}

fn connect(bucket: &profile::Bucket, key: &BucketKey) -> object_store::Result<Prefix> {
    let (name, prefix) = bucket.location();
    let options = object_store::ClientOptions::new().with_timeout(TRANSFER_TIMEOUT).with_read_timeout(SILENCE_TIMEOUT);
    let options = options.with_allow_http(bucket.endpoint.as_ref().is_some_and(|it| it.starts_with("http:")));
    let retry = RetryConfig { max_retries: 2, ..RetryConfig::default() };
    let store: Box<dyn ObjectStore> = if bucket.is_googles() {
        let mut builder = GoogleCloudStorageBuilder::new().with_client_options(options).with_retry(retry);
        if let BucketKey::Google(key) = key {
            builder = builder.with_service_account_key(key.expose_secret());
        }
        Box::new(bucket.endpoint.iter().fold(builder, |it, url| it.with_base_url(url)).with_bucket_name(name).build()?)
    } else {
        let mut builder = AmazonS3Builder::new().with_client_options(options).with_retry(retry);
        if let BucketKey::Amazon { id, secret } = key {
            builder = builder.with_access_key_id(id.expose_secret()).with_secret_access_key(secret.expose_secret());
        }
        for (variable, value) in AWS_IDENTITY.iter().filter_map(|it| Some((it, env::var(it).ok()?))) {
            builder = builder.with_config(variable.to_lowercase().parse()?, value);
        }
        let builder = builder.with_bucket_name(name).with_region(&bucket.region);
        Box::new(bucket.endpoint.iter().fold(builder, AmazonS3Builder::with_endpoint).build()?)
    };
    Ok(PrefixStore::new(store, Path::parse(prefix)?))
}

/// Some servers take a backslash for a slash.
fn within_prefix(path: &str) -> Option<Path> {
    Path::parse(path).ok().filter(|parsed| !path.contains('\\') && !parsed.as_ref().is_empty())
}

fn is_denied(error: &Error) -> bool {
    matches!(error, Error::PermissionDenied { .. } | Error::Unauthenticated { .. })
}

impl Performer {
    /// Stores an object under its hash.
    pub async fn import(&self, Import { profile, bucket, path }: &Import, most: u64) -> problem::Result<Stored> {
        let prefix =
            open(&self.0.settings, profile, bucket, BucketAccess::Read).await.map_err(|error| match error {
                Unprepared::Failed(failure) => Problem::refused("BucketForbidden", failure.message),
                Unprepared::Unavailable(error) => Problem::unavailable("the bucket", error),
            })?;
        let object =
            within_prefix(path).ok_or_else(|| Problem::refused("InvalidSpec", "The path is not a plain one."))?;
        let found = prefix.get(&object).await.map_err(|error| match error {
            Error::NotFound { .. } => Problem::refused("InputNotFound", format!("Bucket {bucket} has no {path}.")),
            error if is_denied(&error) => {
                Problem::refused("BucketForbidden", format!("Bucket {bucket} refuses its credentials for {path}."))
            }
            error => Problem::unavailable("the bucket", error),
        })?;
        if found.meta.size > most {
            return Err(Problem::refused("InputTooLarge", format!("{path}: {}.", TooLarge(most))));
        }
        let chunks = found.into_stream().map_err(io::Error::other);
        self.0.blobs.put(Shelf::Files, chunks, most).await.map_err(|error| Problem::unavailable("the bucket", error))
    }
}

pub struct Prepared {
    prefix: Prefix,
    blobs: Blobs,
    files: Vec<(Path, File)>,
}

impl Prepared {
    pub(super) async fn new(
        settings: &Settings,
        blobs: &Blobs,
        plan: &bunseki_engine::Plan,
        Publication { to, files, answer }: &Publication,
    ) -> Result<Self, Unprepared> {
        let prefix = open(settings, &plan.profile, &to.bucket, BucketAccess::Write).await?;
        let mut files = files.clone();
        // It comes last, so that whoever finds it finds the rest too.
        if plan.agent().is_some() && files.iter().all(|file| file.name != ANSWER_FILE) {
            let stored = blobs.put_bytes(Shelf::Files, answer.with_notes().into()).await;
            let Stored { sha256, size } = stored.map_err(Unprepared::Unavailable)?;
            files.push(File { name: ANSWER_FILE.into(), sha256, size });
        }
        let placed = |file: File| match within_prefix(&format!("{}/{}", to.path.trim_end_matches('/'), file.name)) {
            Some(path) => Ok((path, file)),
            None => Err(Failure::new(Code::OutputRefused, format!("{:?} cannot be an object's name.", file.name))),
        };
        Ok(Self { prefix, blobs: blobs.clone(), files: files.into_iter().map(placed).collect::<Result<_, _>>()? })
    }

    /// An object that already holds the same bytes counts as written, so any attempt can follow an interrupted one.
    pub async fn make(self, time_limit: Duration) -> Outcome {
        let written = tokio::time::timeout(time_limit, self.write_all()).await.unwrap_or_else(|late| Err(late.into()));
        let Err(error) = written else { return Outcome::default() };
        let failure = error.downcast::<Exists>().map(|it| Failure::new(Code::OutputExists, it.to_string()));
        Outcome::from(failure.unwrap_or_else(|error| match error.downcast_ref() {
            Some(error) if is_denied(error) || matches!(error, Error::NotFound { .. }) => Code::OutputRefused.into(),
            _ => Failure::new(Code::ProviderUnavailable, "The bucket cannot be reached."),
        }))
    }

    /// Looks at every path first, so that a folder never mixes two runs' results.
    async fn write_all(&self) -> anyhow::Result<()> {
        let mut missing = Vec::new();
        for (path, file) in &self.files {
            if !self.is_written(path, file).await? {
                missing.push((path, file));
            }
        }
        for (path, file) in missing {
            self.write(path, file).await?;
        }
        Ok(())
    }

    async fn is_written(&self, path: &Path, file: &File) -> anyhow::Result<bool> {
        let found = match self.prefix.get(path).await {
            Err(Error::NotFound { .. }) => return Ok(false),
            found => found?,
        };
        anyhow::ensure!(found.meta.size == file.size, Exists(path.clone()));
        let hasher = found.into_stream().try_fold(Sha256::new(), |it, chunk| async move { Ok(it.chain_update(chunk)) });
        anyhow::ensure!(hex::encode(hasher.await?.finalize()) == file.sha256, Exists(path.clone()));
        Ok(true)
    }

    async fn write(&self, path: &Path, file: &File) -> anyhow::Result<()> {
        if file.size > CONDITIONAL_BYTES {
            return blobs::copy_to(self.blobs.get(file).await?, &self.prefix, path).await;
        }
        let attributes = Attributes::from_iter([(Attribute::ContentType, file.media_type())]);
        let options = PutOptions { mode: PutMode::Create, attributes, ..PutOptions::default() };
        match self.prefix.put_opts(path, self.blobs.get_bytes(Shelf::Files, &file.sha256).await?.into(), options).await
        {
            Err(Error::AlreadyExists { .. }) if self.is_written(path, file).await? => Ok(()),
            result => Ok(result.map(drop)?),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0} is already there, with other contents.")]
struct Exists(Path);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_leaves_the_prefix() {
        for path in ["", "/", "..", "../a", "a/../../b", "a//b", "a/./b", "..\\a", "a\n"] {
            assert_eq!(within_prefix(path), None, "{path:?}");
        }
        assert_eq!(within_prefix("2026-12/売上 (1).csv").unwrap().as_ref(), "2026-12/売上 (1).csv");
    }
}
