//! Random grants, pins, trims, refreshes and revocations, held to a simple model of them.

use std::collections::{BTreeMap, BTreeSet};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::*;

const STEPS: usize = 120;
const SERVERS: usize = 2;
/// Every server has tools of these names, so that they clash.
const NAMES: [&str; 3] = ["find", "a.b", "a_b"];

struct Tool {
    id: String,
    server: usize,
    is_read: bool,
    is_offered: bool,
}

#[derive(Default)]
struct Toolset {
    id: String,
    listed: BTreeSet<usize>,
    /// A server, and whether only its reads are meant.
    rule: Option<(usize, bool)>,
}

/// What an agent should have. Tools and toolsets are known by their positions.
#[derive(Default)]
struct Expected {
    connected: BTreeSet<usize>,
    toolsets: BTreeSet<usize>,
    off: BTreeSet<usize>,
    pinned: BTreeSet<usize>,
    /// The toolsets that were granted with the same pin.
    pinning: BTreeSet<usize>,
    used: BTreeSet<usize>,
    names: BTreeMap<usize, String>,
    /// What it could call after the last step.
    callable: BTreeSet<usize>,
}

struct World {
    admin: Admin,
    random: StdRng,
    servers: Vec<(Remote, String)>,
    tools: Vec<Tool>,
    held: Vec<Value>,
    toolsets: Vec<Toolset>,
    agents: Vec<(Agent, Expected)>,
}

/// Its description is its position.
fn definition(at: usize, is_read: bool) -> Value {
    json!({
        "name": NAMES[at % NAMES.len()],
        "description": at.to_string(),
        "inputSchema": {"type": "object", "properties": {"owner": {"type": "string"}}},
        "annotations": {"readOnlyHint": is_read},
    })
}

impl World {
    async fn new(admin: Admin, seed: u64) -> Self {
        let (servers, tools, held, toolsets, agents) = Default::default();
        let random = StdRng::seed_from_u64(seed);
        let mut world = Self { admin, random, servers, tools, held, toolsets, agents };
        for server in 0..SERVERS {
            let first = server * NAMES.len();
            let offer: Vec<_> =
                (first..first + NAMES.len()).map(|at| definition(at, true)).collect();
            let remote = Remote::start(&offer).await;
            let path = world.admin.connect(&format!("S{server}"), remote.url(), bearer()).await;
            world.servers.push((remote, path.replace("/mcp-servers/", "")));
        }
        let mut entries = world.admin.run("GET /tools").await.as_array().unwrap().clone();
        entries.sort_by_key(|entry| text(entry, "description").to_owned());
        for (at, entry) in entries.iter().enumerate() {
            let (id, server) = (text(entry, "id").to_owned(), at / NAMES.len());
            world.tools.push(Tool { id, server, is_read: true, is_offered: true });
        }
        for _ in 0..3 {
            world.toolsets.push(world.new_toolset().await);
            world.agents.push((world.admin.agent(&json!([])).await, Expected::default()));
        }
        world
    }

    async fn new_toolset(&self) -> Toolset {
        let made = self.admin.ok("POST /toolsets", json!({"name": "Set"})).await;
        Toolset { id: text(&made, "id").to_owned(), ..Toolset::default() }
    }

    fn has(&self, agent: usize, at: usize) -> bool {
        let expected = &self.agents[agent].1;
        expected.connected.contains(&at) || self.is_among(&expected.toolsets, at)
    }

    fn is_pinned(&self, agent: usize, at: usize) -> bool {
        let expected = &self.agents[agent].1;
        expected.pinned.contains(&at)
            || self.is_among(&(&expected.pinning & &expected.toolsets), at)
    }

    fn is_among(&self, toolsets: &BTreeSet<usize>, at: usize) -> bool {
        let tool = &self.tools[at];
        let gives = |Toolset { listed, rule, .. }: &Toolset| {
            let matches =
                |(server, reads): (usize, bool)| server == tool.server && (tool.is_read || !reads);
            listed.contains(&at) || rule.is_some_and(matches)
        };
        toolsets.iter().any(|&toolset| gives(&self.toolsets[toolset]))
    }

