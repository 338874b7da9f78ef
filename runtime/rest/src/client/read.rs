//! Reads an answer's body within a bound, and inflates it.

use std::io::{Cursor, Read};
use std::pin::pin;

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use http::{HeaderMap, HeaderName, header};
use http_body_util::BodyExt;
use hyper::body::Body;

use super::Failure;
use toolsmith_engine::blocking::{self, LARGE};
use toolsmith_engine::{buffer, load};

/// After reading this many bytes, the task yields to the thread's other calls.
pub(super) const YIELD_AFTER: usize = 64 << 10;

/// Reads a body to its end, unless it is over `most` bytes. After a failure, `bytes` holds what came
/// before it.
pub async fn read_bounded(
    body: impl Body<Data = Bytes>,
    bytes: &mut Vec<u8>,
    most: usize,
) -> Result<(), Failure> {
    let mut body = pin!(body);
    match usize::try_from(body.size_hint().lower()) {
        Ok(stated) if stated <= most => bytes.reserve_exact(buffer::capacity(stated)),
        _ => return Err(Failure::TooLarge(most)),
    }
    let mut yielded_at = 0;
    loop {
        let Some(frame) = body.frame().await else { return Ok(()) };
        if let Ok(data) = frame.map_err(|_| Failure::Broken)?.into_data() {
            if bytes.len() + data.len() > most {
                return Err(Failure::TooLarge(most));
            }
            bytes.extend_from_slice(&data);
            load::report(bytes.capacity());
        }
        // A quick server always has more to read, and the thread has other callers.
        if bytes.len() - yielded_at >= YIELD_AFTER && body.size_hint().exact() != Some(0) {
            yielded_at = bytes.len();
            tokio::task::yield_now().await;
        }
    }
}

/// Undoes the answer's content and transfer codings. After a failure, `body` holds only what was inflated.
pub(super) async fn decode(
    headers: &mut HeaderMap,
    body: &mut Vec<u8>,
    most: usize,
) -> Result<(), Failure> {
    if body.is_empty() {
        return Ok(());
    }
    let (Some(of_content), Some(of_transfer)) =
        (is_gzip(headers, header::CONTENT_ENCODING), is_gzip(headers, header::TRANSFER_ENCODING))
    else {
        body.clear();
        return Err(Failure::UnknownEncoding);
    };
    if of_content {
        headers.remove(header::CONTENT_ENCODING);
        headers.remove(header::CONTENT_LENGTH);
    }
    for _ in 0..u8::from(of_content) + u8::from(of_transfer) {
        let inflated = inflate(body, most).await;
        if inflated.is_err() && of_content && of_transfer {
            body.clear();
        }
        inflated?;
    }
    Ok(())
}

/// Whether this header lists gzip. `None` if it lists a coding that cannot be undone.
fn is_gzip(headers: &HeaderMap, name: HeaderName) -> Option<bool> {
    let values = headers.get_all(&name).iter();
    let mut codings = values.flat_map(|value| value.as_bytes().split(|&byte| byte == b','));
    let mut is_gzip = false;
    while let Some(coding) = codings.next() {
        let is = |name: &str| coding.trim_ascii().eq_ignore_ascii_case(name.as_bytes());
        if !is_gzip && (is("gzip") || is("x-gzip")) {
            is_gzip = true;
        } else if is("chunked") && name == header::TRANSFER_ENCODING {
            // hyper has undone it, if it is the last.
            return codings.next().is_none().then_some(is_gzip);
        } else if !is("identity") && !is("") {
            return None;
        }
    }
    Some(is_gzip)
}

async fn inflate(body: &mut Vec<u8>, most: usize) -> Result<(), Failure> {
    let is_small = body.len() < LARGE;
    let mut inflater = Inflater::new(std::mem::take(body), most);
    let mut inflated = if is_small { inflater.inflate_to(LARGE) } else { Ok(false) };
    if inflated == Ok(false) {
        let rest = blocking::run(move || (inflater.inflate_to(usize::MAX), inflater));
        (inflated, inflater) = Box::pin(rest).await;
    }
    *body = inflater.bytes;
    inflated.map(drop)
}

/// Counts bytes as they come out, so that a small answer cannot swell past the limit.
struct Inflater {
    decoder: Box<MultiGzDecoder<Cursor<Vec<u8>>>>,
    bytes: Vec<u8>,
    most: usize,
}

impl Inflater {
    // Inlined, its 50 KB of state would be in the stack frame of every call.
    #[inline(never)]
    fn new(packed: Vec<u8>, most: usize) -> Self {
        let bytes = Vec::with_capacity(packed.len().saturating_mul(4).min(most));
        Self { decoder: Box::new(MultiGzDecoder::new(Cursor::new(packed))), bytes, most }
    }

    /// Goes on until there are `length` bytes, and says whether the end came first.
    fn inflate_to(&mut self, length: usize) -> Result<bool, Failure> {
        let length = length.min(self.most.saturating_add(1));
        let mut rest = self.decoder.by_ref().take((length - self.bytes.len()) as u64);
        rest.read_to_end(&mut self.bytes).map_err(|_| Failure::Broken)?;
        if self.bytes.len() > self.most {
            self.bytes.truncate(self.most);
            return Err(Failure::TooLarge(self.most));
        }
        Ok(self.bytes.len() < length)
    }
}
