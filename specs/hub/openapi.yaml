openapi: 3.1.0
info:
  title: toolsmith hub
  version: 1.0.0
  description: >-
    Gathers a workspace's tools and hands them to its agents. Connectors put entries in the
    catalog, and an agent is granted entries by connections and by toolsets. An agent, a connector
    and a toolset each have an `ETag`. A change of one that is sent with `If-Match` gets 412 if
    another save came first.
servers:
  - url: /
security:
  - workspaceKey: []
tags:
  - { name: catalog, description: The tools that the workspace has installed. }
  - { name: agents, description: Agents and their connections to the catalog. }
  - { name: toolsets, description: "Many tools, granted as one." }
  - { name: changes, description: Granted tools that wait for a person's approval. }
  - { name: approvals, description: "Calls that an agent's `confirm` holds back." }
  - { name: activity, description: Who did what. }
  - { name: connectors, description: Connectors of every kind. }
  - { name: servers, description: Remote MCP servers. }
  - { name: apis, description: Single HTTP endpoints as tools. }
  - { name: apps, description: Whole OpenAPI documents as tools. REST only. }
  - { name: people, description: "The company's OpenID provider, and who has signed in with it." }
  - { name: keys, description: The workspace's keys. REST only. }

paths:
  /tools:
    get:
      operationId: list_workspace_tools
      tags: [catalog]
      summary: List the catalog
      description: >-
        Every tool that a connector has installed. An entry's `id` is the toolId that
        connect_agent_tool takes. Being in the catalog gives a tool to no agent.
      parameters:
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/connectorId"
        - $ref: "#/components/parameters/effect"
        - $ref: "#/components/parameters/service"
        - $ref: "#/components/parameters/inToolset"
        - $ref: "#/components/parameters/search"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of entries.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Entry" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
  /tools/{toolId}:
    parameters:
      - $ref: "#/components/parameters/toolId"
    get:
      operationId: get_workspace_tool
      tags: [catalog]
      summary: Read one catalog entry
      description: The entry with its whole description and the JSON Schema of its arguments.
      responses:
        "200":
          description: The entry.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    allOf:
                      - $ref: "#/components/schemas/Entry"
                      - type: object
                        required: [inputSchema]
                        properties:
                          route: { type: string, description: "An app's operation, as `GET /pets/{id}`." }
                          inputSchema: { type: object }
                          outputSchema: { type: object }
                          annotations: { type: object }
        default: { $ref: "#/components/responses/Error" }
  /tools/{toolId}/holders:
    parameters:
      - $ref: "#/components/parameters/toolId"
    get:
      operationId: list_tool_holders
      tags: [catalog]
      summary: List the agents that hold a tool
      description: >-
        By a connection or by a toolset, each with its last use.
      x-mcp: { identity: [agentId] }
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of agents.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Holder" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }

  /agents:
    get:
      operationId: list_agents
      tags: [agents]
      summary: List the agents
      parameters:
        - { name: name, in: query, description: A part of the name., schema: { type: string } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of agents.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Agent" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: create_agent
      tags: [agents]
      summary: Create an agent
      description: >-
        Answers its `id`, its `mcpUrl` and its `key`, which is never shown again. The agent has no
        tools until connect_agent_tool or grant_toolset gives it some.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { $ref: "#/components/schemas/Name" }
                scripts: { $ref: "#/components/schemas/Scripts" }
                people: { $ref: "#/components/schemas/People" }
                readsPerMinute: { $ref: "#/components/schemas/ReadsPerMinute" }
                writesPerMinute: { $ref: "#/components/schemas/WritesPerMinute" }
                confirm: { $ref: "#/components/schemas/Confirm" }
      responses:
        "201": { $ref: "#/components/responses/AgentWithKey" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}:
    parameters:
      - $ref: "#/components/parameters/agentId"
    get:
      operationId: get_agent
      tags: [agents]
      summary: Read an agent
      responses:
        "200": { $ref: "#/components/responses/Agent" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: update_agent
      tags: [agents]
      summary: Rename, pause or resume an agent, or change its settings and guards
      description: >-
        What is left out stays. A paused agent keeps its key and its tools, and every request of its
        gets 403.
      x-mcp: { idempotent: true }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: { $ref: "#/components/schemas/Name" }
                status: { $ref: "#/components/schemas/AgentStatus" }
                scripts: { $ref: "#/components/schemas/Scripts" }
                people: { $ref: "#/components/schemas/People" }
                readsPerMinute: { $ref: "#/components/schemas/ReadsPerMinute" }
                writesPerMinute: { $ref: "#/components/schemas/WritesPerMinute" }
                confirm: { $ref: "#/components/schemas/Confirm" }
      responses:
        "200": { $ref: "#/components/responses/Agent" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: delete_agent
      tags: [agents]
      summary: Delete an agent
      description: Its key stops working and its grants go. The catalog and its activity stay.
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/key:
    parameters:
      - $ref: "#/components/parameters/agentId"
    post:
      operationId: rotate_agent_key
      tags: [agents]
      summary: Replace an agent's key
      description: >-
        Answers the new `key`, which is never shown again. The agent keeps its URL and its tools. A key
        that is still in its grace from an earlier rotation ends at once.
      x-mcp: { effect: write }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                graceSeconds:
                  type: integer
                  minimum: 0
                  maximum: 2592000
                  description: How long the old key still works. It ends at once, if omitted.
      responses:
        "200": { $ref: "#/components/responses/AgentWithKey" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/tools:
    parameters:
      - $ref: "#/components/parameters/agentId"
    get:
      operationId: list_agent_tools
      tags: [agents]
      summary: List an agent's tools
      description: >-
        From its connections and its toolsets. It can call those that are `active`, not `held`, and
        whose `toolExists` is true. That is false while an entry is out of the catalog.
      x-mcp: { identity: [toolId] }
      parameters:
        - { name: name, in: query, description: A part of `knownAs`., schema: { type: string } }
        - { name: status, in: query, schema: { type: string, enum: [active, inactive] } }
        - { name: toolExists, in: query, schema: { type: boolean } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of its tools.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Connection" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: connect_agent_tool
      tags: [agents]
      summary: Let an agent call a catalog entry
      description: >-
        The last step in giving an agent a tool. The entry must be in the catalog already: see
        list_available_agent_tools. 409 if it is connected already. A tool that a toolset also gives
        keeps its status.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [toolId]
              properties:
                toolId: { type: string, description: A catalog entry's `id`. }
                pins: { $ref: "#/components/schemas/Pins" }
      responses:
        "201": { $ref: "#/components/responses/Connection" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/connections:
    parameters:
      - $ref: "#/components/parameters/agentId"
    post:
      operationId: connect_agent_tools
      tags: [agents]
      summary: Let an agent call many catalog entries
      description: >-
        All of them or none. One that the agent has already keeps its status and its pins.
        For tools that several agents share, a toolset is better.
      x-mcp: { idempotent: true }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [toolIds]
              properties:
                toolIds: { $ref: "#/components/schemas/ToolIds" }
      responses:
        "200": { $ref: "#/components/responses/Agent" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/tools/{toolId}:
    parameters:
      - $ref: "#/components/parameters/agentId"
      - $ref: "#/components/parameters/toolId"
    get:
      operationId: get_agent_tool
      tags: [agents]
      summary: Read one of an agent's tools
      responses:
        "200": { $ref: "#/components/responses/Connection" }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: update_agent_tool_status
      tags: [agents]
      summary: Switch an agent's tool on or off, or change its pins
      description: >-
        Safe to repeat. `inactive` hides the tool from the agent, and `pins`, if given, replace its
        pins. Both last as long as a connection or a toolset gives the tool. An entry that the agent
        does not have at all is connected.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [status]
              properties:
                status: { $ref: "#/components/schemas/ConnectionStatus" }
                pins: { $ref: "#/components/schemas/Pins" }
      responses:
        "200": { $ref: "#/components/responses/Connection" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: disconnect_agent_tool
      tags: [agents]
      summary: Take a tool from an agent
      description: >-
        Removes that one connection. If a toolset also gives the tool, the agent keeps it with its
        pins, and `stillGranted` is true: set it `inactive` instead.
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/available-tools:
    parameters:
      - $ref: "#/components/parameters/agentId"
    get:
      operationId: list_available_agent_tools
      tags: [agents]
      summary: List the catalog as it stands for one agent
      description: Every entry, with `isGranted`, `isConnected` and `connectionStatus`.
      parameters:
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/connectorId"
        - $ref: "#/components/parameters/effect"
        - $ref: "#/components/parameters/service"
        - $ref: "#/components/parameters/inToolset"
        - $ref: "#/components/parameters/search"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of entries.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data:
                    type: array
                    items:
                      allOf:
                        - $ref: "#/components/schemas/Entry"
                        - type: object
                          required: [isGranted, isConnected, connectionStatus]
                          properties:
                            isGranted: { type: boolean, description: By a connection or a toolset. }
                            isConnected: { type: boolean }
                            connectionStatus: { enum: [active, inactive, null], description: Null unless it is granted. }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/toolsets:
    parameters:
      - $ref: "#/components/parameters/agentId"
    post:
      operationId: grant_toolset
      tags: [toolsets]
      summary: Give an agent a toolset
      description: >-
        The agent gets its tools, and any that join it later. Safe to repeat. Each of `pins` binds
        every such tool that has that argument, and one must have it now. They replace the grant's
        pins, which stay if none are given.
      x-mcp: { idempotent: true }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [toolsetId]
              properties:
                toolsetId: { type: string, description: A toolset's `id`. }
                pins: { $ref: "#/components/schemas/Pins" }
      responses:
        "200": { $ref: "#/components/responses/Agent" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/toolsets/{toolsetId}:
    parameters:
      - $ref: "#/components/parameters/agentId"
      - $ref: "#/components/parameters/toolsetId"
    delete:
      operationId: revoke_toolset
      tags: [toolsets]
      summary: Take a toolset from an agent
      description: >-
        It keeps the tools that a connection or another toolset also gives it.
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/usage:
    parameters:
      - $ref: "#/components/parameters/agentId"
    get:
      operationId: get_agent_usage
      tags: [activity]
      summary: Count the tools that an agent has used
      description: >-
        `used` of its `total` active tools. list_agent_tools has each one's `lastUsedAt`.
      parameters:
        - $ref: "#/components/parameters/days"
      responses:
        "200": { $ref: "#/components/responses/Usage" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/trim:
    parameters:
      - $ref: "#/components/parameters/agentId"
    post:
      operationId: trim_agent_tools
      tags: [agents]
      summary: Keep only the tools that an agent has used
      description: >-
        Sets the others `inactive`, also those that are out of the catalog. update_agent_tool_status
        can undo it. Answers the usage before.
      x-mcp: { effect: write, idempotent: true }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                days: { $ref: "#/components/schemas/Days" }
      responses:
        "200": { $ref: "#/components/responses/Usage" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/tool-list:
    parameters:
      - $ref: "#/components/parameters/agentId"
    get:
      operationId: preview_agent_tools
      tags: [agents]
      summary: See what an agent's model is shown
      description: >-
        The agent's own answer to `tools/list`, and its size in `bytes`.
      x-mcp: { records: /data/tools, identity: [name] }
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: { $ref: "#/components/schemas/ToolList" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/calls:
    parameters:
      - $ref: "#/components/parameters/agentId"
    post:
      operationId: call_agent_tool
      tags: [agents]
      summary: Call a tool as an agent
      description: >-
        With the agent's grants and pins. The activity records it as the key's call. 403 while the
        agent is paused.
      x-mcp: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { type: string, description: As the agent knows the tool. }
                arguments: { type: object, additionalProperties: true }
      responses:
        "200":
          description: "The result, which may be an error."
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: { $ref: "#/components/schemas/CallResult" }
        default: { $ref: "#/components/responses/Error" }

  /toolsets:
    get:
      operationId: list_toolsets
      tags: [toolsets]
      summary: List the toolsets
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of toolsets.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Toolset" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: create_toolset
      tags: [toolsets]
      summary: Create a toolset
      description: >-
        It has the tools in `toolIds`, and every tool that one of `rules` matches, now or later. No
        agent has it until grant_toolset.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { $ref: "#/components/schemas/Name" }
                toolIds: { $ref: "#/components/schemas/ToolIds" }
                rules: { $ref: "#/components/schemas/Rules" }
      responses:
        "201": { $ref: "#/components/responses/Toolset" }
        default: { $ref: "#/components/responses/Error" }
  /toolsets/{toolsetId}:
    parameters:
      - $ref: "#/components/parameters/toolsetId"
    get:
      operationId: get_toolset
      tags: [toolsets]
      summary: Read a toolset
      description: >-
        list_workspace_tools with `toolsetId` lists its tools.
      responses:
        "200": { $ref: "#/components/responses/Toolset" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: update_toolset
      tags: [toolsets]
      summary: Change a toolset
      description: >-
        What is left out stays, and what is given is replaced whole. Its agents follow at once.
      x-mcp: { idempotent: true }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: { $ref: "#/components/schemas/Name" }
                toolIds: { $ref: "#/components/schemas/ToolIds" }
                rules: { $ref: "#/components/schemas/Rules" }
      responses:
        "200": { $ref: "#/components/responses/Toolset" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: delete_toolset
      tags: [toolsets]
      summary: Delete a toolset
      description: >-
        Answers the `agents` that lost tools by it.
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /toolsets/{toolsetId}/preview:
    parameters:
      - $ref: "#/components/parameters/toolsetId"
    post:
      operationId: preview_toolset_update
      tags: [toolsets]
      summary: List the agents that would lose tools by a change of a toolset
      description: Takes what update_toolset takes, and stores nothing.
      x-mcp: { effect: read, idempotent: true }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: { $ref: "#/components/schemas/Name" }
                toolIds: { $ref: "#/components/schemas/ToolIds" }
                rules: { $ref: "#/components/schemas/Rules" }
      responses:
        "200":
          description: The agents.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/AgentCount" } }
        default: { $ref: "#/components/responses/Error" }
  /toolsets/{toolsetId}/dependants:
    parameters:
      - $ref: "#/components/parameters/toolsetId"
    get:
      operationId: list_toolset_dependants
      tags: [toolsets]
      summary: List the agents that would lose tools if a toolset were deleted
      responses:
        "200":
          description: The agents.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/AgentCount" } }
        default: { $ref: "#/components/responses/Error" }

  /tool-changes:
    get:
      operationId: list_tool_changes
      tags: [changes]
      summary: List the tools that are held
      description: >-
        A granted tool is held when its effect grows stronger, its route changes or it loses a
        pinned argument. No agent can call it until a person approves the change, which no tool
        does.
      parameters:
        - { name: status, in: query, description: "`held`, if omitted.", schema: { $ref: "#/components/schemas/ChangeStatus" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of changes.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/ToolChange" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
  /tool-changes/{changeId}:
    parameters:
      - $ref: "#/components/parameters/changeId"
    get:
      operationId: get_tool_change
      tags: [changes]
      summary: Read a change of a tool
      responses:
        "200": { $ref: "#/components/responses/ToolChange" }
        default: { $ref: "#/components/responses/Error" }
  /tool-changes/{changeId}/approve:
    parameters:
      - $ref: "#/components/parameters/changeId"
    post:
      operationId: approve_tool_change
      tags: [changes]
      summary: Let agents call a held tool again
      description: >-
        409 if the tool has changed again since: that is another change, with its own id.
      x-mcp: false
      responses:
        "200": { $ref: "#/components/responses/ToolChange" }
        default: { $ref: "#/components/responses/Error" }

  /approvals:
    get:
      operationId: list_approvals
      tags: [approvals]
      summary: List the calls that wait for an admin's approval
      description: >-
        Those by an agent's key or from the playground, the oldest first. An admin decides each at
        its `url`, which no tool does. A person's calls are theirs alone to see.
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of approvals.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Approval" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
  /approvals/{approvalId}:
    parameters:
      - $ref: "#/components/parameters/approvalId"
    get:
      operationId: get_approval
      tags: [approvals]
      summary: Read a call that was held back
      description: >-
        With its arguments, in `call`. 403 for a viewer and for a person's call, and 404 once its
        hour is over.
      x-mcp: false
      responses:
        "200": { $ref: "#/components/responses/Approval" }
        default: { $ref: "#/components/responses/Error" }
  /approvals/{approvalId}/approve:
    parameters:
      - $ref: "#/components/parameters/approvalId"
    post:
      operationId: approve_call
      tags: [approvals]
      summary: Let a call run once
      description: >-
        It sends nothing: the same call runs when its caller makes it again. 403 for a person's
        call, and 409 if it was denied or has been sent.
      x-mcp: false
      responses:
        "200": { $ref: "#/components/responses/Approval" }
        default: { $ref: "#/components/responses/Error" }
  /approvals/{approvalId}/deny:
    parameters:
      - $ref: "#/components/parameters/approvalId"
    post:
      operationId: deny_call
      tags: [approvals]
      summary: Deny a call
      description: >-
        It also takes an approval back. 403 for a person's call, and 409 if it has been sent.
      x-mcp: false
      responses:
        "200": { $ref: "#/components/responses/Approval" }
        default: { $ref: "#/components/responses/Error" }

  /activity:
    get:
      operationId: list_activity
      tags: [activity]
      summary: List calls, refusals and changes
      description: >-
        The newest first. A row says who did what and how it ended, and never holds an argument's
        value or an answer. `agentId` and `toolId` also find each `gain_tools` and `lose_tools`,
        whose `detail` is the cause.
      parameters:
        - { name: agentId, in: query, description: "Only rows about this agent, even a deleted one.", schema: { type: string } }
        - { name: connectorId, in: query, schema: { type: string } }
        - { name: toolId, in: query, schema: { type: string } }
        - { name: kind, in: query, schema: { $ref: "#/components/schemas/ActivityKind" } }
        - { name: actor, in: query, description: The kind of who did it., schema: { type: string, enum: [agent, person, key, hub] } }
        - { name: actorId, in: query, description: "The id of the workspace key, the agent or the person that did it.", schema: { type: string } }
        - { name: personId, in: query, description: "Only what this person did, even a deleted one.", schema: { type: string } }
        - { name: outcome, in: query, description: "As a row has it, or `failed` for any but `ok`.", schema: { type: string } }
        - { name: since, in: query, schema: { type: string, format: date-time } }
        - { name: until, in: query, schema: { type: string, format: date-time } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of rows.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Activity" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
  /overview:
    get:
      operationId: get_overview
      tags: [activity]
      summary: See what needs a person, and how calls have gone
      description: >-
        Connectors that fail or wait for a sign-in, held changes, agents whose tools have left the
        catalog, and the calls and errors of each day.
      parameters:
        - $ref: "#/components/parameters/days"
      responses:
        "200":
          description: The overview.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: { $ref: "#/components/schemas/Overview" }
        default: { $ref: "#/components/responses/Error" }

  /connectors:
    get:
      operationId: list_connectors
      tags: [connectors]
      summary: List the MCP servers, custom APIs and apps
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of connectors.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Connector" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
  /connectors/{connectorId}:
    parameters:
      - { name: connectorId, in: path, required: true, schema: { type: string } }
    get:
      operationId: get_connector
      tags: [connectors]
      summary: Read a connector's services, and who depends on it
      description: >-
        `agents` and `toolsets` are those that deleting it would take tools from.
      responses:
        "200":
          description: The connector.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: { $ref: "#/components/schemas/ConnectorDetails" }
        default: { $ref: "#/components/responses/Error" }
  /connectors/{connectorId}/oauth:
    parameters:
      - { name: connectorId, in: path, required: true, schema: { type: string } }
    post:
      operationId: start_connector_oauth
      tags: [connectors]
      summary: Start signing in to a connector's shared account
      description: >-
        For any connector with `oauth`. Answers `authorizeUrl`, for a person to open in a browser
        before `expiresAt`. If it is `personal`, only an MCP server has such a sign-in, which lists
        its tools and makes no call.
      responses:
        "200": { $ref: "#/components/responses/AuthorizeUrl" }
        default: { $ref: "#/components/responses/Error" }

  /mcp-servers/preview:
    post:
      operationId: preview_mcp_server
      tags: [servers]
      summary: See a remote MCP server's tools
      description: >-
        Connects and lists them, and stores nothing. Use it to choose the `tools` for
        connect_mcp_server. A server that needs OAuth cannot be previewed: connect it.
      x-mcp: { effect: read, idempotent: true, scopes: [admin], records: /data/tools, identity: [name] }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url]
              properties:
                url: { $ref: "#/components/schemas/ServerUrl" }
                auth: { $ref: "#/components/schemas/Auth" }
                headers: { $ref: "#/components/schemas/Pairs" }
      responses:
        "200":
          description: The server's tools.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    type: object
                    required: [warnings, tools]
                    properties:
                      warnings: { $ref: "#/components/schemas/Warnings" }
                      tools: { type: array, items: { $ref: "#/components/schemas/RemoteTool" } }
        default: { $ref: "#/components/responses/Error" }
  /mcp-servers:
    get:
      operationId: list_mcp_servers
      tags: [servers]
      summary: List the connected MCP servers
      description: >-
        A `status` of `pending_auth` or `needs_reauth` calls for start_mcp_server_oauth. With
        `error`, `lastError` says what failed and refresh_mcp_server tries again.
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of servers.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Server" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: connect_mcp_server
      tags: [servers]
      summary: Install a remote MCP server's tools in the catalog
      description: >-
        Answers `id` (the serverId) and `installedToolIds`. No agent has them yet: pass each to
        connect_agent_tool. With OAuth the server is `pending_auth`: call start_mcp_server_oauth,
        and the tools are installed once a person has signed in. A failure stores nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, url]
              properties:
                name: { $ref: "#/components/schemas/Name" }
                url: { $ref: "#/components/schemas/ServerUrl" }
                auth: { $ref: "#/components/schemas/Auth" }
                headers: { $ref: "#/components/schemas/Pairs" }
                tools:
                  type: array
                  items: { type: string }
                  description: The tools to install, as the server names them. All, if omitted.
      responses:
        "201": { $ref: "#/components/responses/Server" }
        default: { $ref: "#/components/responses/Error" }
  /mcp-servers/{serverId}:
    parameters:
      - $ref: "#/components/parameters/serverId"
    get:
      operationId: get_mcp_server
      tags: [servers]
      summary: Read an MCP server
      description: >-
        `discoveredTools` is what it offered when last asked. `installedTools` are those in the
        catalog, each with its `toolId`.
      responses:
        "200": { $ref: "#/components/responses/Server" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: update_mcp_server
      tags: [servers]
      summary: Change an MCP server's name, URL, headers or credential
      description: >-
        Its tools and their grants stay. New settings are tried first, and kept only if the server
        takes them. A URL with another scheme, host or port needs every secret again. With `oauth`, a
        new `url` or `auth` needs start_mcp_server_oauth next.
      x-mcp: { idempotent: true }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: { $ref: "#/components/schemas/Name" }
                url: { $ref: "#/components/schemas/ServerUrl" }
                auth: { $ref: "#/components/schemas/Auth" }
                headers: { $ref: "#/components/schemas/Pairs" }
      responses:
        "200": { $ref: "#/components/responses/Server" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: delete_mcp_server
      tags: [servers]
      summary: Delete an MCP server
      description: Removes it with its credentials, its entries and their grants. Answers the `agents` that lost tools.
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /mcp-servers/{serverId}/refresh:
    parameters:
      - $ref: "#/components/parameters/serverId"
    post:
      operationId: refresh_mcp_server
      tags: [servers]
      summary: Ask an MCP server for its tools again
      description: >-
        Updates the installed tools, and answers the `changes` with the agents that each reaches. A
        tool that the server has dropped is out of the catalog until it returns. This installs
        nothing new: sync_mcp_server_tools does.
      x-mcp: { idempotent: true }
      responses:
        "200": { $ref: "#/components/responses/Server" }
        default: { $ref: "#/components/responses/Error" }
  /mcp-servers/{serverId}/tools:
    parameters:
      - $ref: "#/components/parameters/serverId"
    put:
      operationId: sync_mcp_server_tools
      tags: [servers]
      summary: Choose which of an MCP server's tools are in the catalog
      description: >-
        Makes the installed set equal `tools`. Those left out leave the catalog, and no agent can
        call them until they are installed again.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tools]
              properties:
                tools:
                  type: array
                  items: { type: string }
                  description: Names from the server's `discoveredTools`.
                forget:
                  type: array
                  items: { type: string }
                  description: Names from its `awayTools`. The others stay chosen.
      responses:
        "200": { $ref: "#/components/responses/Server" }
        default: { $ref: "#/components/responses/Error" }
  /mcp-servers/{serverId}/oauth:
    parameters:
      - $ref: "#/components/parameters/serverId"
    post:
      operationId: start_mcp_server_oauth
      tags: [servers]
      summary: Start signing in to an MCP server
      description: >-
        Answers `authorizeUrl`, for a person to open in a browser before `expiresAt`. Once they
        have signed in, get_mcp_server shows `connected`.
      responses:
        "200": { $ref: "#/components/responses/AuthorizeUrl" }
        default: { $ref: "#/components/responses/Error" }
  /oauth/callback:
    get:
      operationId: finish_mcp_server_oauth
      tags: [servers]
      summary: Finish signing in
      description: Where the authorization server sends the person's browser.
      x-mcp: false
      security: []
      parameters:
        - { name: state, in: query, required: true, schema: { type: string } }
        - { name: code, in: query, schema: { type: string } }
        - { name: iss, in: query, schema: { type: string } }
        - { name: error, in: query, schema: { type: string } }
      responses:
        default:
          description: How it went, for the person to read.
          content:
            text/plain:
              schema: { type: string }
            text/html:
              schema: { type: string }

  /api-tools/preview:
    post:
      operationId: preview_api_tool
      tags: [apis]
      summary: Check a custom API that is not saved, and show its request
      description: >-
        Nothing is sent or stored. A secret may be "[REDACTED]".
      x-mcp: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [api]
              properties:
                api: { type: object, description: What create_api_tool takes. }
                variables: { type: object, additionalProperties: true }
      responses:
        "200":
          description: The request.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: { $ref: "#/components/schemas/Trial" }
        default: { $ref: "#/components/responses/Error" }
  /api-tools:
    get:
      operationId: list_api_tools
      tags: [apis]
      summary: List the custom APIs
      description: Drafts and paused ones too. Secrets read as "[REDACTED]".
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of custom APIs.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/ApiTool" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: create_api_tool
      tags: [apis]
      summary: Define one HTTP endpoint as a tool
      description: >-
        Answers its `id` (the integrationId). It is a draft, and not in the catalog. Next:
        test_api_tool, enable_api_tool, then connect_agent_tool.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, description, request]
              properties:
                name: { $ref: "#/components/schemas/ToolName" }
                description: { $ref: "#/components/schemas/ToolDescription" }
                request:
                  allOf:
                    - $ref: "#/components/schemas/Request"
                    - required: [method, url]
                variables: { $ref: "#/components/schemas/Variables" }
      responses:
        "201": { $ref: "#/components/responses/ApiTool" }
        default: { $ref: "#/components/responses/Error" }
  /api-tools/{integrationId}:
    parameters:
      - $ref: "#/components/parameters/integrationId"
    get:
      operationId: get_api_tool
      tags: [apis]
      summary: Read a custom API
      description: Credentials and write-only constants read as "[REDACTED]".
      responses:
        "200": { $ref: "#/components/responses/ApiTool" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: update_api_tool
      tags: [apis]
      summary: Change a custom API
      description: >-
        What is left out stays, in `request` too; what is given is replaced whole, `variables`
        included. "[REDACTED]" keeps a secret, unless the URL's scheme, host or port changes: then
        give every secret again. Agents see a change at once, under the name that they know. A new
        method or path, or a pinned variable that moves, holds a granted tool until a person approves it.
      x-mcp: { idempotent: true }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: { $ref: "#/components/schemas/ToolName" }
                description: { $ref: "#/components/schemas/ToolDescription" }
                request: { $ref: "#/components/schemas/Request" }
                variables: { $ref: "#/components/schemas/Variables" }
      responses:
        "200": { $ref: "#/components/responses/ApiTool" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: delete_api_tool
      tags: [apis]
      summary: Delete a custom API for good
      description: Its secrets, its catalog entry and its grants go too. pause_api_tool keeps them.
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /api-tools/{integrationId}/test:
    parameters:
      - $ref: "#/components/parameters/integrationId"
    post:
      operationId: test_api_tool
      tags: [apis]
      summary: Try a custom API
      description: >-
        Sends the real request, whatever the tool's status, unless `dryRun` is set. A remote
        failure is no error of this call: read `outcome` and `httpStatus`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                variables:
                  type: object
                  additionalProperties: true
                  description: Values for the `ai` variables, by name.
                dryRun:
                  type: boolean
                  description: Show the request, redacted, and send nothing.
                agentId:
                  type: string
                  description: The agent that `context` variables describe. Without it, its id and name are `test`.
      responses:
        "200":
          description: What was sent, and what came of it.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: { $ref: "#/components/schemas/Trial" }
        default: { $ref: "#/components/responses/Error" }
  /api-tools/{integrationId}/enable:
    parameters:
      - $ref: "#/components/parameters/integrationId"
    post:
      operationId: enable_api_tool
      tags: [apis]
      summary: Put a custom API in the catalog
      description: >-
        Its `ai` variables become the tool's arguments; 400 if one has no description. Answers
        `toolId`, for connect_agent_tool. After a pause it is the same, and its connections work again.
      x-mcp: { idempotent: true }
      responses:
        "200": { $ref: "#/components/responses/ApiTool" }
        default: { $ref: "#/components/responses/Error" }
  /api-tools/{integrationId}/pause:
    parameters:
      - $ref: "#/components/parameters/integrationId"
    post:
      operationId: pause_api_tool
      tags: [apis]
      summary: Take a custom API out of the catalog
      description: No agent can call it until enable_api_tool. Its settings and connections are kept. 409 for a draft.
      x-mcp: { idempotent: true }
      responses:
        "200": { $ref: "#/components/responses/ApiTool" }
        default: { $ref: "#/components/responses/Error" }

  /gallery:
    get:
      operationId: list_gallery_apps
      tags: [apps]
      summary: List the operator's first-party apps
      x-mcp: false
      responses:
        "200":
          description: The apps.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/GalleryApp" } }
        default: { $ref: "#/components/responses/Error" }
  /apps:
    get:
      operationId: list_apps
      tags: [apps]
      summary: List the apps
      x-mcp: false
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of apps.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/App" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: install_app
      tags: [apps]
      summary: Install an OpenAPI document's operations in the catalog
      description: >-
        Each becomes an entry of the kind `integration`. It needs a `name`, a `baseUrl` and one of
        `document`, `documentUrl` and `gallery`. References to other files or URLs are not followed.
      x-mcp: false
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AppSettings" }
      responses:
        "201": { $ref: "#/components/responses/App" }
        default: { $ref: "#/components/responses/Error" }
  /apps/{appId}:
    parameters:
      - { name: appId, in: path, required: true, schema: { type: string } }
    get:
      operationId: get_app
      tags: [apps]
      summary: Read an app
      x-mcp: false
      responses:
        "200": { $ref: "#/components/responses/App" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: update_app
      tags: [apps]
      summary: Change an app's document or its settings
      description: >-
        What is left out stays. With a new document, a tool that keeps its name or its route keeps its
        toolId and its grants. A base URL with another scheme, host or port
        needs every secret again.
      x-mcp: false
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AppSettings" }
      responses:
        "200": { $ref: "#/components/responses/App" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: delete_app
      tags: [apps]
      summary: Delete an app, with its entries and their grants
      x-mcp: false
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }

  /keys:
    get:
      operationId: list_keys
      tags: [keys]
      summary: List the workspace's keys
      x-mcp: false
      responses:
        "200":
          description: The keys, without their secrets.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Key" } }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: create_key
      tags: [keys]
      summary: Make a workspace key
      description: >-
        Answers its `key`, which is never shown again.
      x-mcp: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, role]
              properties:
                name: { $ref: "#/components/schemas/Name" }
                role: { $ref: "#/components/schemas/Role" }
      responses:
        "201":
          description: The key.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: { $ref: "#/components/schemas/Key" }
        default: { $ref: "#/components/responses/Error" }
  /keys/{keyId}:
    parameters:
      - { name: keyId, in: path, required: true, schema: { type: string } }
    delete:
      operationId: revoke_key
      tags: [keys]
      summary: Revoke a workspace key
      description: >-
        It ends at once, on every replica. 409 for the last admin key.
      x-mcp: false
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }

  /sign-in:
    get:
      operationId: get_sign_in
      tags: [people]
      summary: Read the workspace's OpenID provider
      description: 404 if there is none, with the redirect to register at one.
      x-mcp: false
      responses:
        "200": { $ref: "#/components/responses/SignIn" }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: set_sign_in
      tags: [people]
      summary: Set the workspace's OpenID provider
      description: >-
        The issuer's discovery document is read first, and a failure stores nothing. Another issuer
        ends every person's sign-ins. Keys go on working.
      x-mcp: false
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Provider" }
      responses:
        "200": { $ref: "#/components/responses/SignIn" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: delete_sign_in
      tags: [people]
      summary: Remove the workspace's OpenID provider
      description: Every person's sign-ins end at once. Keys go on working.
      x-mcp: false
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /people:
    get:
      operationId: list_people
      tags: [people]
      summary: List who has signed in
      description: Each as the provider last described them. An agent's `people` says who may use it.
      parameters:
        - { name: name, in: query, description: A part of the name or of the email., schema: { type: string } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of people.
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Person" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
  /people/{personId}:
    parameters:
      - { name: personId, in: path, required: true, description: A person's `id`., schema: { type: string } }
    get:
      operationId: get_person
      tags: [people]
      summary: Read a person
      x-mcp: false
      responses:
        "200":
          description: The person.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: { $ref: "#/components/schemas/Person" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: delete_person
      tags: [people]
      summary: Delete a person
      description: >-
        Ends their tokens, sessions and credentials at once. They can sign in again for as long as
        the provider and an agent's `people` let them.
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }

  /healthz:
    get:
      operationId: check_health
      summary: Tell whether this replica can serve
      description: 503 while its database is away, and after the encryption key has been changed.
      x-mcp: false
      security: []
      responses:
        "200":
          description: It can.
          content:
            text/plain:
              schema: { type: string }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    workspaceKey:
      type: http
      scheme: bearer
      description: A workspace key, such as `toolsmith-hub key` prints. A viewer's gets 403 for any change.

  parameters:
    agentId:
      { name: agentId, in: path, required: true, description: An agent's `id`., schema: { type: string } }
    toolId:
      { name: toolId, in: path, required: true, description: A catalog entry's `id`., schema: { type: string } }
    toolsetId:
      { name: toolsetId, in: path, required: true, description: A toolset's `id`., schema: { type: string } }
    approvalId:
      { name: approvalId, in: path, required: true, description: "A refusal's `data.approvalId`.", schema: { type: string } }
    changeId:
      { name: changeId, in: path, required: true, description: A change's `id`., schema: { type: string } }
    serverId:
      { name: serverId, in: path, required: true, description: An MCP server's `id`., schema: { type: string } }
    integrationId:
      name: integrationId
      in: path
      required: true
      description: A custom API's `id`, which is not its toolId.
      schema: { type: string }
    kind:
      { name: kind, in: query, schema: { $ref: "#/components/schemas/Kind" } }
    connectorId:
      name: connectorId
      in: query
      description: Only the entries of this MCP server, custom API or app.
      schema: { type: string }
    effect:
      { name: effect, in: query, schema: { $ref: "#/components/schemas/Effect" } }
    service:
      { name: service, in: query, schema: { type: string } }
    inToolset:
      { name: toolsetId, in: query, description: Only the tools of this toolset., schema: { type: string } }
    days:
      { name: days, in: query, schema: { $ref: "#/components/schemas/Days" } }
    search:
      name: search
      in: query
      description: A few words, such as "close issue". Gives at most the 1,000 best matches, best first.
      schema: { type: string }
    limit:
      { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
    cursor:
      name: cursor
      in: query
      description: The previous page's `meta.nextCursor`.
      schema: { type: string }

  responses:
    Error:
      description: A refusal or a failure.
      content:
        application/json:
          schema:
            type: object
            required: [status, code, message]
            properties:
              status: { type: integer, description: The HTTP status. }
              code: { type: string }
              message: { type: string }
              field: { type: string, description: "The place in the request that is wrong, such as `rules[0].services`." }
    Deleted:
      description: It is gone.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data:
                type: object
                required: [id, deleted, agents, agentCount]
                properties:
                  id: { type: string }
                  deleted: { const: true }
                  agents:
                    type: array
                    items: { $ref: "#/components/schemas/AgentCount" }
                    description: The first 20 of those that lost tools by it.
                  agentCount: { type: integer }
                  stillGranted: { type: boolean, description: A toolset still gives the disconnected tool. }
    Agent:
      description: The agent.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data: { $ref: "#/components/schemas/Agent" }
    SignIn:
      description: The provider.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data:
                allOf:
                  - $ref: "#/components/schemas/Provider"
                  - type: object
                    required: [scopes, authorizeParams, groupsClaim, admins, viewers, redirectUri, signInUrl]
                    properties:
                      redirectUri: { type: string, format: uri, description: To register at the provider. }
                      signInUrl: { type: string, format: uri, description: To hand out. It leads to a person's own page. }
    AgentWithKey:
      description: The agent, with its key.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data:
                allOf:
                  - $ref: "#/components/schemas/Agent"
                  - type: object
                    required: [key]
                    properties:
                      key: { type: string }
                      endedGraceUntil:
                        type: string
                        format: date-time
                        description: An earlier key was to work until then, and this rotation has ended it.
    Toolset:
      description: The toolset.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data: { $ref: "#/components/schemas/Toolset" }
    Approval:
      description: The approval. Only a read has `call`, which is null once it is denied or sent.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data:
                allOf:
                  - $ref: "#/components/schemas/Approval"
                  - type: object
                    properties:
                      call: { oneOf: [{ $ref: "#/components/schemas/HeldCall" }, { type: "null" }] }
    ToolChange:
      description: The change.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data: { $ref: "#/components/schemas/ToolChange" }
    Usage:
      description: The counts.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data:
                type: object
                required: [days, used, total]
                properties:
                  days: { type: integer }
                  used: { type: integer }
                  total: { type: integer }
    Connection:
      description: The agent's tool.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data: { $ref: "#/components/schemas/Connection" }
    Server:
      description: The server, with its tools.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data:
                allOf:
                  - $ref: "#/components/schemas/Server"
                  - type: object
                    required: [warnings, discoveredTools, awayTools, installedTools, installedToolIds]
                    properties:
                      warnings: { $ref: "#/components/schemas/Warnings" }
                      changes: { $ref: "#/components/schemas/Changes" }
                      awayTools:
                        type: array
                        items: { type: string }
                        description: Chosen, but not offered now. Each is installed again when it returns.
                      installedToolIds: { type: array, items: { type: string } }
                      installedTools:
                        type: array
                        items:
                          type: object
                          required: [name, toolId]
                          properties:
                            name: { type: string }
                            toolId: { type: string }
                      discoveredTools:
                        type: array
                        items:
                          allOf:
                            - $ref: "#/components/schemas/RemoteTool"
                            - type: object
                              required: [installed]
                              properties:
                                installed: { type: boolean }
    ApiTool:
      description: The custom API.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data: { $ref: "#/components/schemas/ApiTool" }
    AuthorizeUrl:
      description: Where to sign in.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data:
                type: object
                required: [authorizeUrl, redirectUri, expiresAt]
                properties:
                  authorizeUrl: { type: string, format: uri }
                  redirectUri: { type: string, format: uri, description: What a client of your own must have registered. }
                  expiresAt: { type: string, format: date-time }
    App:
      description: The app. Installing or updating it also says what the generator made of the document.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data:
                allOf:
                  - $ref: "#/components/schemas/App"
                  - type: object
                    properties:
                      warnings: { type: array, items: { type: string }, description: The first 100. }
                      changes: { $ref: "#/components/schemas/Changes" }
                      skipped:
                        type: array
                        items:
                          type: object
                          required: [method, path, reason]
                          properties:
                            method: { type: string }
                            path: { type: string }
                            reason: { type: string }

  schemas:
    Meta:
      type: object
      required: [nextCursor]
      properties:
        nextCursor: { type: [string, "null"], description: Null on the last page. }
    Name: { type: string, minLength: 1, maxLength: 100 }
    Label: { type: string, description: "The name, with the end of the id if another has the same name." }
    Kind:
      type: string
      enum: [mcp, api, integration]
      description: From an MCP server, a custom API or an app.
    Parameters:
      type: array
      items:
        type: object
        required: [name, type, required]
        properties:
          name: { type: string }
          type: { type: string }
          required: { type: boolean }
    Entry:
      type: object
      required: [id, name, description, kind, effect, service, parameters, origin, held, holderCount, lastUsedAt]
      properties:
        id: { type: string, description: The toolId. }
        name: { type: string }
        description: { type: string, description: Cut short in lists. }
        kind: { $ref: "#/components/schemas/Kind" }
        effect: { $ref: "#/components/schemas/Effect" }
        service: { type: string }
        parameters: { $ref: "#/components/schemas/Parameters" }
        held: { type: boolean, description: A change of it waits for approval. }
        holderCount: { type: integer }
        lastUsedAt: { $ref: "#/components/schemas/LastUse" }
        origin:
          type: object
          description: The connector that installed it.
          required: [id, name]
          properties:
            id: { type: string }
            name: { type: string }
    Agent:
      type: object
      required: [id, name, label, status, scripts, people, readsPerMinute, writesPerMinute, confirm,
        oldKeyUntil, mcpUrl, toolCount, toolsets, toolsetPins, createdAt]
      properties:
        id: { type: string }
        name: { type: string }
        status: { $ref: "#/components/schemas/AgentStatus" }
        scripts: { $ref: "#/components/schemas/Scripts" }
        people: { $ref: "#/components/schemas/People" }
        readsPerMinute: { $ref: "#/components/schemas/ReadsPerMinute" }
        writesPerMinute: { $ref: "#/components/schemas/WritesPerMinute" }
        confirm: { $ref: "#/components/schemas/Confirm" }
        label: { $ref: "#/components/schemas/Label" }
        oldKeyUntil: { type: [string, "null"], format: date-time, description: "When its previous key ends, while that still works." }
        toolCount: { type: integer, description: Those that it can call now. }
        toolsets: { $ref: "#/components/schemas/NamedList" }
        toolsetPins: { $ref: "#/components/schemas/ToolsetPins" }
        mcpUrl: { type: string, format: uri, description: "Its own MCP server, which takes its key and signs its `people` in." }
        createdAt: { type: string, format: date-time }
    ConnectionStatus: { type: string, enum: [active, inactive] }
    AgentStatus: { type: string, enum: [active, paused] }
    Scripts: { type: boolean, description: Whether it may run scripts over its tools. Off for a new agent. }
    People:
      type: object
      additionalProperties: false
      description: Who may sign in at its `mcpUrl`, and use it as themselves. Nobody, for a new agent. It replaces both lists.
      properties:
        groups: { type: array, maxItems: 1000, items: { type: string } }
        emails:
          type: array
          maxItems: 1000
          items: { type: string }
          description: Addresses, or domains as `*@example.com`. Only a verified email counts.
    ReadsPerMinute:
      type: [integer, "null"]
      minimum: 1
      maximum: 1000000
      description: For each person, and for its key. Null is no limit, as for a new agent.
    WritesPerMinute:
      type: [integer, "null"]
      minimum: 1
      maximum: 1000000
      description: The same for writes and deletes together.
    Confirm:
      type: array
      items: { type: string, enum: [write, delete] }
      description: Calls with these effects wait until someone approves them by a link. None, for a new agent.
    Effect: { type: string, enum: [read, write, delete] }
    Days: { type: integer, minimum: 1, maximum: 366, default: 30 }
    LastUse: { type: [string, "null"], format: date-time }
    ToolIds: { type: array, items: { type: string }, description: Catalog entries' ids. }
    Warnings: { type: array, items: { type: string } }
    NamedList:
      type: array
      items:
        type: object
        required: [id, name]
        properties:
          id: { type: string }
          name: { type: string }
    Pins:
      type: object
      additionalProperties: true
      description: >-
        Arguments fixed for this agent, by name, which it can neither see nor set. A string may hold
        {{agent.id}}, {{agent.name}}, {{workspace.id}}, {{workspace.name}}, {{person.email}} and
        {{person.subject}}. A call that has no such value is refused.
    ToolsetPins:
      type: object
      additionalProperties: { type: object, additionalProperties: true }
      description: The pins that come with toolsets, by the toolset's `id`.
    Connection:
      type: object
      required: [toolId, name, knownAs, kind, effect, connectorId, connectorName, status,
        toolExists, held, isConnected, toolsets, pins, toolsetPins, disputedPins, lastUsedAt]
      properties:
        toolId: { type: string }
        name: { type: string, description: In the catalog. }
        knownAs: { type: string, description: What the agent calls it. }
        kind: { $ref: "#/components/schemas/Kind" }
        effect: { $ref: "#/components/schemas/Effect" }
        connectorId: { type: string }
        connectorName: { type: string }
        status: { $ref: "#/components/schemas/ConnectionStatus" }
        toolExists: { type: boolean }
        held: { type: boolean }
        isConnected: { type: boolean, description: "It is granted directly, and so outlasts the agent's toolsets." }
        toolsets: { $ref: "#/components/schemas/NamedList" }
        pins: { $ref: "#/components/schemas/Pins" }
        toolsetPins: { $ref: "#/components/schemas/ToolsetPins" }
        disputedPins:
          type: array
          items: { type: string }
          description: The arguments that are pinned to different values. While there is one, its calls are refused.
        lastUsedAt: { $ref: "#/components/schemas/LastUse" }
    Holder:
      type: object
      required: [agentId, name, knownAs, status, isConnected, lastUsedAt]
      properties:
        agentId: { type: string }
        name: { type: string }
        knownAs: { type: string }
        status: { $ref: "#/components/schemas/ConnectionStatus" }
        isConnected: { type: boolean }
        lastUsedAt: { $ref: "#/components/schemas/LastUse" }
    AgentTotal: { type: integer, description: "All the agents that it reaches, of which `agents` names the first 20." }
    AgentCount:
      type: object
      description: "An agent, and how many of its tools are concerned."
      required: [id, name, toolCount]
      properties:
        id: { type: string }
        name: { type: string }
        toolCount: { type: integer }
    ToolList:
      type: object
      required: [tools, bytes]
      properties:
        tools: { type: array, items: { type: object } }
        bytes: { type: integer }
    CallResult:
      type: object
      required: [isError, content, structuredContent, note, httpStatus, durationMs]
      properties:
        isError: { type: boolean }
        content: { type: array, items: { type: object }, description: "MCP's blocks. Bytes are of the type `blob`." }
        structuredContent: {}
        note: { type: [object, "null"], description: What the server says about the answer. }
        httpStatus: { type: [integer, "null"] }
        durationMs: { type: integer }

    Rules:
      type: array
      maxItems: 100
      items:
        type: object
        required: [connectorId]
        additionalProperties: false
        properties:
          connectorId: { type: string, description: "The `id` of an MCP server, a custom API or an app." }
          effects:
            type: array
            minItems: 1
            items: { $ref: "#/components/schemas/Effect" }
            description: Every effect, if omitted.
          services:
            type: array
            minItems: 1
            items: { type: string }
            description: Every service, if omitted.
    Toolset:
      type: object
      required: [id, name, toolIds, rules, toolCount, agents, createdAt]
      properties:
        id: { type: string }
        name: { type: string }
        toolIds: { $ref: "#/components/schemas/ToolIds" }
        rules: { $ref: "#/components/schemas/Rules" }
        toolCount: { type: integer, description: Its tools that are in the catalog now. }
        agents: { $ref: "#/components/schemas/NamedList" }
        createdAt: { type: string, format: date-time }

    Difference:
      type: object
      description: One finding of `toolsmith diff`.
      required: [breaking, path, message]
      properties:
        breaking: { type: boolean }
        path: { type: [string, "null"], description: Where in the arguments or the answer. }
        message: { type: string }
    ToolReport:
      type: object
      required: [toolId, name, breaking, differences, heldChangeId, agents, agentCount]
      properties:
        toolId: { type: string }
        name: { type: string }
        breaking: { type: boolean }
        differences: { type: array, items: { $ref: "#/components/schemas/Difference" } }
        heldChangeId: { type: [string, "null"], description: Set if the tool is now held. }
        agents: { $ref: "#/components/schemas/NamedList" }
        agentCount: { $ref: "#/components/schemas/AgentTotal" }
    Changes:
      type: array
      items: { $ref: "#/components/schemas/ToolReport" }
      description: What this request changed in each tool, and the agents that it reaches.
    ChangeStatus:
      type: string
      enum: [held, approved, superseded, reverted, withdrawn]
      description: A held change is `withdrawn` while its tool is out of the catalog, or no agent has it.
    ToolChange:
      type: object
      required: [id, toolId, name, connectorId, connectorName, status, reasons, differences, agents,
        agentCount, approvedBy, approvedAt, createdAt]
      properties:
        id: { type: string }
        toolId: { type: string }
        name: { type: string }
        connectorId: { type: string }
        connectorName: { type: string }
        status: { $ref: "#/components/schemas/ChangeStatus" }
        reasons: { type: array, items: { type: string } }
        differences: { type: array, items: { $ref: "#/components/schemas/Difference" } }
        agents: { $ref: "#/components/schemas/NamedList" }
        agentCount: { $ref: "#/components/schemas/AgentTotal" }
        approvedBy: { type: [string, "null"] }
        approvedAt: { type: [string, "null"], format: date-time }
        createdAt: { type: string, format: date-time }

    Approval:
      type: object
      required: [id, url, agentId, agentName, callerName, toolName, effect, status, createdAt, expiresAt]
      properties:
        id: { type: string }
        url: { type: string, format: uri, description: The page on which it is decided. }
        agentId: { type: string }
        agentName: { type: string }
        callerName: { type: string, description: "The agent's name, or that of the admin in the playground." }
        toolName: { type: string, description: As the agent knows the tool. }
        effect: { $ref: "#/components/schemas/Effect" }
        status: { type: string, enum: [pending, approved, denied, used] }
        createdAt: { type: string, format: date-time }
        expiresAt: { type: string, format: date-time }
    HeldCall:
      type: object
      required: [name, effect, connectorName, route, arguments, writes]
      properties:
        name: { type: string }
        effect: { $ref: "#/components/schemas/Effect" }
        connectorName: { type: [string, "null"] }
        route: { type: [string, "null"], description: "An app's operation, as `DELETE /pets/{id}`." }
        arguments:
          type: array
          items:
            type: object
            required: [name, json, pinned]
            properties:
              name: { type: string }
              json: { type: string, description: "The value as JSON text. A secret pin is `[REDACTED]`." }
              pinned: { type: boolean }
        writes:
          type: array
          items: { $ref: "#/components/schemas/HeldCall" }
          description: The writes that a script or a job may make. Their only arguments are their pins.
        mostCalls: { type: integer, description: How often one of `writes` may be made. }

    ActivityKind: { type: string, enum: [call, refusal, change] }
    Activity:
      type: object
      required: [id, at, kind, actor, actorId, actorName, action, agentId, agentName, connectorId,
        connectorName, toolId, toolName, detail, outcome, httpStatus, durationMs]
      properties:
        id: { type: string }
        at: { type: string, format: date-time }
        kind: { $ref: "#/components/schemas/ActivityKind" }
        actor: { type: string, enum: [agent, person, key, hub] }
        actorId: { type: [string, "null"] }
        actorName: { type: string }
        action: { type: string, description: "`call_tool`, `hold_tool`, `gain_tools`, `lose_tools`, or an operation's id." }
        agentId: { type: [string, "null"] }
        agentName: { type: [string, "null"] }
        connectorId: { type: [string, "null"] }
        connectorName: { type: [string, "null"] }
        toolId: { type: [string, "null"] }
        toolName: { type: [string, "null"] }
        detail: { type: [string, "null"] }
        outcome: { type: string, description: "`ok`, `error` (the remote's own), `cancelled`, or a refusal's code." }
        httpStatus: { type: [integer, "null"] }
        durationMs: { type: integer }
    Day:
      type: object
      required: [day, calls, errors]
      properties:
        day: { type: string, format: date }
        calls: { type: integer }
        errors: { type: integer }
    Overview:
      type: object
      required: [agentCount, toolCount, heldChangeCount, connectors, orphans, days]
      properties:
        agentCount: { type: integer }
        toolCount: { type: integer }
        heldChangeCount: { type: integer }
        connectors: { type: array, items: { $ref: "#/components/schemas/Connector" } }
        orphans:
          type: array
          items: { $ref: "#/components/schemas/AgentCount" }
          description: The agents with active tools that have left the catalog.
        days: { type: array, items: { $ref: "#/components/schemas/Day" } }

    Connector:
      type: object
      required: [id, kind, name, status, lastError, toolCount, createdAt]
      properties:
        id: { type: string }
        kind: { $ref: "#/components/schemas/Kind" }
        name: { type: string }
        status: { type: string, enum: [connected, pending_auth, needs_reauth, error, untried, draft, enabled, paused] }
        lastError: { type: [string, "null"] }
        toolCount: { type: integer }
        createdAt: { type: string, format: date-time }
    Service:
      type: object
      required: [name, toolCount]
      properties:
        name: { type: string }
        toolCount: { type: integer }
    ConnectorDetails:
      allOf:
        - $ref: "#/components/schemas/Connector"
        - type: object
          required: [services, agents, toolsets]
          properties:
            services: { type: array, items: { $ref: "#/components/schemas/Service" } }
            agents: { type: array, items: { $ref: "#/components/schemas/AgentCount" } }
            toolsets: { $ref: "#/components/schemas/NamedList" }
    Pairs:
      description: Names with values. In a list, a name may be repeated. A header's value may hold the placeholders of a pin, such as {{person.email}}.
      anyOf:
        - { type: object, additionalProperties: { type: string } }
        - type: array
          items:
            type: object
            required: [name, value]
            additionalProperties: false
            properties:
              name: { type: string }
              value: { type: string }

    Auth:
      type: object
      description: The credential, which is stored encrypted and never shown. None, if omitted.
      required: [type]
      additionalProperties: false
      properties:
        type:
          type: string
          enum: [none, bearer, basic, headers, client_credentials, oauth]
          description: "`client_credentials` is not for MCP servers."
        personal:
          type: boolean
          description: >-
            For `bearer`, `basic` and `oauth`: each person connects their own account, and an
            agent's key cannot call. Give a token or password only to an MCP server, to list its
            tools. A new `type`, `tokenUrl`, scheme, host or port drops everyone's.
        token: { type: string, description: For `bearer`. }
        username: { type: string, description: For `basic`. }
        password: { type: string, description: For `basic`. }
        headers:
          type: object
          additionalProperties: { type: string }
          description: For `headers`, the secret headers by name.
        clientId: { type: string, description: "With `oauth` and none, the hub registers itself at an MCP server's issuer." }
        authorizationUrl: { type: string, description: "For `oauth`, except on an MCP server." }
        tokenUrl: { type: string, description: "For `client_credentials`, and with `authorizationUrl`." }
        tokenParams:
          type: object
          additionalProperties: { type: string }
          description: "For `client_credentials`, more parameters, such as audience."
        authorizeParams:
          type: object
          additionalProperties: { type: string }
          description: "For `oauth`, more parameters of the sign-in, such as access_type: offline."
        clientSecret: { type: string }
        scopes:
          type: array
          items: { type: string }
          description: With `oauth` and none, those that the server asks for.
    ServerUrl:
      type: string
      description: The server's Streamable HTTP endpoint, such as https://example.com/mcp.
    RemoteTool:
      type: object
      required: [name, description, effect]
      properties:
        name: { type: string }
        effect: { $ref: "#/components/schemas/Effect" }
        description: { type: string }
        parameters: { $ref: "#/components/schemas/Parameters" }
    Server:
      type: object
      required: [id, name, url, auth, headers, status, lastError, createdAt]
      properties:
        id: { type: string }
        name: { type: string }
        url: { $ref: "#/components/schemas/ServerUrl" }
        auth: { $ref: "#/components/schemas/Auth" }
        headers: { $ref: "#/components/schemas/Pairs" }
        status: { type: string, enum: [connected, pending_auth, needs_reauth, error] }
        lastError: { type: [string, "null"] }
        createdAt: { type: string, format: date-time }

    ToolName:
      type: string
      pattern: "^[A-Za-z0-9_-]{1,64}$"
      description: What agents call the tool, such as find_order.
    ToolDescription:
      type: string
      minLength: 1
      maxLength: 4000
      description: Tells an agent what the tool does and when to use it.
    Request:
      type: object
      description: >-
        Any value may hold `{{name}}` placeholders, each naming a variable, but for the URL's
        scheme, host and port. Values are encoded for their place.
      additionalProperties: false
      properties:
        method: { type: string, enum: [GET, HEAD, POST, PUT, PATCH, DELETE] }
        url: { type: string, description: "Such as https://api.example.com/orders/{{order}}." }
        auth: { $ref: "#/components/schemas/Auth" }
        headers: { $ref: "#/components/schemas/Pairs" }
        params: { $ref: "#/components/schemas/Pairs" }
        body:
          description: >-
            JSON, in which a string that is just one placeholder takes the variable's own type.
            With a Content-Type header for a form, an object of strings; for text or XML, a string.
            Null for none.
    Variables:
      type: array
      maxItems: 100
      items:
        type: object
        required: [name]
        additionalProperties: false
        properties:
          name: { type: string, pattern: "^[A-Za-z0-9_.-]{1,64}$" }
          type: { type: string, enum: [string, number, integer, boolean, array, object], default: string }
          description: { type: string, description: What the model reads. An `ai` variable needs one to be enabled. }
          required:
            type: boolean
            default: false
            description: A parameter, header or JSON member that is just an absent variable is left out.
          source:
            type: string
            enum: [ai, constant, context]
            default: ai
            description: "Who fills it: the model, `value` or `context`."
          value: { description: "A constant's value. With `writeOnly` and none, the stored one is kept." }
          writeOnly: { type: boolean, description: "The constant is a secret string, never shown again." }
          context: { type: string, enum: [agent.id, agent.name, workspace.id, workspace.name, person.email, person.subject] }
    ApiTool:
      type: object
      required: [id, name, description, status, toolId, request, variables, createdAt]
      properties:
        id: { type: string, description: The integrationId. }
        name: { $ref: "#/components/schemas/ToolName" }
        description: { $ref: "#/components/schemas/ToolDescription" }
        status: { type: string, enum: [draft, enabled, paused] }
        toolId: { type: [string, "null"], description: Null for a draft. }
        request: { $ref: "#/components/schemas/Request" }
        variables: { $ref: "#/components/schemas/Variables" }
        changes: { $ref: "#/components/schemas/Changes" }
        createdAt: { type: string, format: date-time }
    Trial:
      type: object
      required: [outcome, httpStatus, request]
      properties:
        outcome: { type: string, enum: [dry_run, success, http_error, unreachable, timeout, too_large, failed] }
        httpStatus: { type: [integer, "null"] }
        request:
          type: object
          required: [method, url, headers, body]
          properties:
            method: { type: string }
            url: { type: string }
            headers: { type: object, additionalProperties: { type: string } }
            body: { type: [string, "null"] }
        response: { description: "The answer's JSON or text, cut at 16,000 characters; or why there is none." }

    AppSettings:
      type: object
      properties:
        name: { $ref: "#/components/schemas/Name" }
        document:
          type: [string, object]
          description: The OpenAPI document, as JSON or as YAML text.
        documentUrl: { type: string, description: "Where to fetch the document from, once." }
        gallery: { type: string, description: "The `id` of an app in the gallery, which also gives a name, a config and maybe a base URL." }
        baseUrl: { type: string, description: Replaces every server that the document names. }
        auth: { $ref: "#/components/schemas/Auth" }
        headers: { $ref: "#/components/schemas/Pairs" }
        config:
          type: [object, string]
          description: The keys of toolsmith.toml that shape tools and requests, as JSON or as TOML text.
    App:
      type: object
      required: [id, name, baseUrl, auth, headers, config, status, lastError, toolCount, createdAt]
      properties:
        id: { type: string }
        name: { type: string }
        baseUrl: { type: string }
        auth: { $ref: "#/components/schemas/Auth" }
        headers: { $ref: "#/components/schemas/Pairs" }
        config: { type: object }
        galleryConfig: { type: object, description: "The operator's config, which `config` can only narrow and add to." }
        status: { type: string, enum: [untried, connected, error, pending_auth, needs_reauth], description: "How its last call with this address and credential went. The last two call for start_connector_oauth." }
        lastError: { type: [string, "null"] }
        toolCount: { type: integer }
        createdAt: { type: string, format: date-time }
    GalleryApp:
      type: object
      required: [id, name, description, toolCount, baseUrl]
      properties:
        id: { type: string }
        name: { type: string }
        description: { type: string }
        toolCount: { type: integer }
        baseUrl: { type: [string, "null"] }

    Provider:
      type: object
      required: [issuer, clientId]
      properties:
        issuer: { type: string, format: uri, description: "It is https, or on loopback." }
        clientId: { type: string }
        clientSecret:
          type: [string, "null"]
          description: It reads as `[REDACTED]`, which keeps it if it is sent back with the same issuer.
        scopes:
          type: array
          items: { type: string }
          description: By default `openid`, `profile` and `email`, with `groups` and `offline_access` if the provider lists them.
        authorizeParams:
          type: object
          additionalProperties: { type: string }
          description: More parameters of the authorization request.
        groupsClaim: { type: string, default: groups, description: "A claim's name, or a path such as `realm_access.roles`." }
        admins: { type: array, items: { type: string }, description: The groups that are admins of the panel. }
        viewers: { type: array, items: { type: string }, description: The groups that are its viewers. }
    Person:
      type: object
      required: [id, name, email, emailVerified, groups, issuer, subject, createdAt, checkedAt]
      properties:
        id: { type: string, description: The personId. }
        name: { type: string }
        email: { type: [string, "null"] }
        emailVerified: { type: boolean }
        groups: { type: array, items: { type: string } }
        issuer: { type: string }
        subject: { type: string }
        createdAt: { type: string, format: date-time }
        checkedAt: { type: string, format: date-time, description: When the provider last said all this. }
    Role: { type: string, enum: [admin, viewer] }
    Key:
      type: object
      required: [id, name, label, role, createdAt]
      properties:
        id: { type: string }
        name: { type: string }
        label: { $ref: "#/components/schemas/Label" }
        role: { $ref: "#/components/schemas/Role" }
        key: { type: string, description: Only in the answer that makes it. }
        createdAt: { type: string, format: date-time }
