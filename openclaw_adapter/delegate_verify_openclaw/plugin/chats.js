// Chat apps: which chat is which, who the owner is, and sending a message.
import { currentConfig } from "./sessions.js";
import { warn } from "./state.js";
import { loadModule, member } from "./versions.js";

/** @import { Chat, Command } from "./types.js" */

/** The words before a chat's id, as in `telegram:group:-5` or `channel:C024`. */
const ID_PREFIXES = /^(?:[a-z-]+:)+/;
/** The topic or thread after a chat's id, as in `-5:topic:9`. */
const THREAD_SUFFIX = /:(?:topic|thread):.*$/;

/**
 * True if two ids name the same chat. Either may have a prefix, as in `telegram:7`.
 * @param {unknown} first
 * @param {unknown} second
 */
export function isSameChat(first, second) {
  return `:${first}`.endsWith(`:${second}`) || `:${second}`.endsWith(`:${first}`);
}

/**
 * Returns a lasting name for a chat, such as `telegram:-5`. A cron delivery and a command spell the same chat with
 * different prefixes, and only some name the thread, so both are left out.
 * @param {string} channel
 * @param {string} target
 */
export function addressOf(channel, target) {
  const id = target.toLowerCase().replace(THREAD_SUFFIX, "").replace(ID_PREFIXES, "");
  return `${channel}:${id}`;
}

/**
 * True if the owner sent a command, so that `/verify` may reach other conversations. OpenClaw sets `senderIsOwner` only
 * for a command that is closed to everybody else, so otherwise it is asked about the sender.
 * @param {Command} command
 * @returns {Promise<boolean>}
 */
export async function isFromTheOwner(command) {
  if (command.senderIsOwner !== undefined) return command.senderIsOwner;
  await loadModule("commands");
  const { channel, accountId, senderId, gatewayClientScopes } = command;
  const ctx = { Provider: channel, AccountId: accountId, SenderId: senderId, GatewayClientScopes: gatewayClientScopes };
  const question = { ctx, cfg: command.config, commandAuthorized: command.isAuthorizedSender };
  return member("commands.resolveCommandAuthorization")?.(question).senderIsOwner === true;
}

/**
 * True if OpenClaw's config names an owner for this chat app. In a shared chat, nobody else can then make rules.
 * @param {string} channel
 */
export async function hasOwner(channel) {
  await loadModule("commands");
  const config = currentConfig();
  const question = { ctx: { Provider: channel }, cfg: config, commandAuthorized: false };
  const owners = member("commands.resolveCommandAuthorization")?.(question).ownerList;
  return (owners ?? config.commands?.ownerAllowFrom ?? []).length > 0;
}

/**
 * Sends a message of our own, such as a cron run's alarm, to a chat. If that fails, it goes to the gateway's log.
 * @param {Chat} chat
 * @param {string} text
 */
export async function sendToChat(chat, text) {
  await loadModule("outbound");
  const send = member("outbound.sendDurableMessageBatch");
  const outcome = await send?.({ cfg: currentConfig(), ...chat, payloads: [{ text }] });
  const { status = "not sent", error } = outcome ?? {};
  if (status !== "sent") warn(`could not tell the user (${error ?? status}): ${text}`);
}
