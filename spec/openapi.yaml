# Written from routes.py by `python -m tests.remote.openapi`.
openapi: 3.1.0
info: {title: Session stores over HTTP, version: '1', description: 'The routes of one store. An operationId
    names a contract and its operation, whose rules are in requirements/; those of HTTP itself are in
    requirements/http.md. Each path parameter is one percent-encoded segment of UTF-8. A client may repeat
    an operation marked x-repeatable.'}
servers:
- url: http://127.0.0.1:8080/stores/{store}
  variables:
    store: {default: main, description: A store is empty until it is written.}
security:
- bearer: []
tags:
- {name: store, description: What every server has.}
- {name: transcript, description: 'Messages by session: the smallest conforming server.'}
- {name: snapshots, description: Whole sessions by workspace and id. A save replaces the whole.}
- {name: rows, description: 'Workspaces, sessions, entries and blobs.'}
- {name: lifecycle, description: 'Records, the transcripts that they hold, and archives.'}
paths:
  /capabilities:
    get:
      operationId: store.capabilities
      tags: [store]
      x-repeatable: true
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema: {$ref: schemas/capabilities.json}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /scratch:
    delete:
      operationId: store.drop_scratch
      tags: [store]
      description: Removes the whole store if its name begins with tck_, else refuses. Served only if
        the capabilities list it.
      responses:
        '204': {description: Done.}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /transcripts/{id}:
    post:
      operationId: transcript.append
      tags: [transcript]
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: array
              items: {$ref: schemas/message.json}
      responses:
        '204':
          description: Done.
          links:
            read:
              operationId: transcript.read
              parameters: {id: $request.path.id}
            delete:
              operationId: transcript.delete
              parameters: {id: $request.path.id}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
    get:
      operationId: transcript.read
      tags: [transcript]
      description: An absent session is an empty list, never a 404.
      x-repeatable: true
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      - name: last
        in: query
        required: false
        schema: {type: integer, minimum: 0}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/message.json}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
    delete:
      operationId: transcript.delete
      tags: [transcript]
      description: An absent session is no error.
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '204':
          description: Done.
          links:
            read:
              operationId: transcript.read
              parameters: {id: $request.path.id}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /transcripts:
    get:
      operationId: transcript.list_ids
      tags: [transcript]
      description: Served only if the capabilities list it.
      x-repeatable: true
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {type: string}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /sessions/{workspace}:
    get:
      operationId: snapshots.list
      tags: [snapshots]
      description: Every id, or with `page` one page of ids.
      x-repeatable: true
      parameters:
      - name: workspace
        in: path
        required: true
        schema: {type: string, minLength: 1}
      - name: page
        in: query
        required: false
        schema: {type: integer, minimum: 0}
      - name: pageSize
        in: query
        required: false
        schema: {type: integer, minimum: 1}
      - name: order
        in: query
        required: false
        schema:
          enum: [asc, desc]
      - name: sortBy
        in: query
        required: false
        schema:
          enum: [lastActiveAt, createdAt]
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                anyOf:
                - type: array
                  items: {type: string}
                - $ref: schemas/page.json
                  properties:
                    items:
                      type: array
                      items: {type: string}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /sessions/{workspace}/recent:
    get:
      operationId: snapshots.list_recent_meta
      tags: [snapshots]
      x-repeatable: true
      parameters:
      - name: workspace
        in: path
        required: true
        schema: {type: string, minLength: 1}
      - name: limit
        in: query
        required: true
        schema: {type: integer, minimum: 0}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {type: string}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /sessions/{workspace}/{id}:
    put:
      operationId: snapshots.save
      tags: [snapshots]
      description: The body's id is the path's. Under `conflicts`, If-Match gives the one ETag that the
        client last saw; without it the client expects absence, and says so by If-None-Match. Where that
        no longer holds the reply is 412, unless the stored content is equal already.
      x-repeatable: true
      parameters:
      - name: workspace
        in: path
        required: true
        schema: {type: string, minLength: 1}
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      - name: If-Match
        in: header
        required: false
        schema: {type: string}
      - name: If-None-Match
        in: header
        required: false
        schema: {const: '*'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/snapshot.json}
      responses:
        '204':
          description: Done.
          headers:
            ETag:
              description: The revision. Required under `conflicts`.
              schema: {type: string}
          links:
            load:
              operationId: snapshots.load
              parameters: {workspace: $request.path.workspace, id: $request.path.id}
            delete:
              operationId: snapshots.delete
              parameters: {workspace: $request.path.workspace, id: $request.path.id}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
    get:
      operationId: snapshots.load
      tags: [snapshots]
      x-repeatable: true
      parameters:
      - name: workspace
        in: path
        required: true
        schema: {type: string, minLength: 1}
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema: {$ref: schemas/live-snapshot.json}
          headers:
            ETag:
              description: The revision. Required under `conflicts`.
              schema: {type: string}
        '404': {$ref: '#/components/responses/Absent'}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
    delete:
      operationId: snapshots.delete
      tags: [snapshots]
      parameters:
      - name: workspace
        in: path
        required: true
        schema: {type: string, minLength: 1}
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '204':
          description: Done.
          links:
            load:
              operationId: snapshots.load
              parameters: {workspace: $request.path.workspace, id: $request.path.id}
        '404': {$ref: '#/components/responses/Absent'}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/workspaces:
    post:
      operationId: rows.upsert_workspace
      tags: [rows]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/workspace-row.json}
      responses:
        '204': {description: Done.}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
    get:
      operationId: rows.list_workspaces
      tags: [rows]
      x-repeatable: true
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/workspace-row.json}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/workspaces/{id}:
    get:
      operationId: rows.get_workspace
      tags: [rows]
      x-repeatable: true
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema: {$ref: schemas/workspace-row.json}
        '404': {$ref: '#/components/responses/Absent'}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/sessions:
    post:
      operationId: rows.create_session
      tags: [rows]
      x-repeatable: true
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/session-row.json}
      responses:
        '204':
          description: Done.
          links:
            get_session:
              operationId: rows.get_session
              parameters: {id: $request.body#/id}
            delete_session:
              operationId: rows.delete_session
              parameters: {id: $request.body#/id}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
    get:
      operationId: rows.list_sessions
      tags: [rows]
      x-repeatable: true
      parameters:
      - name: workspaceKey
        in: query
        required: false
        schema: {type: string, minLength: 1}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: schemas/session-row.json
                  required: [workspaceKey, entryCount]
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/sessions/{id}:
    get:
      operationId: rows.get_session
      tags: [rows]
      x-repeatable: true
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                $ref: schemas/session-row.json
                required: [workspaceKey, entryCount]
        '404': {$ref: '#/components/responses/Absent'}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
    patch:
      operationId: rows.touch_session
      tags: [rows]
      description: A field that is left out stays as it is.
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                leafId: {type: string}
                lastActiveAt: {type: integer}
                title: {type: string}
                titleSource:
                  enum: [custom, ai, derived]
                config: {}
                archived: {type: boolean}
                pinned: {type: boolean}
                pinGroup: {type: string}
                tags:
                  type: array
                  items: {type: string}
                extra: {type: object}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: object
                properties:
                  leafPersisted: {type: boolean}
                required: [leafPersisted]
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
    delete:
      operationId: rows.delete_session
      tags: [rows]
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '204':
          description: Done.
          links:
            get_session:
              operationId: rows.get_session
              parameters: {id: $request.path.id}
        '404': {$ref: '#/components/responses/Absent'}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/recent:
    get:
      operationId: rows.list_recent_session_ids
      tags: [rows]
      x-repeatable: true
      parameters:
      - name: workspaceKey
        in: query
        required: false
        schema: {type: string, minLength: 1}
      - name: limit
        in: query
        required: true
        schema: {type: integer, minimum: 0}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {type: string}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/session-ids:
    get:
      operationId: rows.list_all_session_ids
      tags: [rows]
      x-repeatable: true
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {type: string}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/sessions/{id}/entries:
    post:
      operationId: rows.append_entry
      tags: [rows]
      x-repeatable: true
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/entry-input.json}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema: {type: integer, minimum: 0}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
    get:
      operationId: rows.load_entries
      tags: [rows]
      x-repeatable: true
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      - name: sinceSeq
        in: query
        required: false
        schema: {type: integer}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/entry-row.json}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/sessions/{id}/batches:
    post:
      operationId: rows.append_entries
      tags: [rows]
      description: Served only if the capabilities list it.
      x-repeatable: true
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: array
              items: {$ref: schemas/entry-input.json}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {type: integer, minimum: 0}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/sessions/{id}/tail:
    get:
      operationId: rows.load_tail_entries
      tags: [rows]
      x-repeatable: true
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      - name: count
        in: query
        required: true
        schema: {type: integer, minimum: 0}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/entry-row.json}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/sessions/{id}/earlier:
    get:
      operationId: rows.load_entries_before
      tags: [rows]
      x-repeatable: true
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      - name: beforeSeq
        in: query
        required: true
        schema: {type: integer}
      - name: limit
        in: query
        required: true
        schema: {type: integer, minimum: 0}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/entry-row.json}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/sessions/{id}/lookup:
    post:
      operationId: rows.load_entries_by_ids
      tags: [rows]
      description: The body lists entry ids.
      x-repeatable: true
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: array
              items: {type: string}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/entry-row.json}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/sessions/{id}/count:
    get:
      operationId: rows.get_entry_count
      tags: [rows]
      x-repeatable: true
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema: {type: integer, minimum: 0}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/sessions/{id}/count/{type}:
    get:
      operationId: rows.count_entries_by_type
      tags: [rows]
      x-repeatable: true
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      - name: type
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema: {type: integer, minimum: 0}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/blobs:
    post:
      operationId: rows.put_blobs
      tags: [rows]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: array
              items:
                type: object
                required: [hash, content]
                properties:
                  hash: {type: string, minLength: 1}
                  content: {type: string}
      responses:
        '204': {description: Done.}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /rows/blobs/lookup:
    post:
      operationId: rows.get_blobs
      tags: [rows]
      description: The body lists hashes.
      x-repeatable: true
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: array
              items: {type: string}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {type: string}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /lifecycle/records:
    get:
      operationId: lifecycle.list_records
      tags: [lifecycle]
      x-repeatable: true
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/keyed-record.json}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /lifecycle/records/{key}:
    put:
      operationId: lifecycle.put_record
      tags: [lifecycle]
      parameters:
      - name: key
        in: path
        required: true
        schema: {type: string, minLength: 1}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/record.json}
      responses:
        '204':
          description: Done.
          links:
            get_record:
              operationId: lifecycle.get_record
              parameters: {key: $request.path.key}
            delete_record:
              operationId: lifecycle.delete_record
              parameters: {key: $request.path.key}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
    get:
      operationId: lifecycle.get_record
      tags: [lifecycle]
      x-repeatable: true
      parameters:
      - name: key
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema: {$ref: schemas/record.json}
        '404': {$ref: '#/components/responses/Absent'}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
    delete:
      operationId: lifecycle.delete_record
      tags: [lifecycle]
      parameters:
      - name: key
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/archive.json}
          links:
            get_record:
              operationId: lifecycle.get_record
              parameters: {key: $request.path.key}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /lifecycle/records/{key}/route:
    get:
      operationId: lifecycle.resolve_route
      tags: [lifecycle]
      x-repeatable: true
      parameters:
      - name: key
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema: {$ref: schemas/route.json}
        '404': {$ref: '#/components/responses/Absent'}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /lifecycle/records/{key}/reset:
    post:
      operationId: lifecycle.reset_record
      tags: [lifecycle]
      parameters:
      - name: key
        in: path
        required: true
        schema: {type: string, minLength: 1}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/record.json}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/archive.json}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /lifecycle/transcripts:
    get:
      operationId: lifecycle.list_transcripts
      tags: [lifecycle]
      x-repeatable: true
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {type: string}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /lifecycle/transcripts/{id}:
    post:
      operationId: lifecycle.append_event
      tags: [lifecycle]
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: schemas/event.json}
      responses:
        '204': {description: Done.}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
    get:
      operationId: lifecycle.load_events
      tags: [lifecycle]
      x-repeatable: true
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/event.json}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /lifecycle/maintenance:
    post:
      operationId: lifecycle.maintain
      tags: [lifecycle]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                now: {type: integer}
                maxAgeMs: {type: integer, minimum: 1}
                maxRecords: {type: integer, minimum: 1}
                keep:
                  type: array
                  items: {type: string}
                  default: []
              required: [now]
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/archive.json}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /lifecycle/archives:
    get:
      operationId: lifecycle.list_archives
      tags: [lifecycle]
      x-repeatable: true
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/archive.json}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
  /lifecycle/archives/{name}:
    get:
      operationId: lifecycle.read_archive
      tags: [lifecycle]
      x-repeatable: true
      parameters:
      - name: name
        in: path
        required: true
        schema: {type: string, minLength: 1}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: schemas/event.json}
        '404': {$ref: '#/components/responses/Absent'}
        4XX: {$ref: '#/components/responses/Refused'}
        5XX: {$ref: '#/components/responses/Failed'}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  responses:
    Absent:
      description: There is no such item. The problem's kind is NotFound; any other 404 is a failure.
      content:
        application/problem+json:
          schema: {$ref: schemas/problem.json}
    Refused:
      description: Nothing was changed. 400 InvalidInput; 401 no valid token; 403 outside the token's
        scope; 404 NotFound, or with no kind an unknown path; 412 Conflict; 413 too large.
      content:
        application/problem+json:
          schema: {$ref: schemas/problem.json}
    Failed:
      description: 500 Corrupt; 503 Unavailable. A write is whole or absent. Never due to bad input.
      content:
        application/problem+json:
          schema: {$ref: schemas/problem.json}
