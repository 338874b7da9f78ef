//! A tool call, from its name to its result.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use http::{HeaderName, HeaderValue};

use super::{Call, Context, Core};
use crate::access::{self, Known};
use crate::arguments::Checker;
use crate::encode::{self, ApiRequest, Arguments, Escape, Inputs};
use crate::output::Output;
use crate::refusal::{Code, Refusal};
use crate::settings::IDEMPOTENCY_KEY;
use crate::tables::{CredentialPlace, Effect, Tool};
use crate::telemetry::Record;
use crate::upstream::{self, Failure, Origin, Repeat};
use crate::{search, shape};

const SUBJECT: HeaderName = HeaderName::from_static("x-caller-subject");
const KIND: HeaderName = HeaderName::from_static("x-caller-kind");
const ORGANIZATION: HeaderName = HeaderName::from_static("x-caller-organization");

/// What a tool's name stands for.
enum Target {
    Tool(usize),
    Search,
    Runner(Effect),
}

impl Core {
    /// `None` if the caller has no such tool. A hidden tool is one that does not exist.
    pub(crate) async fn call(
        self: &Arc<Self>,
        mut context: Context,
        name: &str,
        arguments: Arguments,
    ) -> Option<Output> {
        let target = self.target(&context.known, name)?;
        let known = Arc::clone(&context.known);
        let mut record =
            self.records_calls.then(|| Record::start(name, &known, &mut context.forwarded));
        let outcome = async {
            let (position, arguments) = match target {
                Target::Tool(position) => (position, arguments),
                Target::Search => {
                    self.rates.spend(&known.account, Effect::Read).await?;
                    return search::answer(
                        &self.api,
                        self.visible(&known),
                        &self.check_own(name, None, arguments)?,
                        self.settings.limits.result_bytes,
                    );
                }
                Target::Runner(effect) => {
                    let arguments = self.check_own(name, Some(effect), arguments)?;
                    search::resolve_run(&self.api, self.visible(&known), effect, arguments)?
                }
            };
            let tool = &self.api.tools[position];
            if let Some(record) = &mut record {
                record.tool = &tool.name;
            }
            self.rates.spend(&known.account, tool.effect).await?;
            let mut arguments = self.check(position, arguments)?;
            let fields = shape::take_fields(tool, &mut arguments);
            let mut output = self.answer(context, position, arguments).await?;
            shape::apply(&mut output, tool, fields.as_deref(), self.settings.limits.result_bytes);
            Ok(output)
        };
        // A panic in an app's handler or route must end this call, and not leave it unanswered.
        let crashed =
            |_| Err(Refusal::new(Code::UpstreamError, "The API failed while it was answering."));
        let outcome = AssertUnwindSafe(outcome).catch_unwind().await.unwrap_or_else(crashed);
        if let Some(record) = record {
            record.finish(&outcome);
        }
        Some(outcome.unwrap_or_else(|refusal| self.refuse(refusal)))
    }

    pub(super) fn refuse(&self, refusal: Refusal) -> Output {
        refusal.into_output(self.api.error_template.parse())
    }

    /// The position of the tool with this name, if the caller may use it.
    pub(super) fn usable(&self, known: &Known, name: &str) -> Option<usize> {
        self.api.position(name).filter(|&position| {
            access::may_use(&self.api, &known.caller, &self.api.tools[position])
        })
    }

    fn target(&self, known: &Known, name: &str) -> Option<Target> {
        let own = match search::runner_effect(name) {
            Some(effect) => Some(Target::Runner(effect)).filter(|_| self.has_effect(known, effect)),
            None => (name == search::SEARCH_TOOL).then_some(Target::Search),
        };
        own.filter(|_| self.must_search(known))
            .or_else(|| self.usable(known, name).map(Target::Tool))
    }

    pub(super) fn checker(&self, position: usize) -> &Checker {
        self.checkers[position].get_or_init(|| {
            Box::new(Checker::for_tool(&self.api.tools[position], self.settings.relaxed))
        })
    }

