// The one long-lived Python process, spoken to in JSON-RPC 2.0, one message a line.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { HOW_TO_GET_PYTHON, findPython } from "./interpreter.js";

const PING_EVERY_MS = 2_000;
const HUNG_AFTER_MS = 20_000;
const RETRY_START_AFTER_MS = 5_000;
/** The longest that the gateway is held up for one answer. */
const BLOCK_MS = 180;
const BLOCK_POLL_MS = 2;
const FAILED = -32603;

/** The process went away before it answered. */
export const GONE = -32001;
/** The process is alive, and the answer is late. */
export const LATE = -32002;

/** @param {number} code @param {string} message */
const failure = (code, message) => Object.assign(new Error(message), { code });

/** @typedef {{resolve(result: any): void, reject(error: Error): void}} Waiter */
/** @typedef {{python: string, env: Record<string, string>, warn(line: string): void}} Launch */
/** @typedef {(question: any) => Promise<unknown>} Ask answers what the process asks in turn */

/** Blocks until the file holds a whole answer, or the time is up. @param {string} path @param {number} deadline */
function awaitFile(path, deadline) {
  const nothing = new Int32Array(new SharedArrayBuffer(4));
  do {
    try {
      return JSON.parse(readFileSync(path, "utf8")).result;
    } catch {
      Atomics.wait(nothing, 0, 0, BLOCK_POLL_MS);
    }
  } while (performance.now() < deadline);
  return undefined;
}

class Connection {
  /** @type {Map<number, Waiter>} */
  waiters = new Map();
  lastId = 0;
  hasAnswered = false;
  unansweredPings = 0;
  lastWords = "";
  /** @type {{at: number, error: Error} | undefined} */
  closed;

  /** @param {Launch} launch @param {Ask} ask */
  constructor({ python, env, warn }, ask) {
    this.ask = ask;
    this.warn = warn;
    const args = ["-P", "-m", "delegate_verify_openclaw"];
    this.process = spawn(findPython(python), args, { env: { ...env, ...process.env } });
    this.process.on("error", (error) => this.close(`could not start: ${error.message}`));
    this.process.on("close", (code, signal) => this.close(`exited (${signal ?? code}) ${this.lastWords}`.trim()));
    // With no file descriptor to spare there are no pipes, and "error" follows.
    const { stdin, stdout, stderr } = this.process;
    if (!stdin) return;
    const answers = createInterface({ input: stdout }).on("line", (line) => this.receive(line));
    const remarks = createInterface({ input: stderr }).on("line", (line) => warn((this.lastWords = line)));
    // An error that nobody hears ends the gateway. A broken pipe means that the process has gone, as "close" reports.
    for (const pipe of [stdin, answers, remarks]) pipe.on("error", () => {});
    // It ends when its stdin does, so it need not keep the gateway alive.
    for (const handle of [this.process, stdin, stdout, stderr]) /** @type {any} */ (handle).unref();
    this.watchdog = setInterval(() => this.watch(), PING_EVERY_MS).unref();
  }

  /**
   * @param {string} method @param {object} params @param {number} deadlineMs @param {string} [copyTo]
   * @returns {Promise<any>}
   */
  call(method, params, deadlineMs, copyTo) {
    if (this.closed) return Promise.reject(this.closed.error);
    const id = ++this.lastId;
    const { promise, resolve, reject } = Promise.withResolvers();
    this.send({ id, method, params, copy_to: copyTo });
    this.waiters.set(id, { resolve, reject });
    const late = () => reject(failure(LATE, `the Python process took over ${deadlineMs / 1000} s for ${method}`));
    const timer = setTimeout(late, deadlineMs);
    return promise.finally(() => {
      clearTimeout(timer);
      this.waiters.delete(id);
    });
  }

