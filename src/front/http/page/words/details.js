// These are the words of turns, tool calls and changed files.

export default {
  input: ["输入", "Input"],
  result: ["结果", "Result"],
  no_result: ["没有收到结果。", "No result has come."],
  call_done: ["完成", "Done"],
  whole_call: ["整个调用（批准后全部执行）", "The whole call, all of which runs if you allow it"],
  whole_turn: ["查看整轮", "The whole turn"],
  the_edit: ["这次修改", "The edit"],
  changes: ["文件改动", "Changes"],
  changes_of_turn: ["这一轮结束时的文件改动", "Changes by the end of its turn"],
  more_files: ["还有 {0} 个文件", "{0} more file{s}"],
  lines_left_out: ["还有 {0} 行改动没有列出", "{0} more changed line{s}"],
  file_added: ["新", "New"],
  file_deleted: ["已删除", "Deleted"],
  file_secret: ["凭据文件，不显示内容。", "It holds credentials, so it is not shown."],
  file_binary: ["不是文本文件。", "It is not text."],
  file_mixed: ["同时也被别人改过，不显示内容。", "Someone else changed it meanwhile too, so it is not shown."],
  file_unknown: ["文件太大，或者拿不到原来的内容。", "It is too large, or its earlier text was not at hand."],
};
