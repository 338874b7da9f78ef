//! Who is calling.

mod app;
mod gate;
mod loopback;
mod passthrough;

pub(crate) use app::App;
pub use app::Authenticate;
pub(crate) use gate::Gate;
pub(crate) use loopback::LoopbackRule;
pub(crate) use passthrough::Passthrough;