    fn some_offered(&mut self) -> BTreeSet<usize> {
        let Self { tools, random, .. } = self;
        (0..tools.len()).filter(|&at| tools[at].is_offered && random.random_bool(0.35)).collect()
    }

    fn ids(&self, tools: &BTreeSet<usize>) -> Value {
        tools.iter().map(|&at| self.tools[at].id.clone()).collect()
    }

    /// Makes one random change, in the hub and in the model, and says which.
    async fn step(&mut self) -> String {
        let (agent, set) = (self.random.random_range(0..3), self.random.random_range(0..3));
        let (at, coin) = (self.random.random_range(0..self.tools.len()), self.random.random());
        let (admin, some, had) = (self.admin.clone(), self.some_offered(), self.has(agent, at));
        let (some_ids, toolset_id) = (self.ids(&some), self.toolsets[set].id.clone());
        let was_pinned = self.is_pinned(agent, at);
        let can_pin = (0..self.tools.len())
            .any(|at| self.tools[at].is_offered && self.is_among(&[set].into(), at));
        let (client, expected) = &mut self.agents[agent];
        let (path, tool) = (format!("/agents/{}", client.id), &self.tools[at]);
        let tool_path = format!("{path}/tools/{}", tool.id);
        let (line, body) = match self.random.random_range(0..18) {
            0 => {
                expected.connected.extend(&some);
                (format!("POST {path}/connections"), json!({"toolIds": some_ids}))
            }
            1 | 2 if expected.connected.remove(&at) => (format!("DELETE {tool_path}"), Value::Null),
            1 if tool.is_offered => {
                expected.connected.insert(at);
                (format!("POST {path}/tools"), json!({"toolId": tool.id}))
            }
            3 | 4 if tool.is_offered && had && coin => {
                expected.off.insert(at);
                (format!("PUT {tool_path}"), json!({"status": "inactive"}))
            }
            3..=5 if tool.is_offered => {
                expected.connected.extend((!had).then_some(at));
                expected.off.remove(&at);
                let is_pinned = expected.pinned.insert(at) || !expected.pinned.remove(&at);
                let pins = if is_pinned { json!({"owner": "{{agent.id}}"}) } else { json!({}) };
                (format!("PUT {tool_path}"), json!({"status": "active", "pins": pins}))
            }
            6 | 7 if expected.toolsets.insert(set) => {
                (format!("POST {path}/toolsets"), json!({"toolsetId": toolset_id}))
            }
            6 if expected.toolsets.remove(&set) => {
                (format!("DELETE {path}/toolsets/{toolset_id}"), Value::Null)
            }
            8 | 9 => {
                let rule = self.random.random_bool(0.7).then_some((tool.server, coin));
                let rules = rule.map(|(server, reads)| {
                    json!({"connectorId": self.servers[server].1, "effects": reads.then_some(["read"])})
                });
                (self.toolsets[set].listed, self.toolsets[set].rule) = (some, rule);
                let changes = json!({"toolIds": some_ids, "rules": Vec::from_iter(rules)});
                (format!("PATCH /toolsets/{toolset_id}"), changes)
            }
            10 if coin => {
                self.agents.iter_mut().for_each(|(_, one)| one.toolsets.retain(|&it| it != set));
                self.toolsets[set] = self.new_toolset().await;
                (format!("DELETE /toolsets/{toolset_id}"), Value::Null)
            }
            10 => {
                expected.off.extend((0..self.tools.len()).filter(|at| !expected.used.contains(at)));
                (format!("POST {path}/trim"), Value::Null)
            }
            11 | 12 => (self.change_offer(at / NAMES.len()), Value::Null),
            13 if !self.held.is_empty() => {
                (format!("POST /tool-changes/{}/approve", text(&self.held[0], "id")), Value::Null)
            }
            14 | 15 if can_pin => {
                expected.toolsets.insert(set);
                let is_pinned = expected.pinning.insert(set) || !expected.pinning.remove(&set);
                let pins = if is_pinned { json!({"owner": "{{agent.id}}"}) } else { json!({}) };
                (format!("POST {path}/toolsets"), json!({"toolsetId": toolset_id, "pins": pins}))
            }
            _ if expected.callable.contains(&at) => {
                client.answer(&expected.names[&at], json!({})).await;
                let sent = self.servers[tool.server].0.last_call().body;
                let sent = sent.parse::<Value>().unwrap()["params"].take();
                let owner = was_pinned.then_some(&client.id);
                assert_eq!(sent["name"], NAMES[at % NAMES.len()]);
                assert_eq!(sent["arguments"]["owner"], json!(owner));
                expected.used.insert(at);
                return format!("a call of {at}");
            }
            _ => return Box::pin(self.step()).await,
        };
        admin.ok(&line, body.clone()).await;
        if line.ends_with("/refresh") || line.ends_with("/approve") {
            self.held.clone_from(admin.run("GET /tool-changes").await.as_array().unwrap());
        }
        format!("{line} {body}")
    }

