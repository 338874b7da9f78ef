//! Refuses a path value that makes the path match another operation, as `all` does for `DELETE
//! /users/{id}` when the API has `DELETE /users/all`.

mod shape;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use shape::{Path, Shape};
use toolsmith_engine::{Context, OperationId, Refusal};
use toolsmith_tables::{
    self as tables, Api, Effect, List, Location, Operation, Slashes, Source, Texts, route_shape,
};

/// No HTTP client sends a longer target.
const LONGEST_PATH: usize = u16::MAX as usize;

/// Every route of one API. Those that an operation can collide with are found on its first call.
pub(crate) struct RouteTable {
    /// Tells this API from all others in the process.
    id: u64,
    rows: List<tables::Tool>,
    withheld: Texts,
    /// One for each of `rows`, and then one for each of `withheld`.
    all: OnceLock<Vec<Entry>>,
    /// For each of `rows`, the routes that it can collide with if no value has a slash, as
    /// positions in `all`.
    candidates: Vec<OnceLock<Box<[usize]>>>,
}

struct Entry {
    method: String,
    shape: Shape,
}

impl RouteTable {
    pub(crate) fn of(api: &Api) -> Arc<Self> {
        static APIS: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            id: APIS.fetch_add(1, Ordering::Relaxed),
            rows: api.tools.clone(),
            withheld: api.withheld.clone(),
            all: OnceLock::new(),
            candidates: api.tools.iter().map(|_| OnceLock::new()).collect(),
        })
    }

    pub(crate) fn id_of(&self, position: usize) -> OperationId {
        OperationId { api: self.id, position }
    }

    /// Refuses a request whose path matches another operation, unless the caller has that one too
    /// and its effect is at most `effect`.
    pub(crate) fn check(
        &self,
        position: usize,
        context: &Context,
        effect: Effect,
        base_url: &str,
        url: &str,
    ) -> Result<(), Refusal> {
        let operation = &self.rows[position].operation;
        let arguments = (operation.parameters.iter())
            .filter(|one| one.location == Location::Path && one.source == Source::Argument);
        if arguments.clone().next().is_none() {
            return Ok(());
        }
        let target = url.get(base_url.len()..).unwrap_or_default();
        let path = target.split_once(['?']).map_or(target, |(path, _)| path);
        let refuse = |problem: &str| {
            let names: Vec<_> = arguments.clone().map(|one| format!("`{}`", one.key())).collect();
            Refusal::invalid(format!("The value of {} {problem}", names.join(" or ")))
        };
        if path.len() > LONGEST_PATH {
            return Err(refuse("is too long for a path."));
        }
        for other in self.matching(position, path) {
            match context.tool_for(self.id_of(other)) {
                Some(held) if held.effect() <= effect => {}
                Some(held) => {
                    let (name, effect) = (held.name(), held.effect().as_str());
                    return Err(refuse(&format!(
                        "makes this the path of `{name}`, a {effect}. Nothing was sent. Call that tool \
                     if you mean it."
                    )));
                }
                None => {
                    return Err(refuse(
                        "is reserved: the API would not take it for a value. Nothing was sent.",
                    ));
                }
            }
        }
        Ok(())
    }

    fn all(&self) -> &[Entry] {
        let route =
            |method: &str, shape: &str| Entry { method: method.into(), shape: Shape::new(shape) };
        self.all.get_or_init(|| {
            let tools =
                self.rows.iter().map(|row| route(&row.operation.method, &shape_of(&row.operation)));
            let withheld = self.withheld.iter().filter_map(|line| line.split_once(' '));
            tools.chain(withheld.map(|(method, shape)| route(method, shape))).collect()
        })
    }

    /// The other routes of the same method.
    fn others(&self, position: usize) -> impl Iterator<Item = usize> {
        let all = self.all();
        (0..all.len())
            .filter(move |&other| other != position && all[other].method == all[position].method)
    }

    /// The other routes that match a path which was built for the operation at `position`.
    fn matching(&self, position: usize, path: &str) -> Vec<usize> {
        let all = self.all();
        let own = &all[position].shape;
        // A route that every value fits, such as a catch-all, is one that the API ranks lower.
        let can_collide = |&other: &usize| !all[other].shape.covers(own);
        let candidates = self.candidates[position].get_or_init(|| {
            let near = self.others(position).filter(|&other| own.may_meet(&all[other].shape));
            near.filter(can_collide).collect()
        });
        // Many servers decode `%2F` before they route, and then a value can spell any route.
        let may_leave_its_segment = own.spans_segments() || path.bytes().any(|byte| byte == b'%');
        if candidates.is_empty() && !may_leave_its_segment {
            return Vec::new();
        }
        let path = Path::new(path);
        let fits = |&other: &usize| all[other].shape.fits(&path);
        if path.keeps_the_segments_of(own) {
            candidates.iter().copied().filter(fits).collect()
        } else {
            self.others(position).filter(fits).filter(can_collide).collect()
        }
    }
}

fn shape_of(operation: &Operation) -> String {
    route_shape(operation.route.get().unwrap_or(&operation.path), |name| {
        (operation.parameters.iter()).any(|one| {
            one.location == Location::Path && *one.name == *name && one.slashes != Slashes::Escaped
        })
    })
}
