//! How requests reach the engine, over HTTP or stdio. An HTTP request passes `routes`, `hosts`,
//! `admission` and `auth`, and then `post` hands a tool call to `call` and any other message to
//! `mcp`. Only this layer knows rmcp, the protocol library.

mod admission;
pub(crate) mod auth;
mod call;
mod content;
mod endpoint;
mod hosts;
mod mcp;
mod post;
mod prompts;
mod resources;
mod response;
mod routes;
mod server;
mod site;
mod stdio;

pub use auth::Authenticate;
pub use endpoint::{Endpoint, EndpointConfig};
pub use server::Server;
pub(crate) use server::ServerParts;
pub(crate) use site::Site;
pub(crate) use stdio::serve_stdio;
