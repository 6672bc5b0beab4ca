"""Anthropic's and the Responses API's wire formats, for the scripted model."""

import json
from secrets import token_hex

from delegate_verify.hosts.scripted_model import MODEL_NAME, ChatCompletions, Request

THINKING = {"type": "thinking", "thinking": "Let me see.", "signature": "c2lnbmVk"}
REASONING = {"type": "reasoning", "encrypted_content": "c2VhbGVk", "summary": []}


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}"


class Anthropic(ChatCompletions):
    path = "/messages"

    def read(self, body):
        messages = [{"role": "system", "content": body.get("system")}]
        for message in body["messages"]:
            parts = message["content"] if isinstance(message["content"], list) else []
            results = [part for part in parts if part["type"] == "tool_result"]
            messages += [{"role": "tool", "content": result["content"]} for result in results]
            if len(results) < len(parts) or not parts:
                messages.append(message)
        return Request(body, messages, {tool["name"]: tool["input_schema"] for tool in body.get("tools", [])})

    def whole(self, text, calls):
        uses = [{"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments} for call in calls]
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": MODEL_NAME,
            "content": [THINKING, *(uses or [{"type": "text", "text": text}])],
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }

    def stream(self, text, calls):
        message = self.whole(text, calls)
        yield _event("message_start", message=message | {"content": [], "stop_reason": None})
        for index, block in enumerate(message["content"]):
            if block is THINKING:
                empty, delta = {"signature": ""}, {"type": "signature_delta", "signature": block["signature"]}
            elif calls:
                empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            else:
                empty, delta = {"text": ""}, {"type": "text_delta", "text": text}
            yield _event("content_block_start", index=index, content_block=block | empty)
            yield _event("content_block_delta", index=index, delta=delta)
            yield _event("content_block_stop", index=index)
        yield _event("message_delta", delta={"stop_reason": message["stop_reason"]}, usage={"output_tokens": 1})
        yield _event("message_stop")


class Responses(ChatCompletions):
    path = "/responses"

    def read(self, body):
        messages = [{"role": "system", "content": body.get("instructions")}]
        for item in body["input"]:
            if item.get("type") == "function_call_output":
                messages.append({"role": "tool", "content": item["output"]})
            elif item.get("type") == "function_call":
                messages += [{"role": "assistant"}] * (messages[-1]["role"] != "assistant")
            elif item.get("type") != "reasoning":
                messages.append(item)
        return Request(body, messages, {tool["name"]: tool["parameters"] for tool in body.get("tools") or []})

    def whole(self, text, calls):
        items = [
            {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": json.dumps(call.arguments)}
            for call in calls
        ] or [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}]
        return {
            "id": "resp_1",
            "object": "response",
            "model": MODEL_NAME,
            "status": "completed",
            "output": [item | {"id": f"item_{token_hex(6)}", "status": "completed"} for item in [REASONING, *items]],
            "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
        }

    def stream(self, text, calls):
        response = self.whole(text, calls)
        yield _event("response.created", response=response | {"output": [], "status": "in_progress"})
        for index, item in enumerate(response["output"]):
            yield _event("response.output_item.done", output_index=index, item=item)
        yield _event("response.completed", response=response)
