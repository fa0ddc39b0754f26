// These are the words of the library, and of the controls that it shares with schedules and memory.

export default {
  library: ["资料库", "Library"],
  library_size: ["{0} 个文件", "{0} file{s}"],
  library_is_empty: ["资料库是空的", "The library is empty"],
  no_documents: ["在聊天里发文件，或者用 wecrew files add 添加。", "Send a file in a chat, or run wecrew files add."],
  char_count: ["{0} 字", "{0} characters"],
  document_waiting_for_ocr: ["等待 OCR", "waiting for OCR"],
  document_unreadable: ["没有读出文字", "no text in it"],
  belongs_to_chat: ["属于 {0}", "Of {0}"],
  search_library: ["搜索文件内容", "Search inside the files"],
  find_passages: ["搜索", "Search"],
  searching_library: ["正在搜索…", "Searching…"],
  passage_count: ["找到 {0} 段", "{0} passage{s}"],
  best_passages: [
    "每个资料库只列出最相关的 {0} 段。多加几个词可以缩小范围。",
    "The best {0} passages of each library. More words narrow it down.",
  ],
  no_passages: ["没有找到", "Nothing found"],
  no_passages_hint: ["换几个词试试。", "Try other words."],
  open_original: ["打开原文件", "Open the original"],
  original_is_gone: [
    "原文件已经不在电脑上了，读出的文字还在。",
    "The original is no longer on the computer. The text that was read is still here.",
  ],
  remove_from_library: ["删除文件", "Remove file"],
  remove_from_library_hint: [
    "从资料库删除 {0}，agent 将搜不到它。从聊天发来的副本会被删掉；你自己磁盘上的文件不受影响。",
    "{0} leaves the library, and agents no longer find it. A copy that came through a chat is deleted; a file of your own on disk stays.",
  ],
  text_that_was_read: ["读出的文字", "The text that was read"],
  no_text_was_read: ["没有读出文字。", "No text has been read from it."],
  part_of_text: ["第 {0} 部分，共 {1} 部分", "Part {0} of {1}"],
  edit_entry: ["编辑", "Edit"],
  discard_draft: ["放弃修改", "Discard changes"],
  discard_draft_hint: ["你在这里填写但还没保存的内容会丢失。", "What you typed here and have not saved is lost."],
};
