//! MCP on standard input and output, one message a line.

mod elicitations;
mod input;

use std::collections::HashMap;
use std::io::{self, Write};
use std::time::Duration;

use futures_util::StreamExt;
use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use super::Server;
use super::call::{self, Outgoing, Rejected, ToolCall};
use super::mcp::Mcp;
use elicitations::Elicitations;
use input::Incoming;
use toolsmith_engine::{Code, Refusal, shutdown};

/// How long a call may go on once the server is shutting down.
const GRACE: Duration = Duration::from_secs(5);
/// The messages that wait to be handled or written.
const QUEUE: usize = 16;

const TOOLS_CHANGED: &str = r#"{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}"#;

type Lines = mpsc::Sender<Vec<u8>>;

/// Serves standard input until it closes or `stop` ends, and every call is answered.
pub(crate) async fn serve_stdio(
    server: Server,
    stop: impl Future<Output = ()>,
) -> Result<(), String> {
    let limit = server.0.endpoint.engine().limits().request_bytes;
    let (incoming, mut messages) = mpsc::channel(QUEUE);
    // A read of standard input cannot be cancelled, so nothing waits for this.
    tokio::task::spawn_blocking(move || input::read(io::stdin().lock(), limit, &incoming));
    let (output, lines) = mpsc::channel(QUEUE);
    let written = tokio::task::spawn_blocking(move || write(lines));
    let (to_library, received) = mpsc::channel(QUEUE);
    let channels = Channels { received, output: Some(output.clone()) };
    let library = tokio::spawn(serve_others(server.clone(), channels));

    let mut stop = std::pin::pin!(stop);
    let mut reloads = server.0.endpoint.0.reloads.get().cloned();
    let (elicitations, mut has_session, mut can_be_asked) = (Elicitations::default(), false, false);
    let mut calls = JoinSet::new();
    let mut running: HashMap<RequestId, AbortHandle> = HashMap::new();
    loop {
        let message = tokio::select! {
            Some(message) = messages.recv() => message,
            Some(_) = calls.join_next() => {
                running.retain(|_, call| !call.is_finished());
                continue;
            }
            Some(()) = async { reloads.as_mut()?.changed().await.ok() } => {
                // A client with no session hears only what it subscribed to.
                if has_session {
                    let _ = output.send(TOOLS_CHANGED.into()).await;
                }
                continue;
            }
            () = to_library.closed() => break,
            () = &mut stop => break,
        };
        match message {
            Incoming::Call(mut call) => {
                call.elicitor = can_be_asked.then(|| elicitations.elicitor(&output));
                let id = call.id.clone();
                running.insert(id, calls.spawn(run_call(server.clone(), call, output.clone())));
            }
            Incoming::Other(message)
                if matches!(
                    *message,
                    ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_)
                ) =>
            {
                elicitations.resolve(&message);
            }
            Incoming::Other(message) => {
                if let Some(capabilities) = input::initializes(&message) {
                    (has_session, can_be_asked) =
                        (true, call::supports_form_elicitation(capabilities));
                }
                if let Some(call) = input::cancelled(&message).and_then(|id| running.remove(id)) {
                    call.abort();
                }
                let _ = to_library.send(*message).await;
            }
            Incoming::Rejected(Rejected(id, error)) => {
                let _ = output.send(call::error(id.as_ref(), &error)).await;
            }
            Incoming::End => break,
        }
    }
    shutdown::begin();
    drop((to_library, output));
    while calls.join_next().await.is_some() {}
    let outcome = library.await.map_err(|error| error.to_string())?;
    // A client that has stopped reading must not keep the process alive.
    let _ = tokio::time::timeout(GRACE, written).await;
    outcome
}

async fn run_call(server: Server, mut call: Box<ToolCall>, output: Lines) {
    let abandon = call.responder();
    let answered = async {
        let context = match Mcp::Stdio(server.clone()).context().await {
            Ok(context) => context,
            Err(error) => return Some(call::error(Some(&call.id), &error)),
        };
        let Some(token) = call.meta.progress_token.take() else {
            return Some(call.execute(context).await);
        };
        let mut messages = call.execute_with_progress(context, token);
        loop {
            match messages.next().await? {
                Outgoing::Progress(line) => output.send(line).await.ok()?,
                Outgoing::Response(line) => return Some(line),
            }
        }
    };
    let too_late = async {
        shutdown::begun().await;
        tokio::time::sleep(GRACE).await;
        let why = "The server shut down while the call was running. \
            It may have been carried out: check before you send it again.";
        let refusal = Refusal::new(Code::UpstreamTimeout, why);
        abandon(server.0.catalog.refuse(refusal))
    };
    let line = tokio::select! {
        line = answered => line,
        line = too_late => Some(line),
    };
    if let Some(line) = line {
        let _ = output.send(line).await;
    }
}

fn write(mut lines: mpsc::Receiver<Vec<u8>>) -> io::Result<()> {
    while let Some(mut line) = lines.blocking_recv() {
        line.push(b'\n');
        io::stdout().write_all(&line)?;
    }
    Ok(())
}

async fn serve_others(server: Server, channels: Channels) -> Result<(), String> {
    match Mcp::Stdio(server).serve(channels).await {
        Ok(service) => service.waiting().await.map(drop).map_err(|error| error.to_string()),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.to_string()),
    }
}

/// The transport that rmcp gets. It carries every message except tool calls and elicitations.
struct Channels {
    received: mpsc::Receiver<ClientJsonRpcMessage>,
    output: Option<Lines>,
}

impl Transport<RoleServer> for Channels {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let output = self.output.clone();
        async move {
            let (output, line) = (output.ok_or_else(closed)?, serde_json::to_vec(&message)?);
            output.send(line).await.map_err(|_| closed())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.received.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output = None;
        Ok(())
    }
}

fn closed() -> io::Error {
    io::ErrorKind::BrokenPipe.into()
}
