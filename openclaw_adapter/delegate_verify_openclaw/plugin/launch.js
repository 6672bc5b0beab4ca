// In the copy that `delegate-verify install openclaw` makes, this names the Python that the command ran on.
/** @type {{python: string, version: string, env: Record<string, string>}} */
export default {"python": "", "version": "0.2.0", "env": {}};
