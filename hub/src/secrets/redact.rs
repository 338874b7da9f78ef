//! Shows settings without their secrets, takes such settings back, and names what to take out of
//! answers.

use std::collections::{HashMap, VecDeque};

use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde_json::Value;
use toolsmith_runtime::template;

use super::guess::{is_setting, looks_random, random_words};
use super::visit::{Place, Secrecy, Visitor};
use super::{REDACTED, Scrubber};
use crate::error::{Error, Result};
use crate::text::{cut, pieces};

pub(crate) trait HoldsSecrets: Clone + Serialize {
    /// Gives the visitor every value that goes into a request, secret or not.
    fn visit(&mut self, visitor: &mut Visitor<'_>);

    /// Whether `{{name}}` is a placeholder in these settings, and not just text.
    fn fills(&self, _name: &str) -> bool {
        false
    }

    /// As an admin reads it.
    fn redacted(&self) -> Self {
        let mut copy = self.clone();
        copy.visit(&mut |place, value| {
            if place.hides(value) && !is_blank(value) {
                *value = REDACTED.into();
            }
        });
        copy
    }

    /// As a viewer reads it. No name tells for sure what is a secret, so it has no literal value.
    fn masked(&self) -> Self {
        let mut copy = self.clone();
        copy.visit(&mut |place, value| {
            let text = template::text_of(value);
            let masked = match place.secrecy {
                _ if text.is_empty() => return,
                _ if place.hides(value) => REDACTED.to_owned(),
                Secrecy::Segment => {
                    mask(self, &text, |part| part.contains(';') || looks_random(part))
                }
                _ => mask(self, &text, |_| true),
            };
            *value = masked.into();
        });
        copy
    }

    /// Each value with its place.
    fn values(&self) -> Vec<(Place, Value)> {
        let mut found = Vec::new();
        self.clone().visit(&mut |place, value| found.push((place.clone(), value.clone())));
        found
    }

    /// The texts that no answer may hold. To take out an ordinary value would falsify answers.
    fn needles(&self) -> Vec<String> {
        let mut needles = Vec::new();
        for (place, value) in self.values().iter().filter(|(place, _)| place.is_for_secrets()) {
            let text = template::text_of(value);
            match place.secrecy {
                Secrecy::SecretHeader if is_setting(&place.name, &text) => {}
                _ if place.secrecy == Secrecy::WithinNamed || !place.hides(value) => {
                    needles.extend(random_words(&text).flat_map(spellings));
                }
                _ => needles.extend(spellings(&text)),
            }
        }
        needles
    }

    fn scrubber(&self) -> Scrubber {
        self.needles().into_iter().collect()
    }

    /// The parts of all its values that look random, whatever they are called.
    fn random_words(&self) -> Vec<String> {
        let mut words = Vec::new();
        for (_, value) in self.values() {
            words.extend(random_words(&template::text_of(&value)).flat_map(spellings));
        }
        words
    }

    /// Finds all that a viewer may not read, in a text such as an error.
    fn literals(&self) -> Scrubber {
        let mut texts = self.random_words();
        for (_, value) in self.values().iter().filter(|(one, _)| one.secrecy != Secrecy::Segment) {
            texts.extend(spellings(&template::text_of(value)));
        }
        texts.into_iter().collect()
    }

    /// Puts back each secret that came as `[REDACTED]` in its own place, and leaves any other marker.
    fn put_back(&mut self, stored: Option<&Self>) {
        let mut known = HashMap::<_, VecDeque<_>>::new();
        for (place, value) in stored.map(Self::values).unwrap_or_default() {
            known.entry(place.key).or_default().push_back(value);
        }
        // Once a repeated name has gained or lost a value, nothing tells which marker is which.
        let mut counts = HashMap::<_, usize>::new();
        self.visit(&mut |place, _| *counts.entry(place.key.clone()).or_default() += 1);
        known.retain(|key, values| counts.get(key) == Some(&values.len()));
        self.visit(&mut |place, value| {
            let kept = known.get_mut(&place.key).and_then(VecDeque::pop_front);
            if let Some(kept) = kept.filter(|_| value == REDACTED && place.hides(value)) {
                *value = kept;
            }
        });
    }

    /// Puts the secrets back, and refuses a marker that is left anywhere, and an empty secret. The
    /// caller passes `stored` only if the secrets would go to the same origin as before.
    fn restore(&mut self, stored: Option<&Self>) -> Result<()> {
        self.put_back(stored);
        for (place, value) in self.values() {
            if has_marker(&template::text_of(&value)) {
                return Err(Error::invalid_field(
                    place.field,
                    format!(
                        "type the value itself. {REDACTED} keeps a stored secret only if it stands \
                         alone under the same name, stays a secret, and goes to the same host"
                    ),
                ));
            }
            if place.hides(&value) && is_blank(&value) {
                return Err(Error::invalid_field(place.field, "must not be empty"));
            }
        }
        match marked_field(&serde_json::to_value(&*self)?) {
            Some(field) => {
                let problem = format!("cannot hold {REDACTED}, which stands for a hidden value");
                Err(Error::invalid_field(cut(field.trim_matches('.'), 200), problem))
            }
            None => Ok(()),
        }
    }
}

/// Replaces each literal part of a template that `is_hidden`.
fn mask(settings: &impl HoldsSecrets, template: &str, is_hidden: impl Fn(&str) -> bool) -> String {
    let (mut masked, mut literal) = (String::new(), String::new());
    for (text, name) in pieces(template) {
        literal.push_str(&text);
        let placeholder = name.as_ref().map(|name| format!("{{{{{name}}}}}")).unwrap_or_default();
        if name.is_some_and(|name| !settings.fills(&name)) {
            literal.push_str(&placeholder);
            continue;
        }
        masked.push_str(if !literal.is_empty() && is_hidden(&literal) {
            REDACTED
        } else {
            &literal
        });
        masked.push_str(&placeholder);
        literal.clear();
    }
    masked
}

/// A value from a URL was written percent-encoded.
fn spellings(text: &str) -> [String; 2] {
    [percent_decode_str(text).decode_utf8_lossy().into_owned(), text.to_owned()]
}

fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim().is_empty())
}

