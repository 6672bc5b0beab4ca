"""A stand-in for the order in which later Hermes versions call a plugin."""

import contextvars
import json
import secrets
from types import SimpleNamespace

import delegate_verify_hermes


class LaterHermes:
    """`pre_tool_call` runs inside the middleware on a copy of the arguments, and each hook in its own context."""

    def __init__(self):
        self.hooks, self.middleware, self.given = {}, {}, None
        self.register_hook, self.register_middleware = self.hooks.__setitem__, self.middleware.__setitem__
        self.dispatch_tool = self.llm = None
        delegate_verify_hermes.register(self)

    def register_command(self, name, handler, **_):
        self.command = handler

    def register_cli_command(self, *_, **__):
        pass

    register_skill = register_cli_command

    def fire(self, hook, **payload):
        return contextvars.Context().run(self.hooks[hook], added_later=1, **payload)

    def delegate(self, args, *, says="Done.", during=None, result=None):
        ids = {"tool_name": "delegate_task", "session_id": "parent", "task_id": "parent", "tool_call_id": "call"}

        def call(args):
            directive = self.fire("pre_tool_call", args=json.loads(json.dumps(args)), **ids) or {}
            if directive.get("action") == "block":
                return json.dumps({"error": directive["message"]})
            self.given = directive.get("args", args)
            entries = [self.run_child(task, says, during) for task in self.given.get("tasks", [])]
            return json.dumps(result or {"results": [e | {"task_index": n} for n, e in enumerate(entries)]})

        return self.middleware["tool_execution"](args=args, next_call=call, **ids)

    def run_child(self, task, says, during):
        ids = {"task_id": secrets.token_hex(6), "session_id": secrets.token_hex(6)}
        child = {"child_session_id": ids["session_id"], "parent_session_id": "parent"}
        self.fire("subagent_start", child_subagent_id=ids["task_id"], child_goal=task["goal"], **child)
        if during:
            during(ids)
        summary = self.fire("transform_llm_output", response_text=says, session_id=ids["session_id"]) or says
        self.fire("on_session_end", completed=True, **ids)
        self.fire("subagent_stop", child_status="completed", child_summary=summary, child_session_id=ids["session_id"])
        return {"status": "completed", "summary": summary, "worktree": "/kept", "preview": says}

    def request(self, request, **ids):
        self.middleware["llm_request"](request=request, **({"session_id": "parent", "task_id": "parent"} | ids))
        return request

    def shown(self, text):
        return self.request({"messages": [{"role": "user", "content": text}]})["messages"][0]["content"]


class GatewayWithClients(LaterHermes):
    """From 0.23, one process serves every terminal and chat, and says whose session a call is for."""

    session = SimpleNamespace(cwd="", surface="")

    def session_cwd(self):
        return self.session.cwd

    def session_surface(self):
        return self.session.surface
