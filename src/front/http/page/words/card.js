// These are the words of a session's card.

export default {
  about_session: ["会话资料", "About this session"],
  no_role: ["还没有设定角色", "No role yet"],
  workspace: ["工作目录", "Workspace"],
  model: ["模型", "Model"],
  context: ["上下文", "Context"],
  belongs_to: ["属于", "Belongs to"],
  memory: ["记忆", "Memory"],
  memory_own: ["自己的", "Its own"],
  memory_chat: ["聊天的", "The chat's"],
  memory_workspace: ["工作目录的", "The workspace's"],
  no_memory: ["还没有记下什么。", "Nothing remembered yet."],
  schedules: ["定时任务", "Schedules"],
  no_schedules: ["没有。在聊天里用 /cron 添加。", "None. /cron in a chat adds one."],
  next_run: ["下次 {0}", "next {0}"],
  paused: ["已暂停", "Paused"],
  conversations: ["历次对话", "Conversations"],
  turn_count: ["{0} 轮", "{0} turn{s}"],
  current: ["当前", "Current"],
};
