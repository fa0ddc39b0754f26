// These are the words of the graph, and those of the list of sessions that it shares.

export default {
  spawned: ["创建", "Spawned"],
  talked: ["对话，越粗越多", "Talked; thicker is more"],
  message_count: ["{0} 条消息", "{0} message{s}"],
  session_count: ["{0} 个会话", "{0} session{s}"],
  last_with: ["最近：{0}", "Last with {0}"],
  zoom_in: ["放大", "Zoom in"],
  zoom_out: ["缩小", "Zoom out"],
  fit_graph: ["显示全部", "Show all"],
  rearrange: ["重新排列", "Rearrange"],
  beyond_view: ["{0} 个在视野外，显示全部", "{0} out of view. Show all"],
  graph_keys: [
    "关系图。方向键移动，加号和减号缩放，0 显示全部。",
    "Graph. The arrow keys pan, plus and minus zoom, and 0 shows all.",
  ],
  no_sessions: ["还没有会话", "No sessions yet"],
  no_graph_hint: [
    "会话开始工作后，这里会画出谁创建了谁、谁和谁说过话。",
    "Once sessions are at work, this shows who spawned and who talked to whom.",
  ],
  closed_left_out: [
    "已关闭的只列出最近 {0} 个，更早的可以搜索",
    "Only the last {0} closed ones are listed; search finds older ones",
  ],
};
