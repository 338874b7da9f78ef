//! The certificates that TLS connections trust, and the client's own certificate.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, InconsistentKeys, RootCertStore,
    SignatureScheme,
};
use rustls_platform_verifier::Verifier;
use tokio::sync::OnceCell;

use super::Failure;
use toolsmith_engine::{StartError, blocking};

/// Makes ours the process's crypto provider, unless it has one. Libraries that take the process's,
/// such as reqwest and redis, panic without one.
pub fn install_crypto_provider() {
    let _ = Tls::provider().install_default();
}

#[derive(Default)]
pub(super) struct Tls {
    /// Trusted beside the system's own.
    private_roots: Vec<CertificateDer<'static>>,
    identity: Option<Arc<SingleCertAndKey>>,
    /// Made on first use: loading the system's certificates costs more than the rest of a start.
    configs: OnceCell<Configs>,
}

/// Each has sessions of its own, so that resuming one cannot carry the client's identity.
pub(super) struct Configs {
    pub api: Arc<ClientConfig>,
    /// With no client certificate.
    pub download: Arc<ClientConfig>,
    /// With no client certificate, and for HTTP/1 alone.
    pub proxy: Arc<ClientConfig>,
}

impl Tls {
    /// It is named, because rustls has no default in a program that also enables another provider.
    #[allow(deprecated, reason = "ring has no post-quantum exchange, but builds far faster")]
    fn provider() -> CryptoProvider {
        rustls::crypto::ring::default_provider()
    }

    pub(super) fn trust(&mut self, file: &Path) -> Result<(), StartError> {
        self.private_roots = certificates("--ca-file", file)?;
        for root in &self.private_roots {
            let added = RootCertStore::empty().add(root.clone());
            added.map_err(|_| unusable("--ca-file", file, "a certificate in it is damaged"))?;
        }
        Ok(())
    }

    /// With no `key_file`, the key is in the certificate's.
    pub(super) fn identify(
        &mut self,
        certificate_file: &Path,
        key_file: Option<&Path>,
    ) -> Result<(), StartError> {
        let chain = certificates("--client-cert", certificate_file)?;
        let (flag, file) = match key_file {
            Some(file) => ("--client-key", file),
            None => ("--client-cert", certificate_file),
        };
        let key = PrivateKeyDer::from_pem_slice(read(flag, file)?.as_bytes()).map_err(|_| {
            unusable(flag, file, "it holds no unencrypted PEM key: give one as --client-key")
        })?;
        let key = Self::provider().key_provider.load_private_key(key).map_err(|_| {
            unusable(
                flag,
                file,
                "the key must be RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519",
            )
        })?;
        let identity = CertifiedKey::new(chain, key);
        // Any other error is a certificate of version 1, which servers take and rustls cannot read.
        if identity.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
            return Err(unusable(flag, file, "the key is not that of the first certificate"));
        }
        self.identity = Some(Arc::new(identity.into()));
        Ok(())
    }

    pub(super) fn has_identity(&self) -> bool {
        self.identity.is_some()
    }

    pub(super) async fn configs(&self) -> Result<&Configs, Failure> {
        let load = || {
            let (roots, identity) = (self.private_roots.clone(), self.identity.clone());
            blocking::run(move || configs(roots, identity))
        };
        self.configs.get_or_try_init(load).await.map_err(|error| {
            tracing::error!(target: toolsmith_engine::LOG_TARGET, %error, "cannot set up TLS");
            Failure::Unreachable("the system has no certificates to trust")
        })
    }
}

fn configs(
    private_roots: Vec<CertificateDer<'static>>,
    identity: Option<Arc<SingleCertAndKey>>,
) -> Result<Configs, Error> {
    let provider = Arc::new(Tls::provider());
    let platform = Verifier::new_with_extra_roots(private_roots.clone(), Arc::clone(&provider))?;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(PrivateRootVerifier {
            platform,
            private_roots,
        }));
    let anonymous = || builder.clone().with_no_client_auth();
    let with_http2 = |mut config: ClientConfig| {
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Arc::new(config)
    };
    let api = match identity {
        Some(identity) => builder.clone().with_client_cert_resolver(identity),
        None => anonymous(),
    };
    Ok(Configs {
        api: with_http2(api),
        download: with_http2(anonymous()),
        proxy: anonymous().into(),
    })
}

/// Verifies as the platform does, but also accepts a server that presents one of the private roots
/// itself. `openssl req -x509` makes such a certificate: an authority's, often with no host name.
#[derive(Debug)]
struct PrivateRootVerifier {
    platform: Verifier,
    private_roots: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for PrivateRootVerifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        use CertificateError::{
            Expired, ExpiredContext, NotValidForNameContext, NotValidYet, NotValidYetContext,
        };
        let verdict = self.platform.verify_server_cert(leaf, intermediates, name, ocsp, now);
        match &verdict {
            Err(Error::InvalidCertificate(
                Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. },
            )) => return verdict,
            Err(_) if self.private_roots.contains(leaf) => {}
            _ => return verdict,
        }
        // If the certificate does name hosts, this host must be one of them.
        match rustls::client::verify_server_name(&ParsedCertificate::try_from(leaf)?, name) {
            Err(Error::InvalidCertificate(NotValidForNameContext { presented, .. }))
                if presented.is_empty() => {}
            other => other?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.platform.verify_tls12_signature(message, leaf, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.platform.verify_tls13_signature(message, leaf, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.platform.supported_verify_schemes()
    }
}

fn certificates(flag: &str, file: &Path) -> Result<Vec<CertificateDer<'static>>, StartError> {
    let found: Result<Vec<_>, _> =
        CertificateDer::pem_slice_iter(read(flag, file)?.as_bytes()).collect();
    match found {
        Ok(found) if !found.is_empty() => Ok(found),
        _ => Err(unusable(flag, file, "it holds no PEM certificate")),
    }
}

fn read(flag: &str, file: &Path) -> Result<String, StartError> {
    let bytes = std::fs::read(file).map_err(|error| unusable(flag, file, error))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn unusable(flag: &str, file: &Path, why: impl Display) -> StartError {
    StartError::new(format!("{flag} {}: {why}", file.display()))
}
