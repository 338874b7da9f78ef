//! Paths and routes as the most lenient router reads them.

use percent_encoding::percent_decode_str;

/// Each proxy on the way may decode a path once more.
const MAX_DECODINGS: usize = 4;
/// Some frameworks take `/users/all.json` for `/users/all`.
const FORMATS: [&str; 4] = [".json", ".xml", ".csv", ".html"];
/// Stands for a value that no route spells out.
const ANY_VALUE: &str = "\0";

fn decoded(text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..MAX_DECODINGS {
        if text.contains('%') {
            text = percent_decode_str(&text).decode_utf8_lossy().into_owned();
        }
    }
    // Going through upper case folds `ſ` to `s`, as case-insensitive routers do.
    text.to_uppercase().to_lowercase()
}

/// A request's path.
pub(super) struct Path {
    segments: Vec<String>,
    /// A segment was dropped or split on the way.
    is_rearranged: bool,
}

impl Path {
    pub(super) fn new(path: &str) -> Self {
        let plain = decoded(path);
        let mut is_rearranged = plain.matches(['/', '\\']).count() != path.matches('/').count();
        let mut segments = Vec::new();
        for segment in plain.split(['/', '\\']) {
            match without_parameters(segment) {
                "" | "." => {}
                ".." => {
                    is_rearranged = true;
                    segments.pop();
                }
                segment => segments.push(segment.to_owned()),
            }
        }
        Self { segments, is_rearranged }
    }

    pub(super) fn keeps_the_segments_of(&self, shape: &Shape) -> bool {
        !self.is_rearranged
            && !shape.spans_segments()
            && self.segments.len() == shape.segments.len()
    }
}

/// Servlet containers drop `;name=value` from a segment.
fn without_parameters(segment: &str) -> &str {
    segment.split(';').next().unwrap_or_default().trim()
}

/// A route, from what [`route_shape`](toolsmith_tables::route_shape) writes.
pub(super) struct Shape {
    /// Each segment's literal pieces. A value stands between each two.
    segments: Vec<Box<[String]>>,
    /// The first segment whose value may hold slashes.
    spanning: Option<usize>,
}

impl Shape {
    pub(super) fn new(shape: &str) -> Self {
        let segments = shape.split('/').map(without_parameters).filter(|one| !one.is_empty());
        let pieces =
            |segment: &str| segment.replace("{*}", "{}").split("{}").map(decoded).collect();
        Self {
            spanning: segments.clone().position(|segment| segment.contains("{*}")),
            segments: segments.map(pieces).collect(),
        }
    }

    pub(super) fn spans_segments(&self) -> bool {
        self.spanning.is_some()
    }

    pub(super) fn fits(&self, path: &Path) -> bool {
        self.fits_segments(&path.segments, true)
    }

    /// Whether this route matches every path of `other`.
    pub(super) fn covers(&self, other: &Self) -> bool {
        let segments: Vec<_> = other.segments.iter().map(|pieces| pieces.join(ANY_VALUE)).collect();
        self.fits_segments(&segments, false)
    }

    /// False only if no path with as many segments as this route fits both.
    pub(super) fn may_meet(&self, other: &Self) -> bool {
        let (own, others) = (self.segments.len(), other.segments.len());
        let mut pairs =
            self.segments.iter().zip(&other.segments).take(other.spanning.unwrap_or(own));
        (own == others || other.spans_segments() && own > others)
            && pairs.all(|pair| match (&**pair.0, &**pair.1) {
                ([literal], pieces) => fits(pieces, literal),
                (pieces, [literal]) => fits(pieces, literal),
                _ => true,
            })
    }

    fn fits_segments(&self, path: &[String], may_have_format: bool) -> bool {
        let Some(surplus) = path.len().checked_sub(self.segments.len()) else { return false };
        if surplus > 0 && !self.spans_segments() {
            return false;
        }
        let spanning = self.spanning.unwrap_or(path.len());
        self.segments.iter().enumerate().all(|(position, pieces)| {
            if position == spanning {
                return fits(pieces, &path[position..=position + surplus].join("/"));
            }
            let segment = &path[if position > spanning { position + surplus } else { position }];
            let is_last = position + 1 == self.segments.len();
            let mut bare = FORMATS.iter().filter_map(|format| segment.strip_suffix(format));
            fits(pieces, segment)
                || may_have_format && is_last && bare.any(|bare| fits(pieces, bare))
        })
    }
}

/// Whether the text is these pieces, with at least one character between each two.
fn fits(pieces: &[String], text: &str) -> bool {
    let [first, middle @ .., last] = pieces else {
        return pieces.first().is_some_and(|only| only == text);
    };
    let after_value = |rest: &str| rest.chars().next().map(char::len_utf8);
    let inner = text.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
    let Some(mut rest) = inner else { return false };
    for piece in middle {
        match after_value(rest).and_then(|start| rest[start..].split_once(piece.as_str())) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    !rest.is_empty()
}
