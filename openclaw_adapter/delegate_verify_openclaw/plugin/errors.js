// The errors that a call to the Python process can end in.

/** The process does not know the child, since it was started after the child was. */
export const UNKNOWN_CHILD = -32000;
/** The process went away before it answered. */
export const PROCESS_GONE = -32001;
/** The process is alive, and its answer is late. */
export const TIMED_OUT = -32002;
export const INTERNAL_ERROR = -32603;

export class RpcError extends Error {
  /**
   * Describes a failed call to the Python process. Its code tells `callCore` whether to try again.
   * @param {number} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * Returns the message of anything that was thrown.
 * @param {unknown} error
 */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
