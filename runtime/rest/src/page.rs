//! What both the server's edge and the authorization server must know of a page.

/// Whether a response is a page or a redirect on a person's way to signing in. Those forbid
/// framing, and no other origin may read one.
pub fn is_page<B>(response: &http::Response<B>) -> bool {
    response.headers().contains_key(http::header::X_FRAME_OPTIONS)
}
