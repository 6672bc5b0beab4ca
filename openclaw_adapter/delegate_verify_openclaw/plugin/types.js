// The shapes of what the plugin remembers. This file holds types only.

/** @typedef {import("openclaw/plugin-sdk/plugin-entry").OpenClawPluginApi} Api */
/** @typedef {import("openclaw/plugin-sdk/plugin-entry").PluginCommandContext} Command */
/** @typedef {"completed" | "error" | "timeout" | "interrupted"} Ending */

/**
 * Where OpenClaw says that a prompt came from, if no person sent it.
 * @typedef {{kind?: string, sourceSessionKey?: string, sourceTool?: string}} Provenance
 */

/**
 * What OpenClaw tells a hook about the run that fired it.
 * @typedef {object} RunContext
 * @property {string} [agentId]
 * @property {string} [sessionKey]
 * @property {string} [sessionId]
 * @property {string} [runId]
 * @property {string} [modelProviderId]
 * @property {string} [modelId]
 * @property {string} [workspaceDir]
 * @property {string} [trigger]
 * @property {Provenance} [inputProvenance]
 * @property {string} [jobId]
 * @property {string} [channel]
 * @property {string} [channelId]
 * @property {string} [chatId]
 * @property {string} [accountId]
 */

/**
 * A tool call as the tool hooks give it. It has a result or an error once it has run.
 * @typedef {object} ToolCall
 * @property {string} toolName
 * @property {Record<string, any>} params
 * @property {string} [toolCallId]
 * @property {string} [toolKind]
 * @property {any} [result]
 * @property {string} [error]
 */

/**
 * A tool call as middleware gives it, with the result that the model is about to see.
 * @typedef {object} ToolResultEvent
 * @property {string} toolName
 * @property {string} toolCallId
 * @property {Record<string, any>} args
 * @property {{content: any[], details: any}} result
 */

/**
 * The core's verdict on a child.
 * @typedef {object} Verdict
 * @property {string} id
 * @property {string} json The envelope.
 * @property {string} line The envelope in one line.
 * @property {boolean} [isDueBack] The core would send the child back with this report.
 * @property {boolean} [isUntoldFallback] It was made without Python, and the user has not been shown its line.
 */

/**
 * A request to a model whose answer has not been stored yet.
 * @typedef {{runId: string, sessionId: string}} ModelCall
 */

/**
 * A model as the core is told of it.
 * @typedef {object} Model
 * @property {string} name Written as `provider/model`, or "" if OpenClaw does not say.
 * @property {string} [url]
 * @property {string} [how_to_allow] Set if the judge may not ask this model. It tells the user what to do.
 */

/**
 * What is kept about any agent whose tool calls are evidence.
 * @typedef {object} Watched
 * @property {string} handle Its name in the Python process.
 * @property {boolean} [isEmbedded] It runs on OpenClaw's own harness, which shows every tool call.
 * @property {Map<string, {tool: string, params: any}>} openCalls The calls that have no result yet, by id.
 * @property {Set<string>} [recordedEarly] The ids of calls that were recorded before `after_tool_call` fired.
 * @property {Promise<string | undefined>} [pendingAdvice] The core's note for its next tool result.
 * @property {string} [lastAdvice] The note that was last added to a tool result.
 * @property {Model} [reportedModel] Its model, as the core was last told.
 */

/**
 * One run of a child, with all of OpenClaw's attempts at it.
 * @typedef {object} Turn
 * @property {string} [runId]
 * @property {string} report
 * @property {Ending} ending How it ended, as far as the child's own hooks show.
 * @property {string} detail The error message that goes with the ending.
 * @property {boolean} [isIdle] False during an attempt, true after it, and unset before the first.
 * @property {boolean} [isPaused] The child yielded to wait for a message, and will report in a later turn.
 * @property {boolean} [isFollowUp] The parent asked for more after a verdict.
 * @property {boolean} [isAside] The turn does not serve the parent, as when a person talks to the child.
 * @property {boolean} [isStopped] A person stopped it.
 * @property {boolean} [isUnreadable] OpenClaw has the report, and gives the plugin no way to read it.
 * @property {boolean} [hasAnswered] The answer is in, so any time that passes now is spent on the checks.
 * @property {Ending} [judgedAs] The ending under which it was judged. Unset until it has a verdict.
 * @property {boolean} [isMentionedToParent] The parent learnt of its end in a message that could hold no envelope.
 * @property {boolean} [wasSecondRunTried] The plugin has tried to send the child back after this turn.
 * @property {string} [earlierReport] The child's first report. Set only if this turn is a second run.
 */

