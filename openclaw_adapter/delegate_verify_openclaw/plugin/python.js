// The long-lived Python process, which is started on first use and again after it has died.
import { randomUUID } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Connection } from "./connection.js";

/** @import { AskModel, Launch } from "./connection.js" */

const DEFAULT_TIMEOUT_MS = 40_000;
/** For a call that may run commands and ask the judge. OpenClaw gives a hook at most 10 minutes. */
export const CHECK_TIMEOUT_MS = 570_000;
/** For a call that only looks something up, and that a user's turn waits for. */
export const LOOKUP_TIMEOUT_MS = 10_000;
const RETRY_START_AFTER_MS = 5_000;
/** The longest that a synchronous call holds up the whole gateway. */
const BLOCK_MS = 180;
const BLOCK_POLL_MS = 2;

/**
 * Blocks until the file holds Python's whole JSON-RPC answer, and returns its result, or undefined at the deadline.
 * This is how a synchronous hook, which cannot read the pipe, gets an answer.
 * @param {string} path
 * @param {number} deadline
 */
function waitForAnswerFile(path, deadline) {
  const neverNotified = new Int32Array(new SharedArrayBuffer(4));
  do {
    try {
      return JSON.parse(readFileSync(path, "utf8")).result;
    } catch {
      Atomics.wait(neverNotified, 0, 0, BLOCK_POLL_MS);
    }
  } while (performance.now() < deadline);
  return undefined;
}

export class Python {
  /** @type {Connection | undefined} */
  #connection;
  #settings = {};
  /** @type {AskModel} */
  askModel = () => Promise.reject(new Error("the gateway has not started the plugin"));

  /** @param {Launch} defaultLaunch How to start the process, unless the config says otherwise. */
  constructor(defaultLaunch) {
    this.defaultLaunch = defaultLaunch;
    this.launch = defaultLaunch;
  }

  /**
   * Applies the plugin's config. `python` and `home` say how to start the process, so a change to them stops it.
   * The other keys are settings for the core.
   * @param {Record<string, any>} config
   */
  configure({ python, home, ...settings }) {
    const launch = { ...this.defaultLaunch };
    if (python) launch.python = python;
    if (home) launch.env = { ...launch.env, DELEGATE_VERIFY_HOME: home };
    if (JSON.stringify(launch) !== JSON.stringify(this.launch)) this.stop();
    this.launch = launch;
    this.#settings = settings;
    this.#sendSettings();
  }

  /**
   * Calls a method of the Python process, and starts the process if it is not running.
   * @param {string} method
   * @param {object} params
   */
  async call(method, params, timeoutMs = DEFAULT_TIMEOUT_MS) {
    return this.#connect().call(method, params, timeoutMs);
  }

  /**
   * Calls a method from a hook that cannot be asynchronous. The pipe cannot be read while the hook blocks, so the
   * answer comes through a file. Returns undefined if the answer is late, though the call still takes place.
   * If the process is not running, no call is made.
   * @param {string} method
   * @param {object} params
   * @returns {any}
   */
  callSync(method, params) {
    const deadline = performance.now() + BLOCK_MS;
    const connection = this.#liveConnection();
    if (!connection) return undefined;
    const path = join(tmpdir(), `delegate-verify-${randomUUID()}`);
    connection
      .call(method, params, DEFAULT_TIMEOUT_MS, path)
      .finally(() => rmSync(path, { force: true }))
      .catch(() => {});
    return waitForAnswerFile(path, deadline);
  }

  /** Ends the Python process. The next call starts a new one. */
  stop() {
    this.#connection?.close();
    this.#connection = undefined;
  }

  /** Returns the connection if the process is still running. It never starts one. */
  #liveConnection() {
    return this.#connection?.closed ? undefined : this.#connection;
  }

  /** Returns the connection, and starts a process if none is running. */
  #connect() {
    const current = this.#connection;
    if (current && !Python.#needsRestart(current)) return current;
    this.#connection = new Connection(this.launch, (question) => this.askModel(question));
    this.#sendSettings();
    return this.#connection;
  }

  /**
   * True if the process has gone and should be started again now. A process that never answered is left for a few
   * seconds, or it would be started again for every tool call.
   * @param {Connection} connection
   */
  static #needsRestart({ closed, hasAnswered }) {
    if (!closed) return false;
    return hasAnswered || Date.now() - closed.at >= RETRY_START_AFTER_MS;
  }

  /** Gives the core's settings to the process, if it is running. A new process gets them when it starts. */
  #sendSettings() {
    this.#liveConnection()?.send({ method: "configure", params: { settings: this.#settings } });
  }
}
