// These are the words of the list of what waits for the person.

export default {
  waiting_title: ["等你处理", "Waiting for you"],
  waiting_count: ["有 {0} 件事等你处理", "{0} thing{s} to see to"],
  nothing_waits: ["没有等你的事", "Nothing waits for you"],
  nothing_waits_hint: [
    "各个聊天和 hub 里的批准请求、提问和待验收的任务都会列在这里。",
    "Approvals, questions and work to review, from every chat and the hub, are listed here.",
  ],
  open_session: ["打开会话", "Open the session"],
  waits_approval: ["{0} 请求批准", "{0} asks for approval"],
  waits_question: ["{0} 在问你", "{0} has a question"],
  waits_plan: ["{0} 的计划等你确认", "{0} has a plan for you"],
  waits_pause: ["{0} 暂停了", "{0} has paused"],
  waits_permission: ["{0} 请求许可", "{0} asks for permission"],
  waits_offer: ["{0} 等你决定", "{0} needs a decision"],
  waits_expired: ["{0}的登录已失效，请重新扫码", "The {0} login has expired; scan again"],
  waits_refused: ["{0}拒绝了凭据", "{0} refuses the credentials"],
  waits_kicked: ["{0}的连接被其他程序顶替", "Another program has taken the {0} connection"],
  waits_waiting_for_code: ["{0}在等配对码", "{0} waits for the pairing code"],
  waits_needs_review: ["任务 #{0} 待验收", "Task #{0} needs your review"],
  waits_blocked: ["任务 #{0} 卡住了", "Task #{0} is blocked"],
  waits_held: ["{1} 有 {0} 条消息暂缓执行", "{1} holds {0} message{s} back"],
  waits_unsent: ["{0} 条消息可能没送到「{1}」", "{0} message{s} may not have reached {1}"],
  notify_off: ["有新的事等你时，浏览器可以通知你。", "The browser can tell you when something new waits."],
  notify_on: [
    "通知已开启。只要这个页面还开着，即使在后台也会通知你。",
    "Notifications are on. They come while this page is open, even in the background.",
  ],
  notify_blocked: [
    "浏览器禁止了这个网站的通知。可以在浏览器的网站设置里允许。",
    "The browser blocks this site's notifications. You can allow them in its site settings.",
  ],
  notify_unsupported: [
    "这里不能发通知：需要用 HTTPS 打开；在 iPhone 上还要先添加到主屏幕。",
    "Notifications need HTTPS, and on an iPhone the page must be on the home screen.",
  ],
  notify_when_off: ["开启通知", "Turn notifications on"],
  notify_when_on: ["关闭通知", "Turn notifications off"],
  notify_failed: [
    "通知没能开启。请确认连得上 wecrew，并且浏览器信任这个网站的证书。",
    "Notifications could not start. Check that wecrew can be reached, and that the browser trusts the site's certificate.",
  ],
};
