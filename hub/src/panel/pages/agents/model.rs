//! Exactly what an agent's model is shown.

use toolsmith_runtime::Tool;

use crate::panel::pages::prelude::*;

/// A rule of thumb for JSON.
const BYTES_PER_TOKEN: usize = 4;

pub(crate) async fn page(
    paths::AgentModel { id }: paths::AgentModel,
    visit: Visit,
) -> Result<Screen> {
    let (view, list) = (visit.admin.agent(&id).await?, visit.admin.agent_tool_list(&id).await?);
    let body = html! {
        @if list.tools.is_empty() {
            (empty("It sees no tools", "Its answer to tools/list is empty.", offer(&visit, "primary", paths::Catalog::url().with("agent", &id), "Grant tools")))
        } @else {
            .figures {
                .card { span { "Listed" } strong { (number(list.tools.len())) } }
                .card { span { "Size" } strong { (words::size(list.bytes)) } }
                .card { span { "Tokens" } strong { "≈" (number(list.bytes / BYTES_PER_TOKEN)) } }
            }
            @if view.tool_count > list.tools.len() as i64 {
                (banner(Tone::Plain, format!("With {}, it is shown a search and runners in place of the whole list.", count(view.tool_count, "tool"))))
            }
            .card.folds { @for tool in &list.tools {
                details {
                    summary { code { (text(&tool["name"])) } (effect(Tool::effect_of(tool))) small { (words::size(tool.to_string().len())) } }
                    (code("As tools/list has it", &format!("{tool:#}")))
                }
            } }
        }
    };
    Ok(super::framed(&visit, &view, paths::AgentModel::url(&id), body))
}
