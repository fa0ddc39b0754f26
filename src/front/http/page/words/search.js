// These are the words of the search dialog.

export default {
  search: ["搜索", "Search"],
  search_for: ["搜索会话和消息", "Search sessions and messages"],
  search_hint: ["输入名字或消息里的字词，一个字也可以。", "Type a name, or words from a message."],
  nothing_found: ["没有找到。换个词试试。", "Nothing found. Try other words."],
  more_sessions: ["还有 {0} 个会话", "{0} more session{s}"],
  earlier_matches: ["更早的结果", "Show earlier matches"],
  messages: ["消息", "Messages"],
};
