// `delegate-verify install openclaw` writes this file anew, with the Python that it ran on.
/** @type {{python: string, version: string, env: Record<string, string>}} */
export default {"python": "python3", "version": "", "env": {}};
