//! Shows a tool with other names for its arguments.

use crate::json::Raw;
use crate::{Answering, Arguments, Backend, Context, Tool};

/// A backend that gives the arguments their own names back, and calls the original tool.
pub(super) struct Renamed {
    pub original: Tool,
    pub names: Vec<(String, String)>,
}

impl Backend for Renamed {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        _: &'a Tool,
        given: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            let mut arguments = given.clone();
            for (shown, original) in &self.names {
                if let Some(value) = arguments.remove(shown) {
                    arguments.set(original, Raw(&value));
                }
            }
            let arguments = self.original.check(arguments).await?;
            self.original.parts.backend.call(context, &self.original, &arguments).await
        })
    }
}
