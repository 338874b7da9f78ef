//! Where in its requests an app puts a credential.

use std::collections::HashSet;

use toolsmith::Model;
use toolsmith_runtime::tables::{Carrier, Source};

/// Whether `after` can put a credential in a place where `before` did not, other than
/// `Authorization`. That place may be one that the API stores and shows to others, such as a title.
pub(crate) fn has_new_carrier(before: Option<&Model>, after: &Model) -> bool {
    !carriers(after).is_subset(&before.map(carriers).unwrap_or_default())
}

fn carriers(model: &Model) -> HashSet<String> {
    let (api, mut found) = (&model.api, HashSet::new());
    let operations = || api.tools.iter().map(|tool| &tool.operation);
    // The runtime may choose any scheme, by the headers that it is given.
    let schemes = api.security.schemes.iter().map(|scheme| &scheme.place);
    for place in schemes.chain([&api.credential]).chain(operations().flat_map(|it| &it.credential))
    {
        if matches!(place.carrier, Carrier::Header | Carrier::Query | Carrier::Cookie) {
            found.insert(format!("{:?} {}", place.carrier, place.name));
        }
    }
    for operation in operations() {
        let members = operation.body.iter().flat_map(|body| body.members.iter());
        let mut pending = Vec::from_iter(operation.parameters.iter().chain(members));
        while let Some(parameter) = pending.pop() {
            if parameter.source == Source::Credential {
                found.insert(format!("parameter {}", parameter.name));
            }
            pending.extend(parameter.members.iter());
        }
    }
    found
}
