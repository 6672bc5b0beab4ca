// Naming a chat.
import assert from "node:assert/strict";
import { test } from "node:test";
import { addressOf } from "../../../openclaw_adapter/delegate_verify_openclaw/plugin/chats.js";

test("a cron job's target and a command's origin give the same address", () => {
  const spellings = [
    ["telegram", "22", "telegram:22"],
    ["telegram", "-5:topic:9", "telegram:group:-5:topic:9"],
    ["discord", "channel:123", "discord:channel:123"],
    ["slack", "user:U1", "slack:U1"],
    ["whatsapp", "+15550100", "whatsapp:+15550100"],
  ];
  for (const [channel, target, from] of spellings) assert.equal(addressOf(channel, target), addressOf(channel, from));
});

test("different chats have different addresses", () => {
  assert.notEqual(addressOf("telegram", "telegram:5"), addressOf("telegram", "telegram:group:-5"));
  assert.notEqual(addressOf("telegram", "5"), addressOf("discord", "5"));
  assert.notEqual(addressOf("matrix", "room:!a:example.org"), addressOf("matrix", "room:!b:example.org"));
  assert.notEqual(addressOf("irc", "irc:alice"), addressOf("irc", "irc:bob"));
});
