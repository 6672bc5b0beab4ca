// One Python process and the JSON-RPC 2.0 connection to it, with one message on each line.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { INTERNAL_ERROR, messageOf, PROCESS_GONE, RpcError, TIMED_OUT } from "./errors.js";
import { findPython, HOW_TO_GET_PYTHON } from "./interpreter.js";

const PING_EVERY_MS = 2_000;
const HUNG_AFTER_MS = 20_000;

/** @typedef {{python: string, env: Record<string, string>, warn(line: string): void}} Launch */
/** @typedef {(question: any) => Promise<unknown>} AskModel */

export class Connection {
  /** @type {Map<number, {resolve(result: any): void, reject(error: Error): void}>} */
  pendingCalls = new Map();
  lastId = 0;
  hasAnswered = false;
  unansweredPings = 0;
  lastErrorLine = "";
  /** @type {{at: number, error: Error} | undefined} */
  closed;

  /**
   * Starts the Python process, and listens to its output.
   * @param {Launch} launch
   * @param {AskModel} askModel Answers the questions that the process has for a model.
   */
  constructor({ python, env, warn }, askModel) {
    this.askModel = askModel;
    this.warn = warn;
    const args = ["-P", "-m", "delegate_verify_openclaw"];
    this.process = spawn(findPython(python), args, { env: { ...env, ...process.env } });
    this.process.on("error", (error) => this.close(`could not start: ${error.message}`));
    this.process.on("close", (code, signal) => this.close(`exited (${signal ?? code}) ${this.lastErrorLine}`.trim()));
    // With no file descriptor to spare there are no pipes, and "error" follows.
    const { stdin, stdout, stderr } = this.process;
    if (!stdin) return;
    const outputLines = createInterface({ input: stdout }).on("line", (line) => this.receive(line));
    const errorLines = createInterface({ input: stderr }).on("line", (line) => {
      this.lastErrorLine = line;
      warn(line);
    });
    // An unhandled error ends the gateway. A broken pipe means that the process has gone, which "close" reports.
    for (const pipe of [stdin, outputLines, errorLines]) pipe.on("error", () => {});
    // The process ends when its stdin does, so it need not keep the gateway alive.
    for (const handle of [this.process, stdin, stdout, stderr]) /** @type {any} */ (handle).unref();
    this.watchdog = setInterval(() => this.checkForHang(), PING_EVERY_MS).unref();
  }

  /**
   * Calls a method of the process and returns its result. Rejects with an `RpcError`.
   * @param {string} method
   * @param {object} params
   * @param {number} timeoutMs
   * @param {string} [copyTo] A file to which the process also writes its answer.
   * @returns {Promise<any>}
   */
  call(method, params, timeoutMs, copyTo) {
    if (this.closed) return Promise.reject(this.closed.error);
    const id = ++this.lastId;
    const { promise, resolve, reject } = Promise.withResolvers();
    this.send({ id, method, params, copy_to: copyTo });
    this.pendingCalls.set(id, { resolve, reject });
    const timer = setTimeout(() => {
      reject(new RpcError(TIMED_OUT, `the Python process took over ${timeoutMs / 1000} s for ${method}`));
    }, timeoutMs);
    return promise.finally(() => {
      clearTimeout(timer);
      this.pendingCalls.delete(id);
    });
  }

  /**
   * Writes one JSON-RPC message to the process.
   * @param {object} message
   */
  send(message) {
    this.process.stdin?.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /**
   * Handles a line from the process, which either answers a pending call or has a question for a model.
   * @param {string} line
   */
  receive(line) {
    try {
      const { id, result, error, method, params } = JSON.parse(line);
      this.hasAnswered = true;
      this.unansweredPings = 0;
      if (method === "ask") void this.answerQuestion(id, params);
      else if (error) this.pendingCalls.get(id)?.reject(new RpcError(error.code, error.message));
      else this.pendingCalls.get(id)?.resolve(result);
    } catch {
      this.warn(`the Python process wrote a line that is not JSON-RPC: ${line.slice(0, 200)}`);
    }
  }

  /**
   * Puts the process's question to a model, and sends back the answer or the error.
   * @param {string} id
   * @param {unknown} question
   */
  async answerQuestion(id, question) {
    try {
      this.send({ id, result: await this.askModel(question) });
    } catch (error) {
      this.send({ id, error: { code: INTERNAL_ERROR, message: messageOf(error) } });
    }
  }

  /**
   * Pings the process while a call is pending, and kills it after too many unanswered pings. Pings are counted, not
   * timed, so that a stalled gateway or a sleeping laptop is not taken for a hang.
   */
  checkForHang() {
    if (this.pendingCalls.size === 0 && this.unansweredPings === 0) return;
    this.unansweredPings += 1;
    if (this.unansweredPings * PING_EVERY_MS > HUNG_AFTER_MS) this.close("stopped answering");
    else this.send({ id: "ping", method: "ping" });
  }

  /**
   * Ends the process and rejects every pending call.
   * @param {string} [fault] What went wrong. Absent for an orderly stop.
   */
  close(fault) {
    if (this.closed) return;
    const advice = fault && !this.hasAnswered ? `. ${HOW_TO_GET_PYTHON}` : "";
    const error = new RpcError(PROCESS_GONE, `the Python process ${fault ?? "was stopped"}${advice}`);
    this.closed = { at: Date.now(), error };
    clearInterval(this.watchdog);
    this.process.stdin?.end();
    if (fault) {
      this.warn(error.message);
      this.process.kill("SIGKILL");
    }
    for (const call of this.pendingCalls.values()) call.reject(error);
  }
}
