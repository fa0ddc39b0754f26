// These are the words of the memory pages.

export default {
  memory_of: ["{0} 的记忆", "Memory of {0}"],
  memory_about: ["每段对话开始时，agent 都会读到这些。", "Agents are given these at the start of each conversation."],
  memory_scope_own: ["会话自己的记忆", "The session's own"],
  memory_scope_workspace: ["工作目录的记忆", "The workspace's"],
  memory_scope_chat: ["聊天的记忆", "The chat's"],
  memory_hint_own: ["只有这个会话读得到。", "Only this session reads it."],
  memory_hint_workspace: ["在这个目录工作的会话都读得到。", "The sessions that work in this folder read it."],
  memory_hint_chat: ["在这个聊天里回答的会话都读得到。", "The sessions that answer in this chat read it."],
  write_memory: ["写下", "Write"],
  memory_proposals: ["{0} 条提议等待合并", "{0} proposal{s} to be merged"],
  memory_length: ["{0} / {1} 字", "{0} of {1} characters"],
  memory_conflict: [
    "你编辑期间，这份记忆被改过。下面是它现在的内容，新的行已标出。",
    "This memory was changed while you edited it. Here is what it says now, with the new lines marked.",
  ],
  take_new_lines: ["把新的行加到我的后面", "Add the new lines to mine"],
  save_over_memory: ["用我的替换它", "Replace it with mine"],
  save_over_memory_hint: [
    "期间写入的内容会被你的文字替换。旧的文字会留在旁边的 .previous.md 文件里。",
    "What was written meanwhile is replaced by your text. The old text is kept beside it, in a .previous.md file.",
  ],
};
