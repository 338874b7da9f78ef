//! The config's prompts.

use serde_json::{Map, Value};

use toolsmith_tables::{Prompt, template};

/// The prompt and its text with the arguments filled in, or what is wrong with the request.
pub(super) fn fill<'a>(
    prompts: &'a [Prompt],
    name: &str,
    arguments: &Map<String, Value>,
) -> Result<(&'a Prompt, String), String> {
    let prompt = prompts.iter().find(|prompt| *prompt.name == *name);
    let prompt = prompt.ok_or_else(|| format!("Prompt {name} not found"))?;
    let is_declared = |name: &str| prompt.arguments.iter().any(|argument| *argument.name == *name);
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
        is_declared(name).then(|| arguments.get(name).map(template::text_of).unwrap_or_default())
    };
    Ok((prompt, template::fill(&prompt.text, value_of)))
}