  /** @param {object} message */
  send(message) {
    this.process.stdin?.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** @param {string} line */
  receive(line) {
    try {
      const { id, result, error, method, params } = JSON.parse(line);
      this.hasAnswered = true;
      this.unansweredPings = 0;
      if (method === "ask") void this.answer(id, params);
      else if (error) this.waiters.get(id)?.reject(failure(error.code, error.message));
      else this.waiters.get(id)?.resolve(result);
    } catch {
      this.warn(`the Python process wrote a line that is not JSON-RPC: ${line.slice(0, 200)}`);
    }
  }

  /** @param {string} id @param {unknown} question */
  async answer(id, question) {
    try {
      this.send({ id, result: await this.ask(question) });
    } catch (error) {
      this.send({ id, error: { code: FAILED, message: error instanceof Error ? error.message : String(error) } });
    }
  }

  // Pings are counted, not timed, so that a stalled gateway or a sleeping laptop is not taken for a hang.
  watch() {
    if (this.waiters.size === 0 && this.unansweredPings === 0) return;
    if (++this.unansweredPings * PING_EVERY_MS > HUNG_AFTER_MS) this.close("stopped answering");
    else this.send({ id: "ping", method: "ping" });
  }

  /** @param {string} [fault] absent for an orderly stop */
  close(fault) {
    if (this.closed) return;
    const advice = fault && !this.hasAnswered ? `. ${HOW_TO_GET_PYTHON}` : "";
    const error = failure(GONE, `the Python process ${fault ?? "was stopped"}${advice}`);
    this.closed = { at: Date.now(), error };
    clearInterval(this.watchdog);
    this.process.stdin?.end();
    if (fault) {
      this.warn(error.message);
      this.process.kill("SIGKILL");
    }
    for (const waiter of this.waiters.values()) waiter.reject(error);
  }
}

export class Python {
  /** @type {Connection | undefined} */
  #connection;
  #settings = {};
  /** @type {Ask} */
  ask = () => Promise.reject(new Error("the gateway has not started the plugin"));

  /** @param {Launch} usual how to start it, unless the config says otherwise */
  constructor(usual) {
    this.usual = usual;
    this.launch = usual;
  }

  /** `python` and `home` say how to start it. The rest are its settings. @param {Record<string, any>} config */
  configure({ python, home, ...settings }) {
    const env = { ...this.usual.env, ...(home && { DELEGATE_VERIFY_HOME: home }) };
    const launch = { ...this.usual, python: python || this.usual.python, env };
    if (JSON.stringify(launch) !== JSON.stringify(this.launch)) this.stop();
    this.launch = launch;
    this.#settings = settings;
    if (this.#connection && !this.#connection.closed) this.#sendSettings(this.#connection);
  }

  /** Starts the process if it is not running. @param {string} method @param {object} params */
  async call(method, params, deadlineMs = 40_000) {
    return this.#connect().call(method, params, deadlineMs);
  }

  /**
   * For a hook that cannot be asynchronous. Gives undefined if the answer is late, though the call still takes place.
   * @param {string} method @param {object} params @returns {any}
   */
  callNow(method, params) {
    const deadline = performance.now() + BLOCK_MS;
    if (!this.#connection || this.#connection.closed) return undefined;
    const path = join(tmpdir(), `delegate-verify-${randomUUID()}`);
    const remove = () => rmSync(path, { force: true });
    this.#connection.call(method, params, 40_000, path).finally(remove).catch(() => {});
    return awaitFile(path, deadline);
  }

  stop() {
    this.#connection?.close();
    this.#connection = undefined;
  }

  #connect() {
    const last = this.#connection;
    if (last && !last.closed) return last;
    // One that never got going would otherwise be started again for every tool call.
    if (last?.closed && !last.hasAnswered && Date.now() - last.closed.at < RETRY_START_AFTER_MS) return last;
    this.#connection = new Connection(this.launch, (question) => this.ask(question));
    this.#sendSettings(this.#connection);
    return this.#connection;
  }

  /** @param {Connection} connection */
  #sendSettings(connection) {
    connection.send({ method: "configure", params: { settings: this.#settings } });
  }
}
