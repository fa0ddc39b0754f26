// A small bot on Tencent's WeCom SDK. It prints what befalls its connection, a word a line.
// Usage: node wecom.mjs URL BOT_ID SECRET

import { createRequire } from "node:module";

/** @typedef {import("@wecom/aibot-node-sdk").TemplateCard} Card */

/** @type {typeof import("@wecom/aibot-node-sdk")} */
const { WSClient } = createRequire(import.meta.url)("@wecom/aibot-node-sdk");

const [wsUrl, botId, secret] = process.argv.slice(2);
if (new URL(wsUrl).hostname !== "127.0.0.1") throw new Error("this is for the simulator only");
const logger = { debug() {}, info() {}, warn: console.error, error: console.error };
const client = new WSClient({ wsUrl, botId, secret, logger, heartbeatInterval: 1000, reconnectInterval: 50 });

/** @type {Card} */
const vote = {
  card_type: "vote_interaction",
  task_id: "vote-1",
  main_title: { title: "选哪个？" },
  checkbox: { question_key: "q", mode: 0, option_list: ["a", "b"].map((id) => ({ id, text: id })) },
  submit_button: { text: "提交", key: "go" },
};

client.on("authenticated", () => console.log("authenticated"));
client.on("event.disconnected_event", () => console.log("kicked"));
client.on("error", (error) => console.log(`error: ${error.message}`));

client.on("message.text", async (frame) => {
  const { text, chatid, from, msgid } = frame.body ?? missing();
  const chat = chatid ?? from.userid;
  try {
    if (text.content === "card") {
      await client.sendMessage(chat, { msgtype: "template_card", template_card: vote });
    } else if (text.content === "too long") {
      await client.replyStream(frame, msgid, "长".repeat(7000), true);
    } else {
      await client.replyStream(frame, msgid, "<think></think>", false);
      await client.replyStream(frame, msgid, `echo: ${text.content}`, true);
    }
  } catch (ack) {
    const content = `refused: ${/** @type {{errcode: number}} */ (ack).errcode}`;
    await client.sendMessage(chat, { msgtype: "markdown", markdown: { content } });
  }
});

client.on("message.file", async (frame) => {
  const { file, from } = frame.body ?? missing();
  const { buffer, filename = "" } = await client.downloadFile(file.url, file.aeskey);
  const { media_id } = await client.uploadMedia(buffer, { type: "file", filename });
  await client.sendMediaMessage(from.userid, "file", media_id);
});

client.on("event.template_card_event", async (frame) => {
  // The SDK's types leave out this level, which the server sends.
  const click = /** @type {any} */ (frame.body)?.event.template_card_event;
  await client.updateTemplateCard(frame, {
    ...vote,
    task_id: click.task_id,
    main_title: { title: `picked ${click.selected_items.selected_item[0].option_ids.option_id}` },
  });
});

client.connect();

/** @returns {never} */
function missing() {
  throw new Error("a callback has no body");
}
