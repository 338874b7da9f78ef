//! Why there is no whole answer.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::time::Duration;

use rustls::{AlertDescription, CertificateError};

use super::http1::MAX_HEADERS;
use toolsmith_engine::{Code, Refusal, caution};

/// Why a request has no whole answer. It is worded as a clause about the server, and has no text
/// of the HTTP library's, which may quote the URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// Nothing was sent, for this reason.
    #[error("{0}")]
    Unreachable(&'static str),
    /// The connection broke after the request may have arrived.
    #[error("its answer broke off")]
    Broken,
    /// What came is not an HTTP answer.
    #[error("its answer is not valid HTTP")]
    Malformed,
    /// The answer's head is past what is read.
    #[error("its answer has over {MAX_HEADERS} headers, or over 400 KiB of them")]
    TooManyHeaders,
    /// The server answered as if it had the request, and did not take the rest of its body.
    #[error("it answered before it had the whole request, and did not take the rest")]
    UploadCut,
    /// The answer's `Content-Encoding` or `Transfer-Encoding` is not one that was asked for.
    #[error("its answer is in an encoding other than gzip")]
    UnknownEncoding,
    /// The whole answer did not come within this time.
    #[error("it did not answer within {} s", .0.as_secs())]
    Timeout(Duration),
    /// The answer is past this many bytes.
    #[error("its answer is over {0} bytes")]
    TooLarge(usize),
    /// It was still redirecting at the last hop that is followed.
    #[error("it redirects without end")]
    TooManyRedirects,
}

impl Failure {
    /// The host has an address that the filter refuses.
    pub const NOT_ALLOWED: Self = Self::Unreachable("its address is not allowed");
    pub(super) const CONNECT_TIMEOUT: Self = Self::Unreachable("connecting timed out");

    /// Words an error that was met while connecting, by the types of its causes.
    #[cold]
    pub fn of_connecting(error: &(dyn Error + 'static)) -> Self {
        if let Some(failure) = cause::<Self>(error) {
            return *failure;
        }
        if let Some(error) = cause::<rustls::Error>(error) {
            return Self::Unreachable(tls_reason(error));
        }
        match cause::<io::Error>(error).map(io::Error::kind) {
            Some(ErrorKind::ConnectionRefused) => Self::Unreachable("the connection was refused"),
            Some(ErrorKind::TimedOut) => Self::CONNECT_TIMEOUT,
            _ => Self::Unreachable("no connection could be made"),
        }
    }

    /// Words an error that was met after sending. In TLS 1.3 a server refuses a client's
    /// certificate only then, but it has read no request.
    #[cold]
    pub(super) fn of_exchange(error: &(dyn Error + 'static)) -> Self {
        match cause::<rustls::Error>(error) {
            Some(tls @ rustls::Error::AlertReceived(alert)) if is_about_certificate(*alert) => {
                Self::Unreachable(tls_reason(tls))
            }
            _ => Self::Broken,
        }
    }

    /// The refusal for a call that failed so. `is_repeatable` says that sending the same call again
    /// cannot do its work twice.
    pub fn refusal(self, is_repeatable: bool) -> Refusal {
        let caution = caution(is_repeatable);
        let (code, advice, is_transient) = match self {
            Self::Unreachable(why) => {
                let message = format!("Nothing was sent to the API: {why}.");
                return Refusal::new(Code::UpstreamUnreachable, message).retryable(true);
            }
            Self::Broken | Self::Malformed | Self::UploadCut => (Code::UpstreamError, "", true),
            Self::Timeout(_) => (Code::UpstreamTimeout, "", true),
            Self::TooLarge(_) => (Code::ResponseTooLarge, " Ask for less.", false),
            Self::UnknownEncoding | Self::TooManyHeaders | Self::TooManyRedirects => {
                (Code::UpstreamError, "", false)
            }
        };
        let message = format!("The request to the API failed: {self}.{advice}{caution}");
        let refusal = Refusal::new(code, message).retryable(is_transient && is_repeatable);
        match self {
            Self::TooLarge(limit) => refusal.with("limit_bytes", limit),
            _ => refusal,
        }
    }
}

fn cause<'a, T: Error + 'static>(mut error: &'a (dyn Error + 'static)) -> Option<&'a T> {
    loop {
        if let Some(found) = error.downcast_ref() {
            return Some(found);
        }
        // The `source` of an I/O error skips the error that it wraps.
        error = match error.downcast_ref::<io::Error>() {
            Some(wrapper) => wrapper.get_ref()?,
            None => error.source()?,
        };
    }
}

fn tls_reason(error: &rustls::Error) -> &'static str {
    use CertificateError::{Expired, ExpiredContext, NotValidForName, NotValidForNameContext};
    use rustls::Error::{AlertReceived, InvalidCertificate, InvalidMessage};
    match error {
        InvalidCertificate(Expired | ExpiredContext { .. }) => "its certificate has expired",
        InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => {
            "its certificate is for another host"
        }
        InvalidCertificate(_) => "its certificate is not trusted",
        AlertReceived(AlertDescription::CertificateRequired) => "it wants a client certificate",
        AlertReceived(alert) if is_about_certificate(*alert) => {
            "it wants a client certificate that it trusts"
        }
        InvalidMessage(_) => "it does not speak TLS",
        _ => "the TLS handshake failed",
    }
}

fn is_about_certificate(alert: AlertDescription) -> bool {
    matches!(
        alert,
        AlertDescription::CertificateRequired
            | AlertDescription::BadCertificate
            | AlertDescription::UnsupportedCertificate
            | AlertDescription::CertificateRevoked
            | AlertDescription::CertificateExpired
            | AlertDescription::CertificateUnknown
            | AlertDescription::UnknownCA
    )
}