    /// Answers the request that refreshes the server.
    fn change_offer(&mut self, server: usize) -> String {
        let mut offer = Vec::new();
        for (at, tool) in self.tools.iter_mut().enumerate().filter(|(_, it)| it.server == server) {
            tool.is_offered = self.random.random_bool(0.7);
            if tool.is_offered {
                tool.is_read ^= self.random.random_bool(0.2);
                offer.push(definition(at, tool.is_read));
            }
        }
        let (remote, id) = &self.servers[server];
        remote.offer(&offer);
        format!("POST /mcp-servers/{id}/refresh")
    }

    /// `since` is the id of the last row of activity before the step.
    async fn check(&mut self, agent: usize, since: &str, step: &str) {
        let has: BTreeSet<_> = (0..self.tools.len()).filter(|&at| self.has(agent, at)).collect();
        let pinned: BTreeSet<_> =
            has.iter().copied().filter(|&at| self.is_pinned(agent, at)).collect();
        let (client, expected) = &mut self.agents[agent];
        expected.pinning.retain(|set| expected.toolsets.contains(set));
        // Settings and names end with the last reason.
        expected.off.retain(|at| has.contains(at));
        expected.pinned.retain(|at| has.contains(at));
        expected.names.retain(|at, _| has.contains(at));
        let is_callable = |at: &usize| {
            let tool = &self.tools[*at];
            let is_held = self.held.iter().any(|change| change["toolId"] == tool.id);
            tool.is_offered && !is_held && !expected.off.contains(at)
        };
        let callable: BTreeSet<_> = has.into_iter().filter(is_callable).collect();

        let mut listed = BTreeMap::new();
        for tool in client.tools().await.as_array().expect(step) {
            let (at, name) = (text(tool, "description").parse().unwrap(), text(tool, "name"));
            assert_eq!(expected.names.entry(at).or_insert(name.to_owned()), name, "{step}");
            listed.insert(at, tool["inputSchema"]["properties"]["owner"].is_null());
        }
        let pinned = callable.iter().map(|at| (*at, pinned.contains(at)));
        assert_eq!(listed, pinned.collect(), "agent {agent} after {step}");

        for at in callable.symmetric_difference(&expected.callable) {
            let (agent, tool) = (&client.id, &self.tools[*at].id);
            let query = format!("GET /activity?kind=change&limit=1&agentId={agent}&toolId={tool}");
            let rows = self.admin.run(&query).await;
            assert!(rows[0]["id"].as_str() > Some(since), "{at} has no row after {step}");
        }
        expected.callable = callable;
    }
}

async fn run(seed: u64) {
    let (_hub, admin) = Hub::start().await;
    let mut world = World::new(admin.clone(), seed).await;
    for number in 0..STEPS {
        let since = admin.run("GET /activity?limit=1").await[0]["id"].take();
        let step = format!("step {number}, {}", world.step().await);
        for agent in 0..world.agents.len() {
            world.check(agent, since.as_str().unwrap(), &step).await;
        }
        let counts = world.agents.iter().map(|(_, expected)| expected.callable.len());
        let agents = admin.run("GET /agents").await;
        assert_eq!(column(&agents, "toolCount"), counts.collect::<Value>(), "{step}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_agents_list_follows_the_model() {
    tokio::join!(run(1), run(2));
}
