//! Counts every request, the engine's probes too, and keeps them polite.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use http::header::RETRY_AFTER;
use toolsmith_runtime::tables::Paging;
use toolsmith_runtime::{
    Answer, Answering, Arguments, Backend, Code, Context, Output, Refusal, Tool,
};

/// An API that asks for a longer wait ends the run.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// How often one request is sent to an API that is busy.
const MOST_ATTEMPTS: u32 = 4;

const SPENT: &str = "--max-requests is spent";

/// The requests of the whole run.
pub(super) struct Meter(Mutex<Counts>);

struct Counts {
    left: usize,
    sent: usize,
    answered: usize,
    not_before: Instant,
    /// Why no more requests are sent.
    halt: Option<&'static str>,
}

impl Meter {
    pub(super) fn new(most: usize) -> Arc<Self> {
        let counts =
            Counts { left: most, sent: 0, answered: 0, not_before: Instant::now(), halt: None };
        Arc::new(Self(Mutex::new(counts)))
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn left(&self) -> usize {
        self.counts().left
    }

    pub(super) fn sent(&self) -> usize {
        self.counts().sent
    }

    /// How many requests got an answer of any status.
    pub(super) fn answered(&self) -> usize {
        self.counts().answered
    }

    pub(super) fn halt(&self, why: &'static str) {
        self.counts().halt.get_or_insert(why);
    }

    /// Why nothing more can be sent, if that is so.
    pub(super) fn why_halted(&self) -> Option<&'static str> {
        let counts = self.counts();
        counts.halt.or((counts.left == 0).then_some(SPENT))
    }

    /// Waits until the API may be asked, and counts the request.
    async fn admit(&self) -> Result<(), &'static str> {
        loop {
            if let Some(why) = self.why_halted() {
                return Err(why);
            }
            let not_before = self.counts().not_before;
            if not_before <= Instant::now() {
                break;
            }
            tokio::time::sleep_until(not_before.into()).await;
        }
        let mut counts = self.counts();
        (counts.left, counts.sent) = (counts.left.saturating_sub(1), counts.sent + 1);
        Ok(())
    }
}

/// Calls one tool through the engine, within an allowance of requests.
#[derive(Clone)]
pub(super) struct Caller {
    context: Context,
    tool: Tool,
    backend: Arc<Metered>,
}

impl Caller {
    pub(super) fn new(
        context: &Context,
        tool: &Tool,
        meter: &Arc<Meter>,
        allowance: usize,
    ) -> Self {
        let backend = Arc::new(Metered {
            inner: tool.backend(),
            meter: Arc::clone(meter),
            allowance: allowance.into(),
            was_held_back: false.into(),
        });
        Self { context: context.clone(), tool: tool.clone().answered_by(backend.clone()), backend }
    }

    /// The same caller and the same allowance, with another rule for the tool's pages.
    pub(super) fn paged_by(&self, rule: Paging) -> Self {
        Self { tool: self.tool.clone().paged_by(rule), ..self.clone() }
    }

    pub(super) fn tool(&self) -> &Tool {
        &self.tool
    }

    /// The most bytes of a result that a model gets. Zero if there is no limit.
    pub(super) fn budget(&self) -> usize {
        self.context.limits().result_bytes
    }

    /// The requests that it may still send.
    pub(super) fn allowance(&self) -> usize {
        self.backend.allowance.load(Relaxed).min(self.backend.meter.left())
    }

    /// Whether a limit, ours or the API's, has kept back one of its requests. That may have been a
    /// probe, so what the engine says of a list since then proves nothing.
    pub(super) fn was_held_back(&self) -> bool {
        self.backend.was_held_back.load(Relaxed)
    }

    /// The whole answer, as a script gets it.
    pub(super) async fn call(&self, arguments: Arguments) -> Output {
        self.context.clone().whole().call_tool(&self.tool, arguments).await
    }

    /// The answer as a model gets it.
    pub(super) async fn call_as_a_model(&self, arguments: Arguments) -> Output {
        self.context.clone().call_tool(&self.tool, arguments).await
    }
}

/// Stands between the engine and a tool's own backend.
struct Metered {
    inner: Arc<dyn Backend>,
    meter: Arc<Meter>,
    allowance: AtomicUsize,
    was_held_back: AtomicBool,
}

impl Metered {
    fn hold_back(&self, why: &str) -> Refusal {
        self.was_held_back.store(true, Relaxed);
        Refusal::new(Code::RateLimited, why)
    }
}

impl Backend for Metered {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async move {
            for attempt in 0..MOST_ATTEMPTS {
                let spent =
                    self.allowance.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
                spent.map_err(|_| self.hold_back(SPENT))?;
                self.meter.admit().await.map_err(|why| self.hold_back(why))?;
                // The time spent waiting is not the API's.
                let context = context.clone().until(Instant::now() + context.limits().timeout());
                let answer = self.inner.call(&context, tool, arguments).await;
                let mut counts = self.meter.counts();
                if answer.as_ref().is_err_and(|refusal| refusal.code == Code::InvalidInput) {
                    // The request could not be encoded, so it was never sent.
                    (counts.left, counts.sent) = (counts.left + 1, counts.sent.saturating_sub(1));
                }
                let answer = answer?;
                counts.answered += usize::from(answer.head().is_some());
                match wait_asked_for(&answer, attempt) {
                    None => return Ok(answer),
                    Some(wait) if wait > LONGEST_WAIT => {
                        counts.halt.get_or_insert("the API asks to wait for over a minute");
                    }
                    Some(wait) => counts.not_before = counts.not_before.max(Instant::now() + wait),
                }
            }
            Err(self.hold_back("the API stays too busy"))
        })
    }
}

/// How long to wait before the request is sent again, if the API says that it is too busy.
fn wait_asked_for(answer: &Answer, attempt: u32) -> Option<Duration> {
    let (status, headers) = answer.head()?;
    let stated = headers.get(RETRY_AFTER).and_then(|value| {
        let text = value.to_str().ok()?.trim();
        let seconds = text
            .parse()
            .ok()
            .map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
        seconds.or_else(|| {
            let time = httpdate::parse_http_date(text).ok()?;
            Some(time.duration_since(SystemTime::now()).unwrap_or_default())
        })
    });
    match status.as_u16() {
        429 => stated.or(Some(Duration::from_secs(1 << attempt))),
        403 | 503 => stated,
        _ => None,
    }
}