    pub(super) fn check(
        &self,
        position: usize,
        arguments: Arguments,
    ) -> Result<Arguments, Refusal> {
        let checker = self.checker(position);
        if self.fallback.is_some() && checker.fault().is_some() {
            Ok(arguments)
        } else {
            checker.check(arguments)
        }
    }

    /// Checks the arguments of search, or of the runner for `effect`.
    fn check_own(
        &self,
        name: &str,
        effect: Option<Effect>,
        arguments: Arguments,
    ) -> Result<Arguments, Refusal> {
        let slot = &self.search_checkers[effect.map_or(0, |effect| effect as usize + 1)];
        slot.get_or_init(|| {
            Box::new(Checker::for_schema(search::input_schema(name).unwrap_or_default()))
        })
        .check(arguments)
    }

    /// From the tool's handler if it has one, and else from the API.
    async fn answer(
        self: &Arc<Self>,
        context: Context,
        position: usize,
        arguments: Arguments,
    ) -> Result<Output, Refusal> {
        let tool = &self.api.tools[position];
        let Some(handler) = self.handlers.get(&position).or(self.fallback.as_ref()) else {
            return self.send(&context, tool, &arguments).await;
        };
        let (limit, repeat) = (self.settings.limits.timeout, repeat(tool, &context));
        let handled = handler(arguments, Call { core: Arc::clone(self), context, position });
        // A little longer than a request may take, so that a wrapper hears of its request's timeout.
        tokio::time::timeout(limit + limit / 10, handled)
            .await
            .unwrap_or_else(|_| Err(Failure::Timeout(limit).refusal(repeat)))
    }

    pub(super) async fn send(
        &self,
        context: &Context,
        tool: &Tool,
        arguments: &Arguments,
    ) -> Result<Output, Refusal> {
        let caller = &context.known.caller;
        let request = self.encode(context, tool, arguments)?;
        let repeat = if request.headers.contains_key(IDEMPOTENCY_KEY) {
            Repeat::Safe
        } else {
            repeat(tool, context)
        };
        let origin = Origin { caller: Some(caller), peer: context.peer };
        let answer =
            Box::pin(self.upstream.send(request, origin, self.settings.limits.answer_bytes))
                .await
                .map_err(|failure| failure.refusal(repeat))?;
        let scrub = |text: &mut String| {
            caller
                .credential
                .iter()
                .chain(&self.settings.fixed_credentials)
                .for_each(|credential| credential.scrub(text, self.place(tool)))
        };
        Ok(upstream::to_output(answer, tool, repeat, &self.api.error_template, scrub))
    }

    pub(super) fn encode(
        &self,
        context: &Context,
        tool: &Tool,
        arguments: &Arguments,
    ) -> Result<ApiRequest, Refusal> {
        let caller = &context.known.caller;
        let headers = context.forwarded.clone();
        let inputs = Inputs {
            arguments,
            pins: &self.settings.pins,
            fixed_headers: &self.settings.headers,
            credential: caller.credential.as_ref(),
            place: self.place(tool),
        };
        let mut request = encode::request(tool, self.settings.servers.of(tool), headers, inputs)?;
        if caller.is_impersonated {
            let kind = if caller.is_person() { "person" } else { "machine" };
            let identity = [
                (SUBJECT, Some(caller.subject())),
                (KIND, Some(kind)),
                (ORGANIZATION, caller.organization_id()),
            ];
            for (name, value) in identity {
                match value
                    .and_then(|value| HeaderValue::from_str(&Escape::Unprintable.apply(value)).ok())
                {
                    Some(value) => request.headers.insert(name, value),
                    None => request.headers.remove(name),
                };
            }
        }
        Ok(request)
    }

    fn place<'a>(&'a self, tool: &'a Tool) -> &'a CredentialPlace {
        tool.credential.as_ref().unwrap_or(&self.api.credential)
    }
}

fn repeat(tool: &Tool, context: &Context) -> Repeat {
    if tool.idempotent || context.forwarded.contains_key(IDEMPOTENCY_KEY) {
        Repeat::Safe
    } else {
        Repeat::Unsafe
    }
}
