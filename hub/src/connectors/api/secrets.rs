//! Where a custom API's values stand. One that is named like a credential is a secret anywhere.

use std::collections::HashSet;

use serde_json::Value;
use toolsmith_runtime::{names_credential, template};

use super::settings::{CustomApi, Request, Source, Type};
use crate::placeholders;
use crate::secrets::{HoldsSecrets, Place, REDACTED, Visitor};
use crate::secrets::{visit_json, visit_query, visit_text, visit_url, visit_xml};

impl HoldsSecrets for Request {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        // The body comes first, since the visitor may replace the header that says how to read it.
        self.visit_body(visitor);
        self.auth.visit_at("request.auth", visitor);
        visit_url(&Place::plain("request.url"), &mut self.url, visitor);
        self.headers.visit("request.headers", visitor);
        self.params.visit("request.params", visitor);
    }
}

impl Request {
    fn visit_body(&mut self, visitor: &mut Visitor<'_>) {
        let place = Place::plain("request.body");
        let content_type = self.content_type().to_ascii_lowercase();
        let Value::String(text) = &mut self.body else {
            return visit_json(&place, &mut self.body, visitor);
        };
        match text.parse::<Value>() {
            Ok(json) => {
                let mut visited = json.clone();
                visit_json(&place, &mut visited, visitor);
                if visited != json {
                    *text = visited.to_string();
                }
            }
            Err(_) if content_type.contains("xml") => visit_xml(&place, text, visitor),
            Err(_) => {
                visit_query(&place, text, visitor);
                // In any other text, what looks like a name may be a value.
                if !content_type.contains("x-www-form-urlencoded") {
                    visit_text(&place.bound_to("whole"), text, visitor);
                }
            }
        }
    }

    /// Each placeholder's name, with the place that it stands in.
    pub(super) fn placeholders(&self) -> Vec<(String, Place)> {
        let mut found = Vec::new();
        for (place, value) in self.values() {
            let names = template::names(value.as_str().unwrap_or_default());
            found.extend(names.map(|name| (name.to_owned(), place.clone())));
        }
        found
    }
}

impl HoldsSecrets for CustomApi {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        let placeholders = self.request.placeholders().into_iter();
        let in_secret_places: HashSet<_> = placeholders
            .filter(|(_, place)| place.is_for_secrets())
            .map(|(name, _)| name)
            .collect();
        self.request.visit(visitor);
        for variable in self.variables.iter_mut().filter(|one| one.source == Source::Constant) {
            let (name, mut place) =
                (&variable.name, Place::plain(&format!("variables.{}.value", variable.name)));
            if variable.write_only || names_credential(name) || in_secret_places.contains(name) {
                place = place.secret();
            }
            visit_json(&place, &mut variable.value, visitor);
        }
    }

    fn fills(&self, name: &str) -> bool {
        self.variables.iter().any(|variable| variable.name == name) || placeholders::is_known(name)
    }
}

impl CustomApi {
    /// Those that no variable is named after: the caller's own, such as `person.email`.
    pub(super) fn undeclared_placeholders(&self) -> impl Iterator<Item = String> {
        let names = self.request.placeholders().into_iter().map(|(name, _)| name);
        names.filter(|name| self.variables.iter().all(|variable| variable.name != *name))
    }

    /// Puts back what was sent back redacted, as it was stored.
    pub(super) fn restore_from(&mut self, stored: Option<&Self>) -> crate::error::Result<()> {
        // A secret that is given no value keeps its constant's.
        for variable in
            self.variables.iter_mut().filter(|one| one.write_only && one.value.is_null())
        {
            variable.value = REDACTED.into();
        }
        // JSON text that had a secret in it was shown without its layout.
        if let Some(old) = stored.map(|old| &old.request)
            && old.content_type() == self.request.content_type()
            && old.redacted().body == self.request.body
        {
            self.request.body = old.body.clone();
        }
        // Only once `auth` is back does it show which constants it uses, and so are secrets too.
        self.request.put_back(stored.map(|old| &old.request));
        self.restore(stored)
    }

    /// For a dry run of settings that were shown redacted, and are not being saved.
    pub(crate) fn with_stand_in_secrets(mut self) -> Self {
        for variable in self.variables.iter_mut().filter(|one| one.value == REDACTED) {
            (variable.value, variable.kind, variable.write_only) = ("0".into(), Type::String, true);
        }
        self.visit(&mut |place, value| {
            if value == REDACTED && place.hides(value) {
                *value = "0".into();
            }
        });
        self
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stored_body_with_a_long_number_still_marks_its_secret() {
        let body = r#"{"n": 18446744073709551617, "password": "{{p}}"}"#;
        let request = json!({"method": "POST", "url": "http://127.0.0.1/", "body": body});
        let found = serde_json::from_value::<Request>(request).unwrap().placeholders();
        let found: Vec<_> = found.iter().map(|(name, at)| (&**name, at.is_for_secrets())).collect();
        assert_eq!(found, [("p", true)]);
    }
}
