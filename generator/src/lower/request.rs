//! A tool's inputs: who fills each, and where it goes.

use openapiv3::ReferenceOr;
use serde_json::Map;
use toolsmith_runtime::Effect;
use toolsmith_runtime::tables::{
    Body, BodyFormat, Carrier, CredentialPlace, Parameter, Requirement, Source, Tool,
};
use toolsmith_runtime::tables::{FIELDS, fields_schema};

use super::credential::Bearing;
use super::schema::Cut;
use super::select::Candidate;
use super::wire::{self, Input, Place};
use super::{Lowering, arguments, body, response, shown};
use crate::diagnostic::Diagnostic;

impl Lowering<'_> {
    /// Sets a tool's parameters, body, credential and input schema. True if the schema has the
    /// server's own `fields`.
    pub(super) fn request(
        &mut self,
        candidate: &Candidate<'_, '_>,
        operation: &openapiv3::Operation,
        tool: &mut Tool,
    ) -> Result<bool, Diagnostic> {
        let site = &candidate.operation.site;
        let parameters = operation.parameters.iter().filter_map(ReferenceOr::as_item);
        let mut inputs: Vec<_> =
            parameters.map(|one| wire::parameter(one, &mut self.schemas)).collect();
        let mut body = self.body(candidate, operation, &mut inputs)?;

        tool.operation.security = self.credentials.own_requirements(operation);
        let place = self.assign_sources(&tool.operation.security, &mut inputs);
        tool.operation.credential = Some(place).filter(|place| *place != self.credentials.usual);

        // An answer in another media type would not meet an `outputSchema`.
        let is_settled = self.is_fixed_header("accept")
            || self.config.output_schemas && response::schema(operation).is_some();
        if candidate.effect == Effect::Read && !is_settled {
            inputs.extend(response::choice(operation, &mut self.schemas));
        }

        let mut asked: Vec<_> =
            inputs.iter_mut().filter(|one| one.row.source == Source::Argument).collect();
        let names = arguments::name(&mut asked, self.config.schemas);
        let takes_fields = (candidate.effect == Effect::Read || response::may_be_json(operation))
            && !names.iter().any(|name| name == FIELDS);
        let own = takes_fields.then(|| (FIELDS.into(), fields_schema()));
        let body_is_required = body.as_ref().is_some_and(|body| body.required);
        let (schema, is_cut) = arguments::schema(
            &names,
            &mut asked,
            body_is_required,
            Map::from_iter(own),
            &mut self.schemas,
        );
        if is_cut {
            self.schemas.cuts.extend(names.iter().zip(&asked).map(|(name, input)| Cut {
                tool: candidate.name.clone(),
                argument: Some(name.clone()),
                edge: input.edge.clone(),
            }));
            self.warn(site.problem(
                "an input schema is too large, so its deepest parts state only their type",
            ));
        }
        let shown = shown::schema(&schema, self.config.schemas);
        tool.definition.input_schema = (&shown).into();
        if shown != schema {
            tool.definition.full_schema = (&schema).into();
        }

        for (name, input) in names.iter().zip(asked) {
            match &mut body {
                Some(body) if input.place == Place::WholeBody => {
                    body.argument = name.as_str().into()
                }
                _ if *name != *input.row.name => input.row.argument = name.as_str().into(),
                _ => {}
            }
        }
        let (members, parameters): (Vec<_>, Vec<_>) = (inputs.into_iter())
            .filter(|input| input.place != Place::WholeBody)
            .partition(|input| input.place == Place::Member);
        tool.operation.parameters = parameters.into_iter().map(|input| input.row).collect();
        let optional = (tool.operation.parameters.iter())
            .filter(|parameter| !parameter.required && parameter.source == Source::Argument);
        tool.definition.null_omits =
            optional.map(Parameter::key).chain(takes_fields.then_some(FIELDS)).collect();
        if let Some(body) = &mut body {
            let rows = members.into_iter().map(|input| input.row);
            body.members = body.members.iter().cloned().chain(rows).collect();
        }
        tool.operation.body = body
            .filter(|body| body.required || !body.argument.is_empty() || !body.members.is_empty());
        Ok(takes_fields)
    }

    fn body(
        &mut self,
        candidate: &Candidate<'_, '_>,
        operation: &openapiv3::Operation,
        inputs: &mut Vec<Input>,
    ) -> Result<Option<Body>, Diagnostic> {
        let wanted = candidate.settings.media_type.as_deref();
        let declared = operation.request_body.as_ref().and_then(ReferenceOr::as_item);
        let may_have_body = ["POST", "PUT", "PATCH"].contains(&&*candidate.operation.method);
        let chosen =
            declared.and_then(|all| Some((all, body::choose(all, wanted, &mut self.schemas)?)));
        match (chosen, wanted) {
            (Some((declared, media)), _) => {
                let config = self.config;
                let is_filled = |name: &str| {
                    config.pins.contains_key(name)
                        || config.credential.parameters.iter().any(|one| one == name)
                };
                let (mut row, more) = body::lower(declared, media, is_filled, &mut self.schemas);
                if wanted.is_some() && row.format == BodyFormat::Binary {
                    row.media_type = media.0.into();
                }
                inputs.extend(more);
                Ok(Some(row))
            }
            // A handler that reads the raw request leaves no body in a generated document.
            (None, Some(wanted)) if declared.is_none() && may_have_body && wanted.contains('/') => {
                let (row, more) = body::undeclared(wanted, &mut self.schemas);
                inputs.extend(more);
                Ok(Some(row))
            }
            (None, Some(wanted)) => {
                let offered =
                    declared.into_iter().flat_map(|all| all.content.keys().map(String::as_str));
                let message = format!("the operation takes no body of the `media_type` `{wanted}`");
                Err(candidate.operation.site.problem(message).suggest(wanted, offered))
            }
            (None, None) => Ok(None),
        }
    }

    /// Marks the inputs that a pin or the credential fills, and drops those that are sent another
    /// way. Gives the credential's place.
    fn assign_sources(&mut self, own: &[Requirement], inputs: &mut Vec<Input>) -> CredentialPlace {
        let mut place = self.credentials.of(own);
        let mut is_carried = false;
        inputs.retain_mut(|input| {
            let name = input.row.name.clone();
            if input.place == Place::Header
                && (wire::is_managed_header(&name) || self.is_fixed_header(&name))
            {
                return false;
            }
            if input.place != Place::WholeBody && !self.input_names.contains(&*name) {
                self.input_names.insert(name.to_string());
            }
            match self.credentials.bearing(input, own, &place) {
                _ if input.place == Place::WholeBody => {}
                Bearing::Carries if !is_carried => {
                    is_carried = true;
                    input.row.source = Source::Credential;
                }
                Bearing::None if self.config.pins.contains_key(&*name) => {
                    input.row.source = Source::Pin
                }
                Bearing::None => {}
                Bearing::Carries | Bearing::Needless => return false,
            }
            true
        });
        if is_carried {
            place = CredentialPlace {
                carrier: Carrier::Parameters,
                prefix: place.prefix,
                ..CredentialPlace::EMPTY
            };
        }
        place
    }

    fn is_fixed_header(&self, name: &str) -> bool {
        self.config.headers.keys().any(|fixed| fixed.eq_ignore_ascii_case(name))
    }
}
