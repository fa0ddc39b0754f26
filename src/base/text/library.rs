//! Messages of the library and of `wecrew files`.

messages! {
    library_failed(cause: &str) =>
        "没能存入文件库（{cause}）。请检查磁盘空间和权限，然后再试一次。",
        "It could not be stored in the library ({cause}). Check the disk's space and permissions, and try again.";

    reading_files() => "读取文件", "Reading files";
    rereading_files() => "重新读取旧文件", "Reading stored files again";
    files_outdated(count: usize) =>
        "还有 {count} 个文件是旧版本读取的，可能有误。运行中的 wecrew 会在后台重读；再运行一次 `wecrew files add` 也可以。",
        "Files that an older version read, perhaps wrongly: {count}. A running wecrew reads them again in the background, and so does another `wecrew files add`.";
    making_vectors() => "生成语义向量", "Making vectors";
    about_file(path: &str, remark: &str) => "{path}：{remark}", "{path}: {remark}";
    file_kept_for_ocr(path: &str) =>
        "{path}：需要 OCR 才能读取。运行 `wecrew install ocr`，再添加一次。",
        "{path}: it takes OCR to read. Run `wecrew install ocr`, and add it again.";
    pages_kept_for_ocr(path: &str, pages: u32) =>
        "{path}：有 {pages} 页需要 OCR 才能读取。运行 `wecrew install ocr`，再添加一次。",
        "{path}: {pages} of its pages take OCR to read. Run `wecrew install ocr`, and add it again.";
    file_added_in_part(path: &str) => "{path}：只读出了一部分。", "{path}: only a part of it could be read.";
    files_added(files: usize, chars: usize, chunks: usize, known: usize) =>
        "已添加 {files} 个文件，共 {chars} 字、{chunks} 段；另有 {known} 个已在文件库里。",
        "Files added: {files} ({chars} characters, {chunks} chunks). Already in the library: {known}.";
    files_not_added(count: usize) => "有 {count} 个文件没能读取。", "Files that could not be read: {count}.";
    no_files_there() => "那里没有文件（隐藏的文件和文件夹不算）。", "There are no files there, hidden ones aside.";
    no_passage_found() => "没有找到相关的段落。用 `wecrew files add` 添加文件。", "No passage was found. `wecrew files add` adds files.";
    vectors_lacking(chunks: usize) =>
        "有 {chunks} 段还没有语义向量，暂时只能按关键词找到。运行中的 wecrew 会在后台补上；再运行一次 `wecrew files add` 也可以。",
        "{chunks} chunks have no vectors yet, so only keywords find them. A running wecrew makes them in the background, and so does another `wecrew files add`.";
    searching_by_keywords(cause: &str) => "这次只按关键词搜索：{cause}", "Searching by keywords alone: {cause}";
}
