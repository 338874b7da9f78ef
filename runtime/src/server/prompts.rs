//! The config's prompts.

use super::Core;
use crate::encode::Arguments;
use crate::placeholders;
use crate::tables::Prompt;

impl Core {
    /// The prompt and its text with the arguments filled in, or what is wrong with the request.
    pub(crate) fn prompt(
        &self,
        name: &str,
        arguments: &Arguments,
    ) -> Result<(&Prompt, String), String> {
        let prompt = self.api.prompts.iter().find(|prompt| *prompt.name == *name);
        let prompt = prompt.ok_or_else(|| format!("Prompt {name} not found"))?;
        let is_declared =
            |name: &str| prompt.arguments.iter().any(|argument| *argument.name == *name);
        if let Some(unknown) = arguments.keys().find(|given| !is_declared(given)) {
            return Err(format!("Prompt {name} has no argument `{unknown}`"));
        }
        if let Some(missing) = prompt
            .arguments
            .iter()
            .find(|argument| argument.required && !arguments.contains_key(&*argument.name))
        {
            return Err(format!("Prompt {name} needs the argument `{}`", missing.name));
        }
        let value_of = |name: &str| {
            is_declared(name)
                .then(|| arguments.get(name).map(placeholders::text_of).unwrap_or_default())
        };
        Ok((prompt, placeholders::fill(&prompt.text, value_of)))
    }
}