/**
 * @typedef {object} ChildFields
 * @property {string} parent The parent's session key.
 * @property {Record<string, any>} params The arguments of the `sessions_spawn` call.
 * @property {string} [cwd]
 * @property {boolean} enforced False if the child is only observed, and nothing that anybody sees may change.
 * @property {string} [task] The task as OpenClaw was given it.
 * @property {string} [session]
 * @property {string} [firstRunId]
 * @property {Promise<string>} [brief] Resolves once the baseline is taken.
 * @property {ModelCall} [modelCall]
 * @property {string} [lastRunWithSideEffect]
 * @property {boolean} [isRecalled] Its task was over before this process first met it.
 * @property {Turn} turn Its latest turn.
 * @property {Promise<unknown>} judging Resolves when every verdict that has been asked for is in.
 * @property {Promise<unknown>} [repairing] Set while second runs are under way.
 * @property {Verdict} [verdict]
 * @property {boolean} [isAnnounced] OpenClaw's own announcement carries the envelope.
 * @property {string} [seenIn] The parent's run that was shown the envelope.
 */

/**
 * @typedef {object} TopLevelFields
 * @property {"goal" | "cron" | "turn"} kind
 * @property {string} session
 * @property {string} task
 * @property {string} report The agent's last answer.
 * @property {string} [sentToChat] What the agent last sent its own chat with the message tool.
 * @property {string} [runId]
 * @property {unknown[]} [history] The conversation before a turn.
 * @property {Ending} [ending]
 * @property {string} [detail]
 * @property {object} [beginParams] The parameters of `begin_run`, kept for a Python process that starts later.
 * @property {Promise<boolean>} [beginning] Resolves once the core has said whether it watches the run.
 * @property {boolean} [isWatched]
 * @property {boolean} [predatesPlugin] The work started before the plugin did.
 * @property {string} [goalId]
 * @property {boolean} [isPaused]
 * @property {boolean} [mayComplete] The model's call to complete the goal was let through.
 */

/** @typedef {Watched & ChildFields} Child */
/** @typedef {Watched & TopLevelFields} TopLevelRun */
/** @typedef {Child | TopLevelRun} Worker */
/** @typedef {{channel: string, to: string, accountId?: string, threadId?: string | number}} Chat */

/**
 * A cron job, while it runs.
 * @typedef {object} Job
 * @property {string} task
 * @property {TopLevelRun} [run]
 * @property {Chat} [chat]
 * @property {any} [delivery] The job's delivery settings.
 * @property {string} [shortfall] The lines on what fell short, as they were added to its delivery.
 * @property {boolean} [isShortfallDelivered]
 */

/**
 * A session with children, with a top-level run, or with something to tell its user.
 * @typedef {object} Parent
 * @property {Set<Child>} children
 * @property {TopLevelRun} [run]
 * @property {boolean} [isEmbedded] It runs on OpenClaw's own harness, whose requests can be rewritten.
 * @property {ModelCall} [modelCall]
 * @property {string} [lastRunWithSideEffect]
 * @property {boolean} [isIdle]
 * @property {string} [unsentLines] Lines for the user that have not been seen to go out.
 * @property {string} [sentToChat] What it has sent its own chat with the message tool, in this turn.
 * @property {{text: string, isCorrected: boolean}} [hastyAnswer] The answer after which it was reminded.
 */

export {};
