//! One request, from its first sending to its last answer's whole body, under one timer.

use http::{Version, header};
use hyper::body::Body;
use tokio::time::timeout_at;

use super::outgoing::Outgoing;
use super::read::{self, read_bounded};
use super::redirect::RedirectChain;
use super::{Bounds, Client, Failure, Response, Transport, in_process};
use toolsmith_engine::media_type;
use toolsmith_tables::media;

impl Client {
    /// Sends the request, follows its redirects and reads the last answer, all before the deadline.
    pub(super) async fn run(
        &self,
        request: &mut Outgoing,
        chain: &mut RedirectChain<'_>,
        bounds: Bounds,
    ) -> Result<Response, Failure> {
        // Filled in place, so that what came of a stream outlives the timer.
        let mut response = Response::default();
        let receiving = self.receive(request, chain, &mut response, bounds.max_bytes);
        let received = match timeout_at(bounds.deadline, receiving).await {
            Ok(received) => received,
            Err(_) if request.is_sent => Err(Failure::Timeout(bounds.timeout)),
            Err(_) => Err(Failure::CONNECT_TIMEOUT),
        };
        if request.is_cut_short() {
            return Err(Failure::UploadCut);
        }
        let is_stream = |response: &Response| {
            response.status.is_success() && media::is_stream(media_type(&response.headers))
        };
        match received {
            Ok(()) => {}
            Err(limit @ (Failure::Timeout(_) | Failure::TooLarge(_))) if is_stream(&response) => {
                response.cut_by = Some(limit);
            }
            Err(failure) => return Err(failure),
        }
        match read::decode(&mut response.headers, &mut response.body, bounds.max_bytes).await {
            Ok(()) => {}
            Err(limit @ Failure::TooLarge(_)) if is_stream(&response) => {
                response.cut_by = Some(limit);
            }
            Err(Failure::Broken) if response.cut_by.is_some() => {}
            Err(failure) => return Err(failure),
        }
        if response.cut_by.is_some() {
            // Half a line would pass for a whole one, and half a secret would not be redacted.
            let whole_lines = memchr::memrchr2(b'\n', b'\r', &response.body).map_or(0, |at| at + 1);
            response.body.truncate(whole_lines);
        }
        match response.cut_by {
            Some(limit) if response.body.is_empty() => Err(limit),
            _ => Ok(response),
        }
    }

    async fn receive(
        &self,
        request: &mut Outgoing,
        chain: &mut RedirectChain<'_>,
        response: &mut Response,
        max_bytes: usize,
    ) -> Result<(), Failure> {
        loop {
            let api_host = chain.departure.as_ref().map(|(_, host)| host.as_str());
            // After a 303 the request is a GET of the outcome, whatever it was before.
            let may_resend = chain.semantics.may_resend || chain.see_other().is_some();
            let answered = match &self.0 {
                Transport::App(app) => in_process::exchange(app, request, chain.context).await,
                Transport::Socket(pool) => pool.exchange(request, api_host, may_resend).await,
            };
            let (mut head, body) = answered?.into_parts();
            request.upload = head.extensions.remove();
            if !head.status.is_redirection()
                || !chain.follow(request, head.status, &head.headers)?
            {
                // Chunks and gzip each mark their own end.
                let marks = [header::TRANSFER_ENCODING, header::CONTENT_ENCODING];
                response.is_unframed = body.size_hint().exact().is_none()
                    && head.version < Version::HTTP_2
                    && !self.is_in_process()
                    && !marks.iter().any(|name| head.headers.contains_key(name));
                (response.status, response.headers) = (head.status, head.headers);
                return read_bounded(body, &mut response.body, max_bytes).await;
            }
            if request.upload.is_some() {
                read_bounded(body, &mut Vec::new(), max_bytes).await?;
            } else {
                drop(body);
            }
            if request.is_cut_short() {
                return Err(Failure::UploadCut);
            }
            // Lets the reactor see whether the server closed the connection after its answer.
            tokio::task::yield_now().await;
        }
    }
}
