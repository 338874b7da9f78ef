//! Holds one caller's calls back until they are approved, and tells the model what to do.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use toolsmith_runtime::tables::WRITES;
use toolsmith_runtime::{
    Approver, Arguments, Code, Context, Digest, Effect, Pending, Raw, Refusal, Tool,
};

use super::{Approvals, shown};
use crate::catalogs::Served;
use crate::error::Result;
use crate::store::{
    Actor, ActorKind, Approval, ApprovalStatus, HeldCall, Person, ShownCall, ShownWrite,
};

/// These three bound what one caller of one agent has waiting.
const MOST_PENDING: usize = 50;
const MOST_PENDING_BYTES: i64 = 4 << 20;
const LARGEST_CALL: usize = 1 << 20;

/// A digest of each tool that an approved call may use, as it was when the call was approved.
type ToolDigests = toolsmith_runtime::Approval;

pub(super) struct ByLink {
    pub(super) approvals: Arc<Approvals>,
    pub(super) served: Arc<Served>,
    pub(super) actor: Actor,
}

/// Where a call stands.
enum Standing {
    Approved,
    /// With the status of the approval that the same call had before this one, if there was one.
    Waiting(Box<Approval>, Option<ApprovalStatus>),
    TooMany,
}

impl Approver for ByLink {
    fn approve<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
    ) -> Pending<'a, Result<Option<ToolDigests>, Refusal>> {
        Box::pin(async move {
            // The script's own check refuses a wrong `writes` in better words, before any call.
            let Some(writes) = declared_writes(context, tool, arguments) else { return Ok(None) };
            let tools = || [tool].into_iter().chain(writes.iter().map(|(tool, _)| *tool));
            if !tools().any(|tool| self.covers(tool)) {
                return Ok(None);
            }
            // Or the approval would be used up by a call that cannot be sent.
            let accounts = Vec::from_iter(tools().filter_map(|it| self.served.account(it.name())));
            for account in accounts {
                account.require(context.caller()).await?;
            }
            let digests = tools().map(|tool| self.tool_digest(context, tool));
            let digests = digests.collect::<Result<ToolDigests, _>>()?;
            let call = self.held(context, tool, arguments, &writes, &digests)?;
            match self.standing(&call).await? {
                Standing::Approved => Ok(Some(digests)),
                Standing::Waiting(approval, earlier) => Err(self.ask(&approval, earlier)),
                Standing::TooMany => Err(not_called(
                    tool.name(),
                    &format!(
                        "it needs approval, and no more calls can wait for one: the limit is \
                         {MOST_PENDING} calls, and {} MiB. Have the earlier ones allowed or denied \
                         first.",
                        MOST_PENDING_BYTES >> 20
                    ),
                )),
            }
        })
    }

    fn approve_inner(
        &self,
        context: &Context,
        tool: &Tool,
        outer: Option<&ToolDigests>,
    ) -> Result<(), Refusal> {
        let why = match outer {
            _ if !self.covers(tool) => return Ok(()),
            Some(approved) if approved.contains(&self.tool_digest(context, tool)?) => return Ok(()),
            Some(_) => "it or its pins have changed since the script was approved",
            None => "it needs approval, and nobody can be asked in the middle of a script",
        };
        Err(not_called(tool.name(), &format!("{why}. Do what is left in a new call.")))
    }
}

impl ByLink {
    fn covers(&self, tool: &Tool) -> bool {
        self.served.guards.confirm.contains(&tool.effect())
    }

    /// It changes with the tool, with its connector's settings, and with the values of its pins.
    fn tool_digest(&self, context: &Context, tool: &Tool) -> Result<Digest, Refusal> {
        let pins = shown::canonical(&Arguments::from(&tool.pins_for(context.caller())?));
        let entry = self.served.entry(tool.name());
        let version = entry.map(|entry| format!("{} {}", entry.id, entry.connector_revision));
        let version = version.unwrap_or_default();
        Ok(self.approvals.digest([tool.name(), tool.effect().as_str(), &version, &pins]))
    }

