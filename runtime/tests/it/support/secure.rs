//! Certificates, and a listener that speaks TLS.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::serve::Listener;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::CryptoProvider;
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};
use tokio_rustls::server::TlsStream;

use super::{Launch, Mock};

pub(crate) struct Authority(CertifiedIssuer<'static, KeyPair>);

pub(crate) struct Identity {
    pub certificate: rcgen::Certificate,
    pub key: KeyPair,
}

impl Authority {
    pub(crate) fn new() -> Self {
        let mut root = CertificateParams::default();
        root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        root.distinguished_name.push(DnType::CommonName, "A private authority");
        Self(CertifiedIssuer::self_signed(root, KeyPair::generate().unwrap()).unwrap())
    }

    pub(crate) fn pem(&self) -> String {
        self.0.pem()
    }

    pub(crate) fn issue(&self, host: &str) -> Identity {
        let key = KeyPair::generate().unwrap();
        let names = CertificateParams::new([host.to_owned()]).unwrap();
        Identity { certificate: names.signed_by(&key, &self.0).unwrap(), key }
    }
}

impl Identity {
    /// A server's config. With `clients`, it wants a certificate from that authority.
    pub(crate) fn serving(&self, clients: Option<&Authority>) -> ServerConfig {
        toolsmith_runtime::outbound::install_crypto_provider();
        let provider = Arc::clone(CryptoProvider::get_default().unwrap());
        let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |authority| {
            let mut roots = RootCertStore::empty();
            roots.add(authority.0.der().clone()).unwrap();
            let provider = Arc::clone(&provider);
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider).build().unwrap()
        });
        let key = self.key.serialize_der().try_into().unwrap();
        ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(verifier)
            .with_single_cert(vec![self.certificate.der().clone()], key)
            .unwrap()
    }
}

pub(crate) struct TlsListener(TcpListener, TlsAcceptor);

impl TlsListener {
    /// With its URL.
    pub(crate) async fn bind(config: ServerConfig) -> (String, Self) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        (url, Self(listener, Arc::new(config).into()))
    }
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, peer) = Listener::accept(&mut self.0).await;
            match self.1.accept(stream).into_fallible().await {
                Ok(stream) => return (stream, peer),
                // Closing with bytes unread would reset the connection, and could lose the alert.
                Err((_, mut stream)) => drop(tokio::spawn(async move {
                    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
                })),
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

impl Mock {
    pub(crate) async fn secure(config: ServerConfig) -> Self {
        let (url, listener) = TlsListener::bind(config).await;
        Self::at(url, listener)
    }
}

impl Launch {
    pub(crate) fn trusting(self, pem: &str) -> Self {
        self.file("ca.pem", pem).args(&["--ca-file", "ca.pem"])
    }

    pub(crate) fn showing(self, identity: &Identity) -> Self {
        self.file("client.pem", identity.certificate.pem())
            .file("client.key", identity.key.serialize_pem())
            .args(&["--client-cert", "client.pem", "--client-key", "client.key"])
    }
}
