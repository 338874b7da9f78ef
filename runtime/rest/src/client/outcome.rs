//! Turns the outcome of a request into the call's answer, with notes on redirects and cut streams.

use http::{HeaderMap, StatusCode, header};

use super::redirect::{Hop, RedirectChain};
use super::{Failure, Outgoing, Response};
use toolsmith_engine::{Answer, Code, Delivery, HttpAnswer, Note, Refusal, caution, media_type};
use toolsmith_tables::media;

/// The member of the note that tells of redirects.
const REDIRECT: &str = "redirect";

/// A refusal that quotes a location is an `Ok`, so that the engine scrubs it.
pub(super) fn of(
    chain: &RedirectChain<'_>,
    request: &Outgoing,
    fetched: Result<Response, Failure>,
    is_repeatable: bool,
) -> Result<Answer, Refusal> {
    let Response { status, headers, body, cut_by, is_unframed } = match fetched {
        Ok(response) => response,
        Err(failure) => return failed(chain, failure, is_repeatable),
    };
    let (is_after_write, note) =
        (chain.see_other().is_some() && !chain.semantics.is_read, Note::default());
    // Some APIs have their own name for it, such as `x-ms-range`.
    let asked_for_range = status == StatusCode::PARTIAL_CONTENT
        && request.headers.keys().any(|name| name.as_str().ends_with("range"));
    let delivery = Delivery { is_unframed: is_unframed && cut_by.is_none(), asked_for_range };
    let mut answer =
        HttpAnswer { status, headers, body, delivery, is_repeatable, is_after_write, note };
    if let Some(limit) = cut_by {
        let limit = if matches!(limit, Failure::TooLarge(_)) { "size" } else { "time" };
        let so = "This is what came until then.";
        answer.note.say("cut", format!("The stream was still going at the {limit} limit. {so}"));
    }
    Ok(if status.is_redirection() && status != StatusCode::NOT_MODIFIED {
        unfollowed(chain, answer)
    } else if let Some(last) = chain.followed.last() {
        followed(chain, last, answer)
    } else {
        answer.into()
    })
}

#[cold]
fn failed(
    chain: &RedirectChain<'_>,
    failure: Failure,
    is_repeatable: bool,
) -> Result<Answer, Refusal> {
    if let Some((hop, _)) = &chain.departure
        && matches!(failure, Failure::Unreachable(_) | Failure::TooLarge(_))
    {
        let mut answer = hop.to_answer(is_repeatable);
        answer.note.say(REDIRECT, format!("Not downloaded: {failure}."));
        return Ok(answer.into());
    }
    let Some(hop) = chain.see_other().or(chain.followed.last()) else {
        return Err(failure.refusal(is_repeatable));
    };
    // The first request did arrive.
    let failure =
        if matches!(failure, Failure::Unreachable(_)) { Failure::Broken } else { failure };
    Ok(hop.named_in(failure.refusal(is_repeatable)))
}

/// The last answer is a redirect.
#[cold]
fn unfollowed(chain: &RedirectChain<'_>, mut answer: HttpAnswer) -> Answer {
    let (status, is_read) = (answer.status, chain.semantics.is_read);
    let is_first_outcome = is_read || chain.see_other().is_none();
    let is_declared = chain.semantics.declares(status) && is_first_outcome;
    let is_outcome_elsewhere = status == StatusCode::SEE_OTHER && is_first_outcome;
    match chain.stopped_by {
        Some(why) if is_read || (is_outcome_elsewhere && !is_declared) => {
            answer.note.say(REDIRECT, format!("Not followed: {why}."));
            return answer.into();
        }
        _ if is_declared => return answer.into(),
        _ => {}
    }
    let outcome = match status.as_u16() {
        307 | 308 if !is_read && is_first_outcome => " It did not carry out the call.",
        _ => caution(is_read),
    };
    let message = format!("The API answered {status}, a redirect that was not followed.{outcome}");
    let refusal = Refusal::new(Code::UpstreamError, message);
    match answer.headers.remove(header::LOCATION) {
        Some(location) => Hop { status, location }.named_in(refusal),
        None => refusal.with("status", status.as_u16()).into(),
    }
}

/// The answer came from where `last` led.
#[cold]
fn followed(chain: &RedirectChain<'_>, last: &Hop, mut answer: HttpAnswer) -> Answer {
    let is_read = chain.semantics.is_read;
    let see_other = chain.see_other().filter(|_| !is_read);
    let departure = chain.departure.as_ref().map(|(hop, _)| hop);
    let accept = chain.accept.as_ref().and_then(|value| value.to_str().ok()).unwrap_or_default();
    let is_stray_page = answer.status.is_success() && is_stray_page(&answer.headers, accept);
    if is_stray_page {
        if let Some(hop) = chain.followed.first().filter(|hop| chain.semantics.declares(hop.status))
        {
            return hop.to_answer(answer.is_repeatable).into();
        }
        // With nothing declared, a page of the API's own may be what a read or a 303 has to show.
        let may_be_answer = (is_read || see_other.is_some())
            && departure.is_none()
            && media::allows(accept, "text/html");
        if !may_be_answer {
            let message = format!(
                "The API answered {} and led to a web page, perhaps one for signing in.{}",
                last.status,
                caution(is_read)
            );
            return last.named_in(Refusal::new(Code::UpstreamError, message));
        }
    }
    if let Some(hop) = departure {
        answer.note.say(REDIRECT, format!("{}, with no credential.", hop.followed()));
    } else if let Some(hop) = see_other {
        let is_failure = answer.status.is_client_error() || answer.status.is_server_error();
        let so = if is_failure { caution(false) } else { "" };
        answer
            .note
            .say(REDIRECT, format!("{}: this is the answer to a GET of it.{so}", hop.followed()));
    } else if is_stray_page {
        answer.note.say(REDIRECT, format!("{}.", last.followed()));
    }
    if is_stray_page {
        answer.note.say(REDIRECT, "It is a web page, perhaps one for signing in.");
    }
    answer.into()
}

/// Whether this is a page for a browser, where the request asked for neither a page nor any file.
fn is_stray_page(headers: &HeaderMap, accept: &str) -> bool {
    let is_page = |media_type: &str| {
        let pages = ["text/html", "application/xhtml+xml"];
        pages.iter().any(|page| media::essence(media_type).eq_ignore_ascii_case(page))
    };
    let is_any_file = |one: &str| media::essence(one) == "application/octet-stream";
    let disposition = headers.get(header::CONTENT_DISPOSITION).map(|value| value.as_bytes());
    is_page(media_type(headers))
        && !disposition.is_some_and(|value| value.to_ascii_lowercase().starts_with(b"attachment"))
        && !accept.split(',').any(|one| is_page(one) || is_any_file(one))
}

impl Hop {
    fn location(&self) -> String {
        String::from_utf8_lossy(self.location.as_bytes()).into_owned()
    }

    fn followed(&self) -> String {
        format!("Followed a {} to <{}>", self.status.as_u16(), self.location())
    }

    /// The redirect itself as the answer.
    fn to_answer(&self, is_repeatable: bool) -> HttpAnswer {
        let headers = HeaderMap::from_iter([(header::LOCATION, self.location.clone())]);
        let (body, note) = (Vec::new(), Note::default());
        HttpAnswer {
            status: self.status,
            headers,
            body,
            delivery: Delivery::default(),
            is_repeatable,
            is_after_write: false,
            note,
        }
    }

    fn named_in(&self, refusal: Refusal) -> Answer {
        refusal.with("status", self.status.as_u16()).with("location", self.location()).into()
    }
}
