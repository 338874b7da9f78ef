//! A bare connection, for what no HTTP client would do.

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

use super::{Served, patiently};

pub(crate) struct Socket(TcpStream);

impl Socket {
    pub(crate) async fn to(server: &Served) -> Self {
        Self(TcpStream::connect(server.address()).await.unwrap())
    }

    /// Sends the head of a POST to the MCP endpoint, with these header lines.
    pub(crate) async fn post(server: &Served, headers: &str) -> Self {
        let mut socket = Self::to(server).await;
        let head = "POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json";
        socket.send(format!("{head}\r\n{headers}\r\n\r\n")).await;
        socket
    }

    /// Sends a whole call of `GET /things/{id}`, and leaves its answer unread.
    pub(crate) async fn read_thing(server: &Served, key: &str, id: &str) -> Self {
        let params = json!({"name": "things_get", "arguments": {"id": id}});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let body = body.to_string();
        let headers = format!("authorization: Bearer {key}\r\ncontent-length: {}", body.len());
        let mut socket = Self::post(server, &headers).await;
        socket.send(body).await;
        socket
    }

    /// False if the server has closed the connection.
    pub(crate) async fn send(&mut self, bytes: impl AsRef<[u8]>) -> bool {
        patiently("a write", self.0.write_all(bytes.as_ref())).await.is_ok()
    }

    /// `None` if the connection closes with no answer.
    pub(crate) async fn status(&mut self) -> Option<u16> {
        let mut start = [0; "HTTP/1.1 200".len()];
        patiently("an answer, or a close", self.0.read_exact(&mut start)).await.ok()?;
        str::from_utf8(&start).ok()?.strip_prefix("HTTP/1.1 ")?.parse().ok()
    }
}

/// A URL that refuses connections for as long as its socket is kept.
pub(crate) fn closed_port() -> (String, TcpSocket) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    (format!("http://{}", socket.local_addr().unwrap()), socket)
}

/// For a program that cannot say which port it chose.
pub(crate) fn free_port() -> u16 {
    closed_port().1.local_addr().unwrap().port()
}
