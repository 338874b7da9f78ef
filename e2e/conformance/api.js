// The API of openapi.yaml, on loopback.

import { once } from "node:events";
import { createServer } from "node:http";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
const SILENCE = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=";

/** By a path's first segment: the status, the media type and the body. */
const ANSWERS = {
  text: () => [200, "text/plain", "A line of text."],
  image: () => [200, "image/png", Buffer.from(PIXEL, "base64")],
  audio: () => [200, "audio/wav", Buffer.from(SILENCE, "base64")],
  file: () => [200, "application/octet-stream", Buffer.from([0, 1, 2])],
  failure: () => [500, "text/plain", "This operation always fails."],
  data: (id) => [200, "application/json", JSON.stringify({ id })],
};

export async function startApi() {
  const server = createServer((request, response) => {
    const [, kind, id] = request.url.split("/");
    const [status, type, body] = ANSWERS[kind](id);
    response.writeHead(status, { "content-type": type }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
