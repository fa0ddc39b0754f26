// These are the words of the graph.

export default {
  spawned: ["创建", "Spawned"],
  talked: ["对话，越粗越多", "Talked; thicker is more"],
  message_count: ["{0} 条消息", "{0} message{s}"],
  no_graph_hint: [
    "会话开始工作后，这里会画出谁创建了谁、谁和谁说过话。",
    "Once sessions are at work, this shows who spawned and who talked to whom.",
  ],
};
