//! What changed beside the tools: how the server is reached, its prompts and its resources.

use toolsmith_runtime::Effect;
use toolsmith_runtime::tables::SEARCH_ABOVE;

use super::Subject;
use super::contract::{Contract, Prompt, Resource};

pub(super) fn settings(old: &Contract, new: &Contract) -> Subject {
    let mut subject = Subject::new("server", &format!("{}-mcp", old.name));
    subject.replaced(false, "name", &old.name, &new.name);
    subject.reworded("text of instructions", &old.instructions, &new.instructions);
    address(&mut subject, old, new);
    credentials(&mut subject, old, new);
    implied_scopes(&mut subject, old, new);

    if old.relaxed != new.relaxed {
        let when = if old.relaxed { "now" } else { "no longer" };
        subject.add(old.relaxed, format!("{when} enforces enums, bounds and patterns"));
    }
    if old.scripts != new.scripts {
        let when = if new.scripts { "now" } else { "no longer" };
        subject.add(old.scripts, format!("{when} runs scripts"));
    }
    for effect in Effect::ALL {
        // A client that cannot ask is refused from then on.
        let confirms = new.confirm.contains(&effect);
        if confirms != old.confirm.contains(&effect) {
            let when = if confirms { "now" } else { "no longer" };
            subject.add(confirms, format!("{when} has a person confirm each {}", effect.as_str()));
        }
    }
    let searches = |server: &Contract| {
        (server.tools.len() + server.jobs.len()) as u64
            > server.search_above.unwrap_or(SEARCH_ABOVE)
    };
    match (searches(old), searches(new)) {
        // A tool that is not listed can still be called by its name.
        (false, true) => subject.add(false, "now lists search_tools and runners, not every tool"),
        (true, false) => subject.add(false, "now lists every tool, not search_tools and runners"),
        _ => {}
    }
    let rates = [
        ("reads", old.limits.reads_per_minute, new.limits.reads_per_minute),
        ("writes", old.limits.writes_per_minute, new.limits.writes_per_minute),
    ];
    for (calls, old, new) in rates {
        let text =
            |rate: Option<u64>| rate.map(|n| format!("{n} {calls} a minute")).unwrap_or_default();
        subject.replaced(false, "limit", &text(old), &text(new));
    }
    subject
}

fn address(subject: &mut Subject, old: &Contract, new: &Contract) {
    let [before, after] =
        [&old.http.path, &new.http.path].map(|path| if path.is_empty() { "/mcp" } else { path });
    subject.replaced(true, "MCP path", before, after);

    let (before, after) = (&old.http.public_url, &new.http.public_url);
    let host = url::Url::parse(before).ok().and_then(|url| url.host_str().map(str::to_owned));
    let is_stranded = host.is_some_and(|host| !new.http.former_hosts.contains(&host));
    subject.replaced(is_stranded && !after.is_empty(), "public URL", before, after);
    for host in old.http.former_hosts.iter().filter(|host| !new.http.former_hosts.contains(host)) {
        let is_back = url::Url::parse(after).is_ok_and(|url| url.host_str() == Some(host));
        subject.add(!is_back, format!("no longer redirects {host}"));
    }
}

