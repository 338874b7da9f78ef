//! The records API, through REST, through MCP and as a command.
#![cfg(test)]

/// Runs each of these tests twice, once through each door.
macro_rules! through_rest_and_mcp {
    ($($test:ident),+ $(,)?) => {
        mod rest {
            $(#[tokio::test]
            async fn $test() {
                super::$test(crate::app::App::with_tenders(crate::app::Door::Rest).await).await;
            })+
        }
        mod mcp {
            $(#[tokio::test]
            async fn $test() {
                super::$test(crate::app::App::with_tenders(crate::app::Door::Mcp).await).await;
            })+
        }
    };
}

mod access;
mod app;
mod command;
mod document;
mod embedding;
mod queries;
mod schema;
mod writes;
