# The tools and resources that the conformance suite asks a server for, as a REST API.
openapi: 3.1.0
info: {title: Conformance fixture, version: "1"}
paths:
  /text:
    get: {operationId: test_simple_text, summary: Get a line of text}
  /image:
    get: {operationId: test_image_content, summary: Get an image}
  /audio:
    get: {operationId: test_audio_content, summary: Get a sound}
  /file:
    get: {operationId: test_embedded_resource, summary: Get a file}
  /failure:
    get: {operationId: test_error_handling, summary: Fail}
  /data/{id}:
    get:
      operationId: get_data
      summary: Get a record
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
  # The suite calls these to see that nothing comes that it did not ask for, and that input which
  # the server did not ask for is ignored.
  /text/logging:
    get: {operationId: test_logging_tool, summary: Answer with no log message}
  /text/streaming:
    get: {operationId: test_streaming_elicitation, summary: Answer with no request to the client}
  /text/input:
    get: {operationId: test_input_required_result_elicitation, summary: Answer with no further input}
