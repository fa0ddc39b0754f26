//! A proxy that speaks SOCKS5 and HTTP's CONNECT on one port, and leads only to the simulators.
//!
//! It alone knows [`FAR_HOST`]. For that host it also plays the server's end of TLS, with a certificate of its own.

use std::{io, net::Ipv4Addr, path::PathBuf, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional},
    net::TcpStream,
};
use tokio_rustls::TlsAcceptor;

use super::{
    sandbox::{Sandbox, find_program},
    server::Server,
};

/// A name that cannot be looked up, as Tencent's cannot on a network with no direct way out.
pub const FAR_HOST: &str = "tencent.invalid";
/// An address that reaches the simulators directly, and is not known as one of this machine's.
pub const NEAR_HOST: &str = "0.0.0.0";

const USER: &str = "lin";
const PASSWORD: &str = "p@ss%1";

pub struct Proxy {
    /// The file for `SSL_CERT_FILE`.
    pub certificate: PathBuf,
    server: Server,
    tunnels: Arc<Mutex<usize>>,
}

impl Proxy {
    pub fn start(sandbox: &Sandbox) -> Proxy {
        let (certificate, tls) = certify(sandbox);
        let proxy = Proxy { certificate, server: Server::reserve(), tunnels: Arc::default() };
        let tunnels = proxy.tunnels.clone();
        proxy.server.listen(|listener| async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, tls.clone(), tunnels.clone()));
            }
        });
        proxy
    }

    /// Its address with this scheme, and with the password that it asks for.
    pub fn url(&self, scheme: &str) -> String {
        format!("{scheme}://{USER}:{}@{}", PASSWORD.replace('%', "%25").replace('@', "%40"), self.server.address())
    }

    /// How many connections have asked for a way through.
    pub fn tunnels(&self) -> usize {
        *self.tunnels.lock()
    }
}

async fn relay(mut client: TcpStream, tls: TlsAcceptor, tunnels: Arc<Mutex<usize>>) -> io::Result<()> {
    let is_socks = client.read_u8().await? == 5;
    *tunnels.lock() += 1;
    let (host, port) = if is_socks { greet_socks(&mut client).await? } else { greet_http(&mut client).await? };
    require(host == FAR_HOST || host == NEAR_HOST)?;
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
    client.write_all(if is_socks { &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0] } else { b"HTTP/1.1 200 OK\r\n\r\n" }).await?;
    if host == FAR_HOST {
        copy_bidirectional(&mut tls.accept(client).await?, &mut server).await.map(drop)
    } else {
        copy_bidirectional(&mut client, &mut server).await.map(drop)
    }
}

/// Reads the rest of a SOCKS5 greeting (RFC 1928 and 1929), and gives the host and port that it asks for.
async fn greet_socks(client: &mut TcpStream) -> io::Result<(String, u16)> {
    const BY_PASSWORD: u8 = 2;
    const IPV4: u8 = 1;
    require(read_counted(client).await?.contains(&BY_PASSWORD))?;
    client.write_all(&[5, BY_PASSWORD]).await?;
    client.read_u8().await?;
    require(read_counted(client).await? == USER.as_bytes() && read_counted(client).await? == PASSWORD.as_bytes())?;
    client.write_all(&[1, 0]).await?;
    let host = match client.read_u32().await?.to_be_bytes() {
        [.., IPV4] => Ipv4Addr::from(client.read_u32().await?).to_string(),
        _ => String::from_utf8_lossy(&read_counted(client).await?).into_owned(),
    };
    Ok((host, client.read_u16().await?))
}

/// Reads the rest of a CONNECT request, and gives the host and port that it asks for.
async fn greet_http(client: &mut TcpStream) -> io::Result<(String, u16)> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(client.read_u8().await?.into());
    }
    require(head.contains(&format!("Basic {}", BASE64_STANDARD.encode(format!("{USER}:{PASSWORD}")))))?;
    let (host, port) = head.split(' ').nth(1).and_then(|target| target.split_once(':')).unwrap_or_default();
    Ok((host.to_owned(), port.parse().map_err(io::Error::other)?))
}

async fn read_counted(client: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await.map(|_| bytes)
}

fn require(kept: bool) -> io::Result<()> {
    if kept { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

/// Makes a certificate for [`FAR_HOST`]. Gives its file, and the server's end of TLS.
pub(super) fn certify(sandbox: &Sandbox) -> (PathBuf, TlsAcceptor) {
    let (certificate, key) = (sandbox.path("certificate.pem"), sandbox.path("key.pem"));
    let arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={FAR_HOST} \
         -addext subjectAltName=DNS:{FAR_HOST} -addext basicConstraints=critical,CA:FALSE"
    );
    let mut openssl = sandbox.command(find_program("openssl"));
    let made =
        openssl.args(arguments.split(' ')).arg("-out").arg(&certificate).arg("-keyout").arg(&key).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    #[expect(deprecated, reason = "ring is the only provider that is built")]
    let provider = rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions().unwrap();
    let (chain, key) =
        (vec![CertificateDer::from_pem_file(&certificate).unwrap()], PrivateKeyDer::from_pem_file(key).unwrap());
    (certificate, Arc::new(config.with_no_client_auth().with_single_cert(chain, key).unwrap()).into())
}
