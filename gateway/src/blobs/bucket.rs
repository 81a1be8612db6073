//! S3-compatible storage or Google Cloud Storage, and URLs by which a browser writes straight to it.

mod sized;

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use http::Method;
use object_store::{
    ObjectStore,
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    gcp::{GoogleCloudStorageBuilder, GoogleConfigKey},
    path::Path,
    prefix::PrefixStore,
    signer::Signer,
};
use url::Url;

use self::sized::SizeSigner;

#[derive(Debug)]
pub struct Bucket {
    private: Arc<dyn ObjectStore>,
    /// Only signs, for the address that browsers use.
    public: Box<dyn Signer>,
    sizer: Option<SizeSigner>,
    prefix: Path,
    /// That address.
    pub origin: String,
}

impl Bucket {
    /// `None` unless `url` is `s3://BUCKET/PREFIX` or `gs://BUCKET/PREFIX`. Region, endpoint and credentials come from
    /// the environment, and without a key there, from the pod's identity.
    pub fn open(url: &Url, public_endpoint: Option<&str>) -> anyhow::Result<Option<Self>> {
        let name = url.host_str().context("the URL names no bucket");
        let mut sizer = None;
        let (private, public, endpoint): (Arc<dyn ObjectStore>, Box<dyn Signer>, _) = match url.scheme() {
            "s3" => {
                let private = AmazonS3Builder::from_env().with_bucket_name(name?);
                let public = public_endpoint.into_iter().fold(private.clone(), AmazonS3Builder::with_endpoint);
                let region = public.get_config_value(&AmazonS3ConfigKey::Region).unwrap_or("us-east-1".into());
                let endpoint = public.get_config_value(&AmazonS3ConfigKey::Endpoint);
                let endpoint = endpoint.unwrap_or(format!("https://s3.{region}.amazonaws.com"));
                let public = public.build()?;
                sizer = Some(SizeSigner { credentials: public.credentials().clone(), region });
                (Arc::new(private.build()?), Box::new(public), endpoint)
            }
            "gs" => {
                let builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(name?);
                let endpoint = builder.get_config_value(&GoogleConfigKey::BaseUrl);
                let store = builder.build()?;
                (Arc::new(store.clone()), Box::new(store), endpoint.unwrap_or("https://storage.googleapis.com".into()))
            }
            _ => return Ok(None),
        };
        let origin = Url::parse(&endpoint).context("reading the storage endpoint")?.origin().ascii_serialization();
        Ok(Some(Self { private, public, sizer, prefix: Path::parse(url.path())?, origin }))
    }

    pub fn store(&self) -> Arc<dyn ObjectStore> {
        Arc::new(PrefixStore::new(self.private.clone(), self.prefix.clone()))
    }

    /// S3 refuses a part of any other size.
    pub async fn url_for_part(&self, upload: &str, number: u64, size: u64, life: Duration) -> anyhow::Result<Url> {
        let path = self.prefix.parts().chain(super::parts::part_path(upload, number).parts()).collect();
        let url = self.public.signed_url(Method::PUT, &path, life).await?;
        match &self.sizer {
            Some(sizer) => Ok(sizer.sign(url, size, life).await?),
            None => Ok(url),
        }
    }
}
