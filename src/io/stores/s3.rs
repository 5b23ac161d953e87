//! The settings for S3: the `AWS_*` variables, and below them the profile in `~/.aws`.

use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use aws_config::meta::region::ProvideRegion;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileFileRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_types::os_shim_internal::{Env, Fs};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Setting, AwsCredential};
use object_store::{ClientConfigKey, CredentialProvider, ObjectStore};
use tokio::sync::Mutex;

/// Long enough for a part at 200 kbit/s.
const REQUEST_TIMEOUT: &str = "5m";
const RENEWAL_MARGIN: Duration = Duration::from_mins(5);

#[derive(Debug)]
struct Profile {
    provider: ProfileFileCredentialsProvider,
    latest: Mutex<Credentials>,
}

pub async fn connect(root: String) -> io::Result<Arc<dyn ObjectStore>> {
    let mut builder = AmazonS3Builder::from_env().with_url(root);
    let is_set = |name| std::env::var_os(name).is_some();
    if !is_set("AWS_TIMEOUT") {
        builder = builder.with_config(Setting::Client(ClientConfigKey::Timeout), REQUEST_TIMEOUT);
    }
    let profiles = aws_config::profile::load(&Fs::real(), &Env::real(), &Default::default(), None).await;
    let endpoint = profiles.as_ref().ok().and_then(|profiles| profiles.get("endpoint_url"));
    if let Some(endpoint) =
        endpoint.filter(|_| !["AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"].map(is_set).contains(&true))
    {
        builder = builder.with_endpoint(endpoint).with_allow_http(endpoint.starts_with("http://"));
    }
    let mut region = builder.get_config_value(&Setting::Region).map(aws_config::Region::new);
    if region.is_none() {
        region = ProfileFileRegionProvider::new().region().await;
        builder = region.iter().fold(builder, |builder, region| builder.with_region(region.as_ref()));
    }
    if builder.get_config_value(&Setting::AccessKeyId).is_none() && !is_set("AWS_SKIP_SIGNATURE") {
        let provider = ProfileFileCredentialsProvider::builder()
            .configure(&ProviderConfig::without_region().with_region(region))
            .build();
        match provider.provide_credentials().await {
            Ok(first) => builder = builder.with_credentials(Arc::new(Profile { provider, latest: first.into() })),
            // The machine's own role comes last, and never in place of a profile that was asked for.
            Err(CredentialsError::CredentialsNotLoaded(_)) if !is_set("AWS_PROFILE") => {}
            Err(error) => return Err(io::Error::other(described(&error))),
        }
    }
    Ok(Arc::new(builder.build()?))
}

fn described(error: &CredentialsError) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    format!("the AWS profile gives no credentials: {}", Vec::from_iter(causes.map(ToString::to_string)).join(": "))
}

#[async_trait::async_trait]
impl CredentialProvider for Profile {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut latest = self.latest.lock().await;
        if latest.expiry().is_some_and(|expiry| expiry < SystemTime::now() + RENEWAL_MARGIN) {
            let failed = |error| object_store::Error::Generic { store: "S3", source: described(&error).into() };
            *latest = self.provider.provide_credentials().await.map_err(failed)?;
        }
        Ok(Arc::new(AwsCredential {
            key_id: latest.access_key_id().to_owned(),
            secret_key: latest.secret_access_key().to_owned(),
            token: latest.session_token().map(str::to_owned),
        }))
    }
}
