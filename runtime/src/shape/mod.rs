//! Makes answers short.