    fn held(
        &self,
        context: &Context,
        tool: &Tool,
        arguments: &Arguments,
        writes: &[(&Tool, u64)],
        digests: &[Digest],
    ) -> Result<HeldCall<'_>, Refusal> {
        if arguments.size() > LARGEST_CALL {
            let most = LARGEST_CALL >> 20;
            let why = format!(
                "it needs approval, and a page shows at most {most} MiB of arguments. Send less."
            );
            return Err(not_called(tool.name(), &why));
        }
        let show = |tool, given| shown::call(&self.served, context.caller(), tool, given);
        let no_arguments = Arguments::new();
        let write = |&(tool, most_calls)| {
            show(tool, &no_arguments).map(|call| ShownWrite { most_calls, call })
        };
        let writes = writes.iter().map(write).collect::<Result<_, _>>()?;
        let shown = ShownCall { writes, ..show(tool, arguments)? };
        let call_digest = self.approvals.digest([tool.name(), &shown::canonical(arguments)]);
        // The order of a script's `writes` is no part of what is approved.
        let mut digests =
            Vec::from_iter(digests.iter().map(|one| BASE64_URL_SAFE_NO_PAD.encode(one)));
        digests.sort();
        let tools_digest = self.approvals.digest(digests.iter().map(String::as_str));
        let caller_id = self.actor.id.as_deref().unwrap_or_default();
        let person = context.caller().extension::<Arc<Person>>();
        Ok(HeldCall {
            agent_id: &self.served.agent.id,
            person_id: person.and(Some(caller_id)),
            caller_id,
            caller_name: &self.actor.name,
            call_digest: BASE64_URL_SAFE_NO_PAD.encode(call_digest),
            tools_digest: BASE64_URL_SAFE_NO_PAD.encode(tools_digest),
            bytes: shown::size(&shown).try_into().unwrap_or(i64::MAX),
            shown,
        })
    }

    /// Uses the call's approval up if it has one, and otherwise sees to it that one is pending.
    async fn standing(&self, call: &HeldCall<'_>) -> Result<Standing> {
        let (store, workspace_id) = (&self.approvals.store, &self.served.agent.workspace_id);
        let is = |status, found: &mut Approval| {
            found.status == status && found.tools_digest == call.tools_digest
        };
        // A model that keeps asking must not hold up the workspace's changes.
        let mut found = store.read(workspace_id).latest_approval(call).await?;
        if let Some(pending) = found.take_if(|found| is(ApprovalStatus::Pending, found)) {
            return Ok(Standing::Waiting(pending.into(), None));
        }
        let change = store.change(workspace_id, self.actor.clone(), "call_tool").await?;
        let mut found = change.latest_approval(call).await?;
        if let Some(pending) = found.take_if(|found| is(ApprovalStatus::Pending, found)) {
            return Ok(Standing::Waiting(pending.into(), None));
        }
        if let Some(approved) = found.take_if(|found| is(ApprovalStatus::Approved, found)) {
            change.set_approval(&approved.id, ApprovalStatus::Used).await?;
            return change.commit_unrecorded().await.map(|()| Standing::Approved);
        }
        if let Some(outdated) = found.as_ref().filter(|found| found.status.is_open()) {
            change.delete_approval(&outdated.id).await?;
        }
        let (count, bytes) = change.pending_load(call).await?;
        let standing = match count >= MOST_PENDING || bytes + call.bytes > MOST_PENDING_BYTES {
            true => Standing::TooMany,
            false => Standing::Waiting(
                change.add_approval(call).await?.into(),
                found.map(|it| it.status),
            ),
        };
        change.commit_unrecorded().await.map(|()| standing)
    }

    fn ask(&self, approval: &Approval, earlier: Option<ApprovalStatus>) -> Refusal {
        let url = self.approvals.url(&self.served.agent.workspace_id, approval);
        let (who, step) = match (&approval.person_id, self.actor.kind) {
            (Some(_), _) => ("the user", "Show them this link, which only they can open"),
            (None, ActorKind::Agent) => ("an admin of the hub", "Pass this link on to one"),
            (None, _) => ("an admin of the hub", "That holds in the playground too. Open"),
        };
        let before = match earlier {
            None => String::new(),
            Some(ApprovalStatus::Denied) => {
                format!(
                    "{who} denied it. Do not try it again or another way, unless asked to. Then "
                )
            }
            Some(ApprovalStatus::Used) => {
                "the same call has used up its approval, so check what came of that one before you \
                 repeat it. To run again, "
                    .to_owned()
            }
            Some(_) => "the tool or its pins have changed since the last link, so ".to_owned(),
        };
        let why = format!(
            "{before}{who} must approve it first. {step}: {url}\nOnce it is approved, make the same \
             call with the same arguments, and it runs once. Approving alone sends nothing."
        );
        not_called(&approval.tool_name, &why)
            .with("url", url)
            .with("approvalId", approval.id.as_str())
            .with("expiresAt", approval.expires_at.as_str())
    }
}

fn not_called(name: &str, why: &str) -> Refusal {
    Refusal::new(Code::NotConfirmed, format!("{name} was not called: {why}"))
}

/// The writes that a call may make in its turn, each with its most calls. `None` if it is a script
/// that names one which it cannot make.
fn declared_writes<'a>(
    context: &'a Context,
    tool: &'a Tool,
    arguments: &Arguments,
) -> Option<Vec<(&'a Tool, u64)>> {
    // Of the hub's own tools, which no catalog has among its tools, only scripts change things.
    let is_script = tool.effect() != Effect::Read && context.catalog().tool(tool.name()).is_none();
    let named = arguments.get(WRITES).filter(|_| is_script).into_iter().flat_map(Raw::entries);
    let write = |(name, most): (Raw<'_>, Raw<'_>)| {
        let found = context.view().tool(&name.name()).filter(|it| it.effect() <= tool.effect())?;
        // The schema's integers include `2.0` and `1e3`.
        Some((found, most.0.parse::<f64>().ok()? as u64))
    };
    named.map(write).collect()
}
