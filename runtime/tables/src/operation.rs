//! The REST request that a tool's call becomes.

use super::{CredentialPlace, Json, List, Requirement, Text, Texts, XmlContent};

row! {
    struct Operation {
        /// In upper case, or as `additionalOperations` spells it.
        method: Text,
        /// The document's path key, as written.
        path: Text,
        /// The request target, where it differs from `path`: starts with `/`, has no fragment, is
        /// percent-encoded but for its `{name}` parts, and may end in a `?query`.
        route: Text,
        /// The base URL, where it differs from the API's.
        server: Text,
        /// Where the credential goes, if that differs from the API's default.
        credential: Option<CredentialPlace>,
        /// Meeting any one of these is enough. Empty if the API's own requirements apply.
        security: List<Requirement>,
        /// The `Accept` header.
        accept: Text,
        /// The statuses of the redirects that are its answer, such as `302`.
        redirects: Texts,
        parameters: List<Parameter>,
        body: Option<Body>,
    }
}

row! {
    struct Header {
        name: Text,
        value: Text,
    }
}

/// A route's path without the names of its parts: `{}` stands for a value, and `{*}` for one that
/// may hold slashes.
pub fn route_shape(route: &str, spans_segments: impl Fn(&str) -> bool) -> String {
    let mut rest = route.split(['?', '#']).next().unwrap_or_default();
    let mut shape = String::new();
    while let Some((literal, after)) = rest.split_once('{')
        && let Some((name, tail)) = after.split_once('}')
    {
        shape.extend([literal, if spans_segments(name) { "{*}" } else { "{}" }]);
        rest = tail;
    }
    shape + rest
}

row! {
    /// A parameter of the request, or a member of its body.
    struct Parameter {
        /// On the wire.
        name: Text,
        /// The argument or pin that fills it, where that differs from `name`.
        argument: Text,
        source: Source,
        /// Not read for a body's member.
        location: Location,
        /// If it is not required, null means omitted.
        required: bool,
        style: Style,
        /// Under `Style::Plain`: each item of a member's list is in the media type on its own.
        explode: bool,
        /// What joins the items of a list within the list: one character for each level.
        inner_delimiters: Text,
        /// Reserved characters and percent-escapes stay, where the place allows them.
        allow_reserved: bool,
        /// Read only in a path.
        slashes: Slashes,
        /// The scalar that is sent if the argument is left out.
        fallback: Json,
        /// The media type of a `content` parameter, or of a member's `encoding`.
        media_type: Text,
        /// The member may be a file or a list of files. One that is makes the body multipart.
        file: bool,
        /// More headers of the member's part.
        headers: List<Header>,
        /// The encodings within a `querystring`, or within a part that is itself multipart. In any
        /// other part, the members that lead to files.
        members: List<Parameter>,
        /// The layout of a part that is XML.
        xml: List<XmlContent>,
    }
}

impl Parameter {
    /// The name of the argument or pin that fills it.
    pub fn key(&self) -> &str {
        self.argument.get().unwrap_or(&self.name)
    }
}

choice! {
    enum Source {
        Argument,
        Pin,
        Credential,
    }
}

choice! {
    enum Slashes {
        Escaped,
        Kept,
        /// Kept, and the value may start with one, as the id of an Azure resource does.
        Rooted,
    }
}

choice! {
    enum Location {
        Query,
        Path,
        Header,
        Cookie,
        /// The whole query string, in the parameter's media type.
        QueryString,
    }
}

choice! {
    enum Style {
        /// What the place does when nothing is stated: `simple` in a path or a header, exploded
        /// `form` in a query or a cookie. In a form body a list of scalars repeats its name and
        /// nested values take brackets; in a multipart body an object is a JSON part.
        Plain,
        Simple,
        Label,
        Matrix,
        Form,
        SpaceDelimited,
        PipeDelimited,
        TabDelimited,
        DeepObject,
        /// As `Form`, with no percent-encoding.
        Cookie,
        /// A header for each member of an object: the parameter's name, then the member's.
        Prefixed,
    }
}

row! {
    struct Body {
        /// The `Content-Type`, with no boundary.
        media_type: Text,
        format: BodyFormat,
        /// With no argument given, an empty body of members is still sent.
        required: bool,
        /// The one argument that is the whole body. If empty, each member is an argument.
        argument: Text,
        /// Under `argument`, only those members of a form that need more than the plain encoding.
        /// The parts that have no names are called by their position, or `*` for all others.
        members: List<Parameter>,
        /// In a form, a nested value with no style is its JSON, and takes no brackets.
        nests_json: bool,
        /// The layout of `BodyFormat::Xml`.
        xml: List<XmlContent>,
    }
}

choice! {
    enum BodyFormat {
        Json,
        Form,
        Multipart,
        /// A string as it is; any other value as its JSON text.
        Text,
        /// A file's bytes.
        Binary,
        /// A list, as one JSON text a line (or a record, for `application/json-seq`).
        JsonLines,
        /// A string as it is; an object or a list by the body's layout.
        Xml,
    }
}
