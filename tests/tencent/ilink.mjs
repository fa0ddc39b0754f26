// A small bot on Tencent's iLink client. It signs in, then sends back whatever it is sent.
// Usage: node ilink.mjs BASE_URL CDN_URL

import { writeFile } from "node:fs/promises";
import { register } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";

const [simulator, cdnBaseUrl] = process.argv.slice(2);

// The client is a plugin. These are all that it takes from its host for what is done here.
const host = moduleOf(`
  export const resolvePreferredOpenClawTmpDir = () => ${JSON.stringify(tmpdir())};
  export const normalizeAccountId = (id) => id;
  export const withFileLock = (_path, _options, work) => work();`);
register(
  moduleOf(`export const resolve = (name, context, next) =>
    next(name.startsWith("openclaw/") ? ${JSON.stringify(host)} : name, context);`),
);

// Its sign-in has a fixed address.
const realFetch = fetch;
globalThis.fetch = (address, options) => {
  const url = new URL(String(address).replace("https://ilinkai.weixin.qq.com", simulator));
  return url.hostname === "127.0.0.1" ? realFetch(url, options) : Promise.reject(new Error("not the simulator"));
};

const parts = ["auth/login-qr", "api/api", "messaging/send", "messaging/send-media", "media/media-download"];
const client = Object.assign(
  {},
  ...(await Promise.all(parts.map((part) => import(`@tencent-weixin/openclaw-weixin/dist/src/${part}.js`)))),
);

const { sessionKey } = await client.startWeixinLoginWithQr({ apiBaseUrl: simulator });
const { botToken: token, baseUrl } = await client.waitForWeixinLogin({ sessionKey, apiBaseUrl: simulator });
await client.notifyStart({ baseUrl, token });

for (let cursor = ""; ; ) {
  const batch = await client.getUpdates({ baseUrl, token, get_updates_buf: cursor });
  cursor = batch.get_updates_buf || cursor;
  for (const { from_user_id: to, context_token: contextToken, item_list: items } of batch.msgs ?? []) {
    const [item, opts] = [items[0], { baseUrl, token, contextToken }];
    const { typing_ticket } = await client.getConfig({ ...opts, ilinkUserId: to });
    await client.sendTyping({ ...opts, body: { ilink_user_id: to, typing_ticket, status: 1 } });
    if (item.text_item) {
      await client.sendMessageWeixin({ to, text: `echo: ${item.text_item.text}`, opts });
      continue;
    }
    const filePath = join(tmpdir(), item.file_item?.file_name ?? (item.image_item ? "photo.png" : "video.mp4"));
    /** @param {Buffer} bytes */
    const saveMedia = (bytes) => writeFile(filePath, bytes).then(() => ({ path: filePath }));
    await client.downloadMediaFromItem(item, { cdnBaseUrl, saveMedia, log() {}, errLog: console.error, label: "" });
    await client.sendWeixinMediaFile({ filePath, to, text: "", opts, cdnBaseUrl });
  }
}

/** @param {string} source */
function moduleOf(source) {
  return `data:text/javascript,${encodeURIComponent(source)}`;
}
