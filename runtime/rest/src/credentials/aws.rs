//! AWS Signature Version 4.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    self, PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
    UriPathNormalizationMode,
};
use aws_sigv4::sign::v4;
use http::{HeaderName, HeaderValue, header};
use url::Url;

use super::{AwsIdentity, Signer};
use crate::encode::ApiRequest;
use toolsmith_engine::Refusal;

impl Signer for AwsIdentity {
    fn sign(&self, request: &mut ApiRequest) -> Result<(), Refusal> {
        self.try_sign(request)
            .ok_or_else(|| Refusal::invalid("The request cannot be signed for AWS."))
    }

    fn is_for_s3(&self) -> bool {
        is_s3(&self.service)
    }
}

impl AwsIdentity {
    fn try_sign(&self, request: &mut ApiRequest) -> Option<()> {
        let AwsIdentity { access_key_id, secret_access_key, session_token, service, region } = self;
        let keys = Credentials::new(
            access_key_id,
            secret_access_key,
            session_token.clone(),
            None,
            "settings",
        );
        let identity = keys.into();
        let parameters = v4::SigningParams::builder()
            .identity(&identity)
            .region(region)
            .name(service)
            .time(SystemTime::now())
            .settings(settings(service));
        // The signer sets these, and the signature must be of its values.
        for name in ["x-amz-date", "x-amz-content-sha256", "x-amz-security-token"] {
            request.headers.remove(name);
        }
        // The URL as it is sent, and only the headers that no proxy rewrites.
        let url = Url::parse(&request.url).ok()?;
        let signed = request.headers.iter().filter_map(|(name, value)| {
            let is_signed = name == header::CONTENT_TYPE || name.as_str().starts_with("x-amz-");
            Some((name.as_str(), str::from_utf8(value.as_bytes()).ok()?)).filter(|_| is_signed)
        });
        let body = SignableBody::Bytes(&request.body);
        let signable = SignableRequest::new(request.method.as_str(), url.as_str(), signed, body);
        let output = http_request::sign(signable.ok()?, &parameters.build().ok()?.into()).ok()?;
        for (name, value) in output.output().headers() {
            let mut value = HeaderValue::from_str(value).ok()?;
            value.set_sensitive(true);
            request.headers.insert(HeaderName::try_from(name).ok()?, value);
        }
        Some(())
    }
}

fn is_s3(service: &str) -> bool {
    service == "s3" || service == "s3express" || service.starts_with("s3-")
}

fn settings(service: &str) -> SigningSettings {
    let mut settings = SigningSettings::default();
    let is_storage = is_s3(service);
    if is_storage {
        settings.percent_encoding_mode = PercentEncodingMode::Single;
        settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
    }
    if is_storage || ["aoss", "glacier"].contains(&service) {
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
    }
    settings
}