fn credentials(subject: &mut Subject, old: &Contract, new: &Contract) {
    // With no `[auth]` a key goes straight to the API.
    let takes_keys = |server: &Contract| {
        server.lookup.is_some() || server.oauth.is_none() && server.sign_in.is_none()
    };
    match (old.lookup.is_some(), new.lookup.is_some()) {
        _ if takes_keys(old) && !takes_keys(new) => subject.add(true, "no longer accepts API keys"),
        (false, true) if takes_keys(old) => {
            subject.add(true, "now needs a known key, and hides the tools that it may not use");
        }
        (false, true) => subject.add(false, "now accepts API keys"),
        (true, false) => subject.add(false, "now leaves it to the API to judge keys"),
        _ => {}
    }
    match (old.sign_in, new.sign_in) {
        (Some(old), Some(new)) if old != new => subject.add(true, "signs people in another way"),
        (Some(_), None) => subject.add(true, "no longer signs people in"),
        (None, Some(_)) => subject.add(false, "now signs people in"),
        _ => {}
    }
    match (&old.oauth, &new.oauth) {
        (Some(old), Some(new)) => {
            subject.replaced(true, "OAuth issuer", &old.issuer, &new.issuer);
            subject.replaced(true, "OAuth audience", &old.audience, &new.audience);
            let (before, after) = (&old.organization_claim, &new.organization_claim);
            subject.replaced(!after.is_empty(), "organization claim", before, after);
        }
        (Some(_), None) => subject.add(true, "no longer offers OAuth sign-in"),
        (None, Some(_)) => subject.add(false, "now offers OAuth sign-in"),
        (None, None) => {}
    }
}

fn implied_scopes(subject: &mut Subject, old: &Contract, new: &Contract) {
    let is_needed =
        |scope| new.tools.iter().flat_map(|tool| &tool.security).any(|needs| needs.contains(scope));
    for (from, to, is_lost) in [(old, new, true), (new, old, false)] {
        for rule in &from.implied_scopes {
            let kept: Vec<_> = to.closure(std::slice::from_ref(&rule.scope)).collect();
            for implied in rule.implies.iter().filter(|implied| !kept.contains(implied)) {
                let when = if is_lost { "no longer" } else { "now" };
                let message = format!("{when} lets the scope {} stand for {implied}", rule.scope);
                subject.add(is_lost && is_needed(implied), message);
            }
        }
    }
}

pub(super) fn prompts(old: &Contract, new: &Contract) -> Vec<Subject> {
    let compare = |subject: &mut Subject, old: &Prompt, new: &Prompt| {
        for before in &old.arguments {
            if !new.arguments.iter().any(|after| after.name == before.name) {
                subject.add(true, format!("no longer takes the argument {}", before.name));
            }
        }
        for after in &new.arguments {
            let before = old.arguments.iter().find(|before| before.name == after.name);
            let change = match (before.map(|before| before.required), after.required) {
                (None | Some(false), true) => "now requires",
                (Some(true), false) => "no longer requires",
                (None, false) => "now takes",
                _ => continue,
            };
            subject.add(after.required, format!("{change} the argument {}", after.name));
        }
        subject.reworded("description", &old.description, &new.description);
        subject.reworded("text", &old.text, &new.text);
    };
    by_name("prompt", &old.prompts, &new.prompts, |prompt| &prompt.name, compare)
}

pub(super) fn resources(old: &Contract, new: &Contract) -> Vec<Subject> {
    let compare = |subject: &mut Subject, before: &Resource, after: &Resource| {
        let endpoint = |server: &Contract, resource: &Resource| {
            let tool = server.tools.iter().find(|tool| tool.name == resource.tool);
            tool.map(|tool| tool.path.clone())
        };
        if endpoint(old, before) != endpoint(new, after) {
            subject.replaced(true, "content of", &before.tool, &after.tool);
        }
        subject.replaced(true, "media type", &before.media_type, &after.media_type);
        subject.reworded("description", &before.description, &after.description);
    };
    by_name("resource", &old.resources, &new.resources, |resource| &resource.uri, compare)
}

pub(super) fn by_name<T>(
    kind: &'static str,
    old: &[T],
    new: &[T],
    name: fn(&T) -> &String,
    compare: impl Fn(&mut Subject, &T, &T),
) -> Vec<Subject> {
    let kept_or_gone = old.iter().map(|before| {
        let Some(after) = new.iter().find(|after| name(after) == name(before)) else {
            return Subject::gone(kind, name(before));
        };
        let mut subject = Subject::new(kind, name(before));
        compare(&mut subject, before, after);
        subject
    });
    let added = new.iter().filter(|after| !old.iter().any(|before| name(before) == name(after)));
    kept_or_gone.chain(added.map(|after| Subject::added(kind, name(after), "is new"))).collect()
}
