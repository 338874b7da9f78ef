openapi: 3.1.0
info:
  title: toolsmith hub
  version: 1.0.0
  description: >-
    Gathers a workspace's tools and hands them to its agents. Connectors put entries in the
    catalog, and a connection lets one agent call one entry.
servers:
  - url: /
security:
  - workspaceKey: []
tags:
  - { name: catalog, description: The tools that the workspace has installed. }
  - { name: agents, description: Agents and their connections to the catalog. }
  - { name: servers, description: Remote MCP servers. }
  - { name: apis, description: Single HTTP endpoints as tools. }
  - { name: apps, description: Whole OpenAPI documents as tools. REST only. }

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
                          inputSchema: { type: object }
                          outputSchema: { type: object }
                          annotations: { type: object }
        default: { $ref: "#/components/responses/Error" }

  /agents:
    get:
      operationId: list_agents
      tags: [agents]
      summary: List the agents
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
                  data: { type: array, items: { $ref: "#/components/schemas/Agent" } }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: create_agent
      tags: [agents]
      summary: Create an agent
      description: >-
        Answers its `id`, its `mcpUrl` and its `key`, which is never shown again. The agent has no
        tools until connect_agent_tool gives it some.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { $ref: "#/components/schemas/Name" }
      responses:
        "201":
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
                      - { type: object, required: [key], properties: { key: { type: string } } }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}:
    parameters:
      - $ref: "#/components/parameters/agentId"
    delete:
      operationId: delete_agent
      tags: [agents]
      summary: Delete an agent
      description: Its key stops working and its connections go. The catalog is unchanged.
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/tools:
    parameters:
      - $ref: "#/components/parameters/agentId"
    get:
      operationId: list_agent_tools
      tags: [agents]
      summary: List an agent's connections
      description: >-
        The agent can call those whose `status` is `active` and whose `toolExists` is true.
        `toolExists` is false while the entry is out of the catalog, as a paused custom API is.
      x-mcp: { identity: [toolId] }
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of connections.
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
        list_available_agent_tools. The connection starts active. 409 if there is one.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [toolId]
              properties:
                toolId: { type: string, description: A catalog entry's `id`. }
      responses:
        "201": { $ref: "#/components/responses/Connection" }
        default: { $ref: "#/components/responses/Error" }
  /agents/{agentId}/tools/{toolId}:
    parameters:
      - $ref: "#/components/parameters/agentId"
      - $ref: "#/components/parameters/toolId"
    put:
      operationId: update_agent_tool_status
      tags: [agents]
      summary: Switch an agent's tool on or off
      description: >-
        Safe to repeat. `active` connects the entry if need be. `inactive` keeps the connection but
        hides the tool from the agent, and changes nothing if there is no connection.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [status]
              properties:
                status: { $ref: "#/components/schemas/ConnectionStatus" }
      responses:
        "200": { $ref: "#/components/responses/Connection" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: disconnect_agent_tool
      tags: [agents]
      summary: Take a tool from an agent
      description: Removes that one connection. The entry stays in the catalog, and other agents keep it.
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
      description: Every entry, with `isConnected` and `connectionStatus`.
      parameters:
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/connectorId"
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
                          required: [isConnected, connectionStatus]
                          properties:
                            isConnected: { type: boolean }
                            connectionStatus: { enum: [active, inactive, null] }
                  meta: { $ref: "#/components/schemas/Meta" }
        default: { $ref: "#/components/responses/Error" }

  /mcp-servers/preview:
    post:
      operationId: preview_mcp_server
      tags: [servers]
      summary: See a remote MCP server's tools
      description: >-
        Connects and lists them, and stores nothing. Use it to choose the `tools` for
        connect_mcp_server. A server that needs OAuth cannot be previewed: connect it.
      x-mcp: { effect: read, idempotent: true, records: /data/tools, identity: [name] }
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
                    required: [tools]
                    properties:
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
      summary: Rename an MCP server or replace its credential
      description: >-
        Its tools and their connections stay. A new `auth` is tried first, and kept only if the
        server takes it; one of type `oauth` needs start_mcp_server_oauth next.
      x-mcp: { idempotent: true }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: { $ref: "#/components/schemas/Name" }
                auth: { $ref: "#/components/schemas/Auth" }
      responses:
        "200": { $ref: "#/components/responses/Server" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: delete_mcp_server
      tags: [servers]
      summary: Delete an MCP server
      description: Removes it with its credentials, its catalog entries and every agent's connections to them.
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
        Updates the installed tools' descriptions and schemas; one that the server has dropped
        leaves the catalog. It installs nothing new: sync_mcp_server_tools does.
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
        "200":
          description: Where to sign in.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    type: object
                    required: [authorizeUrl, expiresAt]
                    properties:
                      authorizeUrl: { type: string, format: uri }
                      expiresAt: { type: string, format: date-time }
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
        give every secret again. Agents see an enabled tool's change at once.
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
      description: Its secrets, its catalog entry and its connections go too. pause_api_tool keeps them.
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
      description: Each becomes an entry of the kind `integration`. References to other files or URLs are not followed.
      x-mcp: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/AppSettings"
                - required: [name, document, baseUrl]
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
      summary: Change an app's name, document, base URL or credential
      description: >-
        What is left out stays. With a new document, a tool that keeps its name keeps its toolId and
        its connections. A base URL with another scheme, host or port needs the credential again.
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
      summary: Delete an app, with its entries and their connections
      x-mcp: false
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    workspaceKey:
      type: http
      scheme: bearer
      description: What `toolsmith-hub key` prints.

  parameters:
    agentId:
      { name: agentId, in: path, required: true, description: An agent's `id`., schema: { type: string } }
    toolId:
      { name: toolId, in: path, required: true, description: A catalog entry's `id`., schema: { type: string } }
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
    search:
      name: search
      in: query
      description: Only entries whose name or description holds this text.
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
                required: [id, deleted]
                properties:
                  id: { type: string }
                  deleted: { const: true }
    Connection:
      description: The connection.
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
                    required: [discoveredTools, installedTools, installedToolIds]
                    properties:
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
      required: [id, name, description, kind, parameters, origin]
      properties:
        id: { type: string, description: The toolId. }
        name: { type: string }
        description: { type: string, description: Cut short in lists. }
        kind: { $ref: "#/components/schemas/Kind" }
        parameters: { $ref: "#/components/schemas/Parameters" }
        origin:
          type: object
          description: The connector that installed it.
          required: [id, name]
          properties:
            id: { type: string }
            name: { type: string }
    Agent:
      type: object
      required: [id, name, mcpUrl, createdAt]
      properties:
        id: { type: string }
        name: { type: string }
        mcpUrl: { type: string, format: uri, description: "Its own MCP server, which takes its key." }
        createdAt: { type: string, format: date-time }
    ConnectionStatus: { type: string, enum: [active, inactive] }
    Connection:
      type: object
      required: [toolId, name, kind, status, toolExists]
      properties:
        toolId: { type: string }
        name: { type: string }
        kind: { $ref: "#/components/schemas/Kind" }
        status: { $ref: "#/components/schemas/ConnectionStatus" }
        toolExists: { type: boolean }

    Auth:
      type: object
      description: The credential, which is stored encrypted and never shown. None, if omitted.
      required: [type]
      additionalProperties: false
      properties:
        type:
          type: string
          enum: [none, bearer, basic, headers, oauth]
          description: "`oauth` is for MCP servers only."
        token: { type: string, description: For `bearer`. }
        username: { type: string, description: For `basic`. }
        password: { type: string, description: For `basic`. }
        headers:
          type: object
          additionalProperties: { type: string }
          description: For `headers`, the secret headers by name.
        clientId: { type: string, description: "For `oauth`. If omitted, the hub registers itself." }
        clientSecret: { type: string, description: "For `oauth`, if the client has one." }
        scopes:
          type: array
          items: { type: string }
          description: For `oauth`. If omitted, those that the server asks for.
    ServerUrl:
      type: string
      description: The server's Streamable HTTP endpoint, such as https://example.com/mcp.
    RemoteTool:
      type: object
      required: [name, description]
      properties:
        name: { type: string }
        description: { type: string }
        parameters: { $ref: "#/components/schemas/Parameters" }
    Server:
      type: object
      required: [id, name, url, auth, status, lastError, createdAt]
      properties:
        id: { type: string }
        name: { type: string }
        url: { $ref: "#/components/schemas/ServerUrl" }
        auth: { $ref: "#/components/schemas/Auth" }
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
        headers: { type: object, additionalProperties: { type: string } }
        params:
          type: object
          additionalProperties: { type: string }
          description: The query's parameters.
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
          value: { description: A constant's value. }
          writeOnly: { type: boolean, description: "The constant is a secret string, never shown again." }
          context: { type: string, enum: [agent.id, agent.name, workspace.id, workspace.name] }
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
        baseUrl: { type: string, description: Replaces every server that the document names. }
        auth: { $ref: "#/components/schemas/Auth" }
    App:
      type: object
      required: [id, name, baseUrl, auth, toolCount, createdAt]
      properties:
        id: { type: string }
        name: { type: string }
        baseUrl: { type: string }
        auth: { $ref: "#/components/schemas/Auth" }
        toolCount: { type: integer }
        createdAt: { type: string, format: date-time }
