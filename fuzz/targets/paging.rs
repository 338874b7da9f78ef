//! No answer and no continuation can move a request off its route or change its credential, and
//! each `next` is a call that the tool takes.
//!
//! An input is a line `TOOL ARGUMENTS`, a line with the answer's `Link` header, and its body.

#![no_main]

use std::sync::{Arc, LazyLock, Mutex};

use axum::Router;
use axum::http::{HeaderMap, HeaderValue, Uri, header};
use tokio::runtime::{Builder, Runtime};
use toolsmith_runtime::{Api, Arguments, Caller, Code, Server, Settings};

const KEY: &str = "the-key-0123456789";
/// An answer's own request, and three to find the next page.
const MOST_REQUESTS: usize = 4;

static API: LazyLock<Api> = LazyLock::new(|| {
    toolsmith::read_text("paging.yaml", include_str!("paging.yaml"), "fuzz").unwrap().api
});

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let [call, link, body] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else { return };
    let Some((tool @ ("rows" | "ids"), arguments)) = call.split_once(' ') else { return };
    let (Ok(mut arguments), Ok(link)) = (Arguments::parse(arguments), link.parse()) else { return };
    let requests = Arc::default();
    let server = server(link, body.to_owned(), Arc::clone(&requests));
    let context = server.context(&Caller::unrestricted().credential(KEY));

    for is_ours in [false, true, true] {
        let output = RUNTIME.block_on(context.call(tool, arguments));
        let sent = std::mem::take(&mut *requests.lock().unwrap());
        assert!(sent.len() <= MOST_REQUESTS, "{sent:?}");
        for uri in sent {
            assert_eq!(uri.path(), format!("/{tool}"));
            let pairs = url::form_urlencoded::parse(uri.query().unwrap().as_bytes());
            let keys = pairs.filter(|(name, _)| name.eq_ignore_ascii_case("ticket"));
            assert_eq!(keys.map(|(_, key)| key).collect::<Vec<_>>(), [KEY]);
        }
        let is_refused = output.refusal().is_some_and(|it| it.code == Code::InvalidInput);
        assert!(!(is_ours && is_refused), "{output:?}");
        let Some(next) = output.note.next() else { return };
        arguments = next.clone();
    }
});

fn server(link: HeaderValue, body: String, requests: Arc<Mutex<Vec<Uri>>>) -> Server {
    let json = HeaderValue::from_static("application/json");
    let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, json), (header::LINK, link)]);
    let app = Router::new().fallback(async move |uri: Uri| {
        requests.lock().unwrap().push(uri);
        (headers, body)
    });
    let mut settings = Settings::default();
    settings.result_bytes = Some(200);
    Server::builder(&API).settings(settings).embed(app).build().unwrap()
}
