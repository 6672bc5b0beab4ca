"""As much of Telegram's Bot API, on loopback, as OpenClaw needs for a private chat and a group."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from delegate_verify_openclaw.commands.gateway import wait_until

BOT = {"id": 1000, "is_bot": True, "first_name": "Bot", "username": "test_bot"}
OWNER = 5
"""OpenClaw also tells this user of other sessions' events, so no test delegates in that chat."""
USERS = [str(user) for user in range(OWNER, 34)]


class Telegram(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.updates = []
        self.sent = []
        self.files = {}
        self.changed = threading.Condition()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def config(self):
        return {
            "botToken": f"{BOT['id']}:scripted",
            "apiRoot": f"http://127.0.0.1:{self.server_port}",
            "dmPolicy": "allowlist",
            "allowFrom": USERS,
            "groups": {"*": {"requireMention": False}},
        }

    def say(self, user, text, group=None, **fields):
        with self.changed:
            number = len(self.updates) + 1
            sender = {"id": user, "is_bot": False, "first_name": "User"}
            message = _message(number, group or user, text) | {"from": sender, **fields}
            if "document" in fields:
                message["caption"] = message.pop("text")
            if text.startswith("/"):
                message["entities"] = [{"type": "bot_command", "offset": 0, "length": len(text.split()[0])}]
            self.updates.append({"update_id": number, "message": message})
            self.changed.notify_all()

    def ask(self, user, text, group=None, **fields):
        chat = group or user
        before = len(self.shown_to(chat))
        self.say(user, text, group, **fields)
        wait_until(lambda: self.shown_to(chat)[before:], f"the answer to {text}")
        return self.shown_to(chat)[before:]

    def document(self, name, text):
        """Returns the `document` field of a message that has this file attached."""
        self.files[name] = text.encode()
        return {"file_id": name, "file_unique_id": name, "file_name": name, "mime_type": "text/plain"}

    def shown_to(self, user):
        return "\n".join(text for chat, text in self.sent if chat == user)

    def answer(self, method, params):
        if method == "getUpdates":
            offset = max(int(params.get("offset") or 1), 1)
            with self.changed:
                self.changed.wait_for(lambda: self.updates[offset - 1 :], 2)
                return self.updates[offset - 1 :]
        if "text" in params and "chat_id" in params:
            self.sent.append((int(params["chat_id"]), params["text"]))
            return _message(1000 + len(self.sent), int(params["chat_id"]), params["text"])
        if method == "getFile":
            return {"file_id": params["file_id"], "file_path": f"documents/{params['file_id']}"}
        return {"getMe": BOT, "getWebhookInfo": {"url": ""}, "getMyCommands": []}.get(method, True)


def _message(number, chat_id, text):
    chat = {"id": chat_id, "type": "group" if chat_id < 0 else "private"}
    return {"message_id": number, "date": int(time.time()), "chat": chat, "text": text}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        params = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        result = self.server.answer(self.path.partition("?")[0].rpartition("/")[2], params)
        self._respond(json.dumps({"ok": True, "result": result}).encode(), "application/json")

    def do_GET(self):
        if self.path.startswith("/file/"):
            self._respond(self.server.files[self.path.rpartition("/")[2]], "text/plain")
        else:
            self.do_POST()

    def _respond(self, body, content_type):
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
