//! What a server is configured with, and the error for a configuration that it refuses.

mod error;
mod limits;
mod secret;

pub use error::StartError;
pub use limits::Limits;
pub use secret::Secret;