fn has_marker(text: &str) -> bool {
    percent_decode_str(text).decode_utf8_lossy().contains(REDACTED)
}

/// The first field with the marker in its text or in a name. The JSON parser bounds the depth.
fn marked_field(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => has_marker(text).then(String::new),
        Value::Array(items) => items.iter().find_map(marked_field),
        Value::Object(members) => {
            members.iter().find_map(|(name, member)| match has_marker(name) {
                true => Some(String::new()),
                false => marked_field(member).map(|inner| format!("{name}.{inner}")),
            })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrets::{visit_url, visit_xml};

    #[derive(Clone, Serialize)]
    struct Text(String);

    impl HoldsSecrets for Text {
        fn visit(&mut self, visitor: &mut Visitor<'_>) {
            let visit = if self.0.starts_with('<') { visit_xml } else { visit_url };
            visit(&Place::plain("text"), &mut self.0, visitor);
        }

        fn fills(&self, name: &str) -> bool {
            name == "t"
        }
    }

    /// What an admin and a viewer read, with `#` for the marker. The admin's must come back whole.
    fn shown(text: &str) -> [String; 2] {
        let stored = Text(text.into());
        let mut back = stored.redacted();
        back.restore(Some(&stored)).unwrap();
        assert_eq!(back.0, text);
        [stored.redacted(), stored.masked()].map(|shown| shown.0.replace(REDACTED, "#"))
    }

    #[test]
    fn a_url_keeps_its_names_its_placeholders_and_its_words() {
        assert_eq!(
            shown(
                "http://h/a/a8f3k2m9/{{t}}.csv?key=one&q=a{{t}}{{u}}&api%5Fkey=t%2Fo&key=two&flag"
            ),
            [
                "http://h/a/a8f3k2m9/{{t}}.csv?key=#&q=a{{t}}{{u}}&api%5Fkey=#&key=#&flag",
                "http://h/a/#/{{t}}.csv?key=#&q=#{{t}}#&api%5Fkey=#&key=#&#",
            ]
        );
    }

    #[test]
    fn xml_keeps_its_names_and_its_placeholders() {
        assert_eq!(
            shown(
                "<a token='x>' b = \"y\">\n <n:pwd><![CDATA[<z>]]></n:pwd><c/> é {{t}} <!--w--><d e></a>"
            ),
            [
                "<a token='#' b = \"y\">\n <n:pwd><![CDATA[#]]></n:pwd><c/> é {{t}} <!--w--><d e></a>",
                "<a token='#' b = \"#\">\n <n:pwd><![CDATA[#]]></n:pwd><c/> #{{t}} <!--#-->#</a>",
            ]
        );
    }

    #[test]
    fn a_marker_is_refused_unless_just_one_secret_can_be_meant() {
        let stored = Text("http://h/?key=one&key=two&token=three".into());
        for query in ["key=#", "token=a#", "q=#", "sig=#", "#=1", "token=%5BREDACTED%5D"] {
            let mut back = Text(format!("http://h/?{}", query.replace('#', REDACTED)));
            assert!(back.restore(Some(&stored)).is_err(), "{query}");
        }
    }
}
