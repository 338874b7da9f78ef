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

use super::AwsIdentity;
use crate::encode::ApiRequest;
use toolsmith_engine::Refusal;

impl AwsIdentity {
    /// Nothing may change the request afterwards.
    pub(crate) fn sign(&self, request: &mut ApiRequest) -> Result<(), Refusal> {
        self.try_sign(request)
            .ok_or_else(|| Refusal::invalid("The request cannot be signed for AWS."))
    }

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
            .settings(settings(service, self.is_for_s3()));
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

fn settings(service: &str, is_s3: bool) -> SigningSettings {
    let mut settings = SigningSettings::default();
    if is_s3 {
        settings.percent_encoding_mode = PercentEncodingMode::Single;
        settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
    }
    if is_s3 || ["aoss", "glacier"].contains(&service) {
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
    }
    settings
}
