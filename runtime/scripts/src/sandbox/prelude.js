// @ts-check
// Gives a script its functions, and returns those by which `mod.rs` drives it. A script can change
// what this code relies on, and harms only itself: the server checks all that it is sent.

/**
 * @typedef {object} Call
 * @property {string} name
 * @property {string} line What asks the server for it.
 * @property {string} [text] What follows that line: a new file's content.
 * @property {Error} error Made where the script called, so that it has that line.
 * @property {unknown[]} records
 * @property {(value: unknown) => void} resolve
 * @property {(error: unknown) => void} reject
 */

// oxlint-disable-next-line no-unused-expressions -- the file's value is this function
(/**
 * @param {(line: string) => void} send
 * @param {(text: string) => void} sendText
 * @param {number} callsAtOnce
 * @param {number} mostLines
 * @param {number} longestLine
 */
function install(send, sendText, callsAtOnce, mostLines, longestLine) {
  const { parse, stringify } = JSON;
  /** @type {(text: string) => unknown} */
  const rawJSON = Reflect.get(JSON, "rawJSON");

  // Numbers

  /** A number with more digits than a double holds. It computes as a double, and goes back exact. */
  class Decimal extends Number {
    #text;
    /** @param {string} text */
    constructor(text) {
      super(text);
      this.#text = text;
    }
    toJSON() {
      return rawJSON(this.#text);
    }
    toString() {
      return this.#text;
    }
  }

  Object.defineProperty(BigInt.prototype, "toJSON", {
    value() {
      return rawJSON(String(this));
    },
  });

  /** @param {string} text */
  const digitsOf = (text) => text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");

  /** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
  function exactNumber(_, value, context) {
    if (typeof value !== "number" || !context) return value;
    const { source } = context;
    if (/^-?\d+$/.test(source)) return Number.isSafeInteger(value) ? value : BigInt(source);
    const digits = digitsOf(source);
    const fits = digits.length <= 17 && digitsOf(value.toPrecision(digits.length || 1)) === digits;
    return fits && !isRounded(value) ? value : new Decimal(source);
  }

  /** Whether it would be written as an integer whose last digits may be wrong. @param {number} value */
  const isRounded = (value) => Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21;

  // Values on their way out. `JSON.stringify` alone would turn several kinds into `{}` or `null`.

  /** An object if each key makes a name of its own, and else pairs. @param {Map<unknown, unknown>} map */
  function ofMap(map) {
    const keys = [...map.keys()];
    const names = keys.filter((key) => Object(key) !== key && typeof key !== "symbol").map(String);
    if (new Set(names).size < keys.length) return [...map];
    // An object alone would put names that are numbers in their order, and undo a ranking.
    return new Proxy(Object.fromEntries(map), { ownKeys: () => names });
  }

  /** The text of a value that JSON has no form for. @param {unknown} value */
  function formless(value) {
    if (typeof value === "function") return `[function ${value.name}]`;
    if (typeof value === "symbol" || value instanceof RegExp) return String(value);
    if (typeof value === "number") return Number.isFinite(value) ? undefined : String(value);
    if (typeof value !== "object" || value === null) return undefined;
    const isOpaque = Symbol.toStringTag in value && Object.keys(value).length === 0;
    return isOpaque ? Object.prototype.toString.call(value) : undefined;
  }

  /** What holds the same in JSON's own kinds, if anything does. @type {(holder: any, key: string, value: unknown) => unknown} */
  function plain(holder, key, value) {
    if (typeof value === "string") return value.toWellFormed();
    // Its `toJSON` has made null of it.
    if (value === null && holder[key] instanceof Date) return NaN;
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) {
      // Names come after positions. Those of a pattern's match are not the script's own.
      const hasNames = Number.isNaN(Number(Object.keys(value).at(-1) ?? 0)) && !("input" in value);
      return hasNames ? { ...value } : value;
    }
    if (value instanceof Promise) throw new TypeError("a value is a promise: it lacks an `await`");
    if (value instanceof Number) return Number(value);
    if (value instanceof Map) return ofMap(value);
    if (value instanceof Set || value instanceof Iterator) return [...value];
    if (value instanceof ArrayBuffer) return [...new Uint8Array(value)];
    if (value instanceof DataView) return [...new Uint8Array(value.buffer, value.byteOffset, value.byteLength)];
    if (ArrayBuffer.isView(value)) return Object.values(value);
    if (value instanceof Error) {
      const names = Object.getOwnPropertyNames(value).filter((name) => name !== "stack");
      return Object.fromEntries([...names, "message"].map((name) => [name, Reflect.get(value, name)]));
    }
    return value;
  }

  /** @type {(this: unknown, key: string, value: unknown) => unknown} */
  function shown(key, given) {
    // Nearly every value is one of these, and a large result has a million.
    if (typeof given === "string") return given.toWellFormed();
    if (Number.isFinite(given) || (given && Object.getPrototypeOf(given) === Object.prototype)) return given;
    const value = plain(this, key, given);
    return formless(value) ?? value ?? null;
  }

  /** A call's arguments as JSON, and the name of the first that is left out for being undefined. @param {unknown} args */
  function encoded(args) {
    /** @type {string | undefined} */
    let leftOut;
    /** @type {(this: unknown, key: string, value: unknown) => unknown} */
    function argument(key, given) {
      const value = plain(this, key, given);
      const isItem = Array.isArray(this);
      const wrong = value === undefined && isItem ? "undefined" : formless(value);
      if (wrong) throw new RangeError(`${isItem ? "a list's item" : "the argument"} \`${key}\` is ${wrong}`);
      if (typeof value === "number" && isRounded(value)) {
        throw new RangeError(`the argument \`${key}\` is past 2^53, so it must be a BigInt, as in 12n`);
      }
      if (value === undefined) leftOut ??= key;
      return value;
    }
    const text = stringify(args ?? undefined, argument) ?? "{}";
    return { text, leftOut };
  }

  /** @param {unknown} value */
  function printed(value) {
    try {
      const isPlain = typeof value !== "object" || value instanceof Error;
      return isPlain ? String(value) : stringify(value, shown);
    } catch {
      return Object.prototype.toString.call(value);
    }
  }

  // Calls and sleeps

  /** Every call that has no answer yet. Those from `sent` on are waiting for their turn. */
  const calls = /** @type {Map<number, Call>} */ (new Map());
  let asked = 0;
  let sent = 0;
  let sleeps = /** @type {{until: number, wake: (value?: unknown) => void}[]} */ ([]);

  function sendWaiting() {
    while (sent < asked && calls.size - (asked - sent) < callsAtOnce) {
      const { line, text } = /** @type {Call} */ (calls.get(sent++));
      send(line);
      if (text !== undefined) sendText(text);
    }
  }

  /** @type {(everyPage: boolean, name?: unknown, ...rest: unknown[]) => Promise<unknown>} */
  function ask(everyPage, name, ...rest) {
    return new Promise((resolve, reject) => {
      if (typeof name !== "string") throw new TypeError("the first argument is a tool's name");
      const { text, leftOut } = encoded(rest.length > 0 ? rest[0] : {});
      const head = stringify({ id: asked, name, every_page: everyPage, left_out: leftOut }, shown);
      const line = `{"call":${head.slice(0, -1)},"arguments":${text}}}`;
      calls.set(asked++, { name, line, error: new Error(), records: [], resolve, reject });
      sendWaiting();
    });
  }

  /** @type {(path: unknown, form?: unknown) => Promise<unknown>} */
  function readFile(path, form = "text") {
    return new Promise((resolve, reject) => {
      if (typeof path !== "string") throw new TypeError("the first argument is a file's path");
      if (form !== "text" && form !== "json" && form !== "base64") {
        throw new TypeError("the second argument is 'text', 'json' or 'base64'");
      }
      const line = stringify({ read_file: { id: asked, path, form } }, shown);
      calls.set(asked++, { name: "readFile", line, error: new Error(), records: [], resolve, reject });
      sendWaiting();
    });
  }

  /** The bytes that a value stands for in a file, unless it is text or JSON. @type {(value: unknown, form: unknown) => Uint8Array | undefined} */
  function bytesOf(value, form) {
    if (form === "base64") {
      if (typeof value !== "string") throw new TypeError("base64 must be a string");
      return Uint8Array.fromBase64(value.replaceAll("-", "+").replaceAll("_", "/"));
    }
    if (!/^(text|json|utf-?8)$/i.test(String(form))) throw new TypeError("the third argument can only be 'base64'");
    if (value instanceof ArrayBuffer) return new Uint8Array(value);
    return value instanceof Uint8Array ? value : undefined;
  }

  /** @type {(path: unknown, value: unknown, form?: unknown) => Promise<unknown>} */
  function writeFile(path, value, form = "text") {
    return new Promise((resolve, reject) => {
      if (typeof path !== "string") throw new TypeError("the first argument is a file's path");
      if (value === undefined) throw new TypeError("the file's content is undefined");
      const base64 = bytesOf(value, form)?.toBase64();
      const text = base64 ?? (typeof value === "string" ? value.toWellFormed() : stringify(value, shown));
      const line = stringify({ write_file: { id: asked, path, is_base64: base64 !== undefined } }, shown);
      calls.set(asked++, { name: "writeFile", line, text, error: new Error(), records: [], resolve, reject });
      sendWaiting();
    });
  }

  /** @type {(id: number, kind: string, text: string, hasLongNumber: boolean) => void} */
  function deliver(id, kind, text, hasLongNumber) {
    const call = /** @type {Call} */ (calls.get(id));
    const value = kind === "Text" ? text : parse(text, hasLongNumber ? exactNumber : undefined);
    if (kind !== "Page") calls.delete(id);
    if (kind === "Page" || kind === "LastPage") {
      for (const record of value) call.records.push(record);
      if (kind === "LastPage") call.resolve(call.records);
    } else if (kind === "Failure") {
      const message = `${call.name}: ${value.message}`;
      call.reject(Object.assign(call.error, value, { tool: call.name, message }));
    } else {
      call.resolve(value);
    }
  }

  /** @param {unknown} ms */
  function sleep(ms) {
    return new Promise((wake) => sleeps.push({ until: performance.now() + (Number(ms) || 0), wake }));
  }

  let lines = 0;
  /** @param {unknown[]} values */
  function log(...values) {
    if (lines > mostLines) return;
    const line = lines++ < mostLines ? values.map(printed).join(" ") : "… later lines are not kept";
    send(stringify({ log: line.slice(0, longestLine + 1) }, shown));
  }

  // The script's end

  /** @type {{value: unknown} | {error: unknown} | undefined} */
  let outcome;
  /** Rejected promises that nothing has handled, with their reasons. */
  const unhandled = new Map();

  /**
   * Whether memory has run out, which QuickJS tells by throwing null, as a script may too. It puts its
   * next collection above what it holds, so once memory was full it collects no more.
   */
  function wasFull() {
    try {
      const garbage = new WeakRef(((cycle) => Object.assign(cycle, { cycle }))({}));
      for (const held = []; garbage.deref(); ) held.push(new ArrayBuffer(1 << 16));
      return false;
    } catch {
      return true;
    }
  }

  /** @type {(error: unknown, preface?: string) => void} */
  function fail(error, preface = "") {
    const { stack = "", name, message, tool, status, code, body } = Object(error);
    if (error === null ? wasFull() : name === "InternalError" && message === "out of memory") {
      return send(stringify({ end: { out_of_memory: { stack: String(stack) } } }, shown));
    }
    const text = printed(body);
    const call = tool ? { tool, status, code, body: text.length > 2000 ? `${text.slice(0, 2000)}…` : body } : null;
    const hides = /^(all|call|sleep|readFile|writeFile) is not initialized$/.test(message);
    const hint = hides ? ". Rename the variable: it hides the function of that name." : "";
    const said = preface + (tool ? message : error == null ? `It threw ${error}.` : printed(error)) + hint;
    const threw = { message: said.slice(0, 4000), stack: String(stack), call, unsent: asked - sent };
    send(stringify({ end: { threw } }, shown));
  }

  /** @param {unknown} result */
  function finish(result) {
    try {
      const value = stringify(result, shown);
      send(`{"end":{"returned":{"value":${value},"sleeping":${sleeps.length}}}}`);
    } catch (error) {
      fail(error, "The result cannot be JSON: ");
    }
  }

  /** Runs whenever the script can go no further. Gives the milliseconds to wait, or nothing at the end. */
  function turn() {
    if (outcome && "error" in outcome) return fail(outcome.error);
    sendWaiting();
    const now = performance.now();
    const due = sleeps.filter(({ until }) => until <= now).sort((a, b) => a.until - b.until);
    if (due.length > 0) {
      sleeps = sleeps.filter(({ until }) => until > now);
      for (const { wake } of due) wake();
      return 0;
    }
    // Calls that were not awaited are still made, and their failures still count.
    if (calls.size > 0 || (!outcome && sleeps.length > 0)) {
      return sleeps.reduce((wait, { until }) => Math.min(wait, until - now), Infinity);
    }
    for (const error of unhandled.values()) return fail(error, "This was not awaited, and failed: ");
    return outcome ? finish(outcome.value) : fail("It awaits a promise that nothing will settle.");
  }

  Object.assign(globalThis, {
    call: ask.bind(null, false),
    all: ask.bind(null, true),
    sleep,
    readFile,
    writeFile,
    // What models expect of any JavaScript. `atob` alone would garble a file that is not ASCII.
    setTimeout: (/** @type {() => void} */ then, /** @type {unknown} */ ms) => void sleep(ms).then(then),
    TextDecoder: class {
      constructor(label = "utf-8") {
        if (!/^utf-?8$/i.test(label)) throw new RangeError("only UTF-8 can be decoded");
      }
      decode = (/** @type {ArrayBuffer} */ bytes) =>
        decodeURIComponent(new Uint8Array(bytes).toHex().replace(/../g, "%$&"));
    },
    TextEncoder: class {
      encode = (text = "") =>
        Uint8Array.from(unescape(encodeURIComponent(text.toWellFormed())), (byte) => byte.charCodeAt(0));
    },
    console: { log, info: log, warn: log, error: log, debug: log },
  });

  return {
    deliver,
    fail,
    turn,
    /** @type {(script: () => Promise<unknown>, input?: string) => void} */
    start(script, input) {
      if (input) Object.assign(globalThis, { input: parse(input, exactNumber) });
      script().then(
        (value) => (outcome = { value }),
        (error) => (outcome = { error }),
      );
    },
    /** @type {(promise: unknown, reason: unknown, isHandled: boolean) => void} */
    onRejection(promise, reason, isHandled) {
      if (isHandled) unhandled.delete(promise);
      else unhandled.set(promise, reason);
    },
  };
});
