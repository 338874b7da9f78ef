//! Where in its requests an app puts a credential.

use std::collections::BTreeSet;

use toolsmith::Model;
use toolsmith_runtime::tables::{Carrier, Location, Source};

/// Whether `after` can put a credential in a place where `before` did not, other than
/// `Authorization`. That place may be one that the API stores and shows to others, such as a title.
pub(crate) fn has_new_carrier(before: Option<&Model>, after: &Model) -> bool {
    !carriers(after).is_subset(&before.map(carriers).unwrap_or_default())
}

/// Each place other than `Authorization`, as a person is told of it.
pub(super) fn carriers(model: &Model) -> BTreeSet<String> {
    let (api, mut found) = (&model.api, BTreeSet::new());
    let operations = || api.tools.iter().map(|tool| &tool.operation);
    // The runtime may choose any scheme, by the headers that it is given.
    let schemes = api.security.schemes.iter().map(|scheme| &scheme.place);
    for place in schemes.chain([&api.credential]).chain(operations().flat_map(|it| &it.credential))
    {
        let kind = match place.carrier {
            Carrier::Header if place.name.eq_ignore_ascii_case("authorization") => continue,
            Carrier::Header => "header",
            Carrier::Query => "query",
            Carrier::Cookie => "cookie",
            Carrier::Authorization | Carrier::Basic | Carrier::Parameters => continue,
        };
        found.insert(format!("{kind} {}", place.name));
    }
    for operation in operations() {
        let members = operation.body.iter().flat_map(|body| body.members.iter());
        let mut pending = Vec::from_iter(members.map(|member| ("body ".to_owned(), member)));
        pending.extend(operation.parameters.iter().map(|parameter| {
            let kind = match parameter.location {
                Location::Path => "path ",
                Location::Query | Location::QueryString => "query ",
                Location::Header => "header ",
                Location::Cookie => "cookie ",
            };
            (kind.to_owned(), parameter)
        }));
        while let Some((within, parameter)) = pending.pop() {
            let place = format!("{within}{}", parameter.name);
            pending.extend(parameter.members.iter().map(|member| (format!("{place}."), member)));
            if parameter.source == Source::Credential {
                found.insert(place);
            }
        }
    }
    found
}
