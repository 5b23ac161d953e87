//! An S3 server on loopback.

use std::sync::Arc;

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::behaves_like_a_disk;
use crate::faults::{CHILD, child};
use crate::harness::assert_error;

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is set"))
}

#[test]
#[ignore = "needs the server that .ci/with-s3 starts"]
fn s3_behaves_like_a_disk() {
    // With these a client asks nobody else for its address or its credentials.
    assert!(setting("AWS_ENDPOINT_URL_S3").starts_with("http://127.0.0.1:"));
    assert!(setting("AWS_ACCESS_KEY_ID") == "arrowset-test" && !setting("AWS_SECRET_ACCESS_KEY").is_empty());
    let env = Environment::builder().threads(4).build();
    behaves_like_a_disk(&env, "s3://arrowset/run");
    assert_error(
        &env.read_text("s3://no-such-bucket/a").count().unwrap_err(),
        ErrorKind::Io,
        &["s3://no-such-bucket/a"],
    );

    let wrong_key = arrowset::object_store::aws::AmazonS3Builder::new()
        .with_endpoint(setting("AWS_ENDPOINT_URL_S3"))
        .with_allow_http(true)
        .with_bucket_name("arrowset")
        .with_access_key_id("arrowset-test")
        .with_secret_access_key("not-the-secret");
    let env = Environment::builder().object_store("s3://arrowset", Arc::new(wrong_key.build().unwrap())).build();
    assert_error(&env.read_text("s3://arrowset/run/empty").count().unwrap_err(), ErrorKind::Io, &["403"]);
}

#[test]
#[ignore = "needs the server that .ci/with-s3 starts"]
fn a_profile_gives_the_credentials() {
    if std::env::var_os(CHILD).is_some() {
        let written = Environment::new().from_elements([1]).write_csv("s3://arrowset/profile.csv").overwrite().run();
        return println!("{}", written.map_or_else(|error| error.to_string(), |_| "written".into()));
    }
    let (endpoint, home) = (setting("AWS_ENDPOINT_URL_S3"), tempfile::tempdir().unwrap());
    assert!(endpoint.starts_with("http://127.0.0.1:"));
    let write = |name: &str, text: String| std::fs::write(home.path().join(".aws").join(name), text).unwrap();
    std::fs::create_dir(home.path().join(".aws")).unwrap();
    let settings = "region = us-east-1\n";
    write("config", format!("[profile team]\n{settings}[profile wrong]\n{settings}"));
    let keys = |secret: &str| format!("aws_access_key_id = arrowset-test\naws_secret_access_key = {secret}\n");
    write(
        "credentials",
        format!("[team]\n{}[wrong]\n{}", keys(&setting("AWS_SECRET_ACCESS_KEY")), keys("not-the-secret")),
    );
    for (profile, expected) in [("team", "written"), ("wrong", "403")] {
        let mut job = child("stores::s3::a_profile_gives_the_credentials", home.path(), ":");
        let variables = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"];
        variables.iter().for_each(|name| _ = job.env_remove(name));
        // Should the profile be passed over, the client asks our own server for a role, and no other address.
        job.env("HOME", home.path()).env("AWS_PROFILE", profile).env("AWS_METADATA_ENDPOINT", &endpoint);
        let output = job.output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(expected), "{output:?}");
    }
}
