//! Messages about reading a document.

messages! {
    place_page(number: u32) => "第 {number} 页", "page {number}";
    place_slide(number: u32) => "第 {number} 张幻灯片", "slide {number}";
    place_sheet(name: &str) => "工作表 {name}", "sheet {name}";
    place_in_member(path: &str, place: &str) => "{path}，{place}", "{path}, {place}";

    document_needs_ocr() => "这是图片或扫描件，没有文字层，需要 OCR 才能读。发送 /install ocr，或在电脑上运行 wecrew install ocr。", "It is a picture or a scan with no text layer, so reading it needs OCR. Send /install ocr, or run wecrew install ocr.";
    document_locked() => "文件已加密，需要密码才能打开。请去掉密码后另存一份。", "It is encrypted and needs a password. Save a copy without the password.";
    document_damaged() => "文件已损坏或不完整，读不出文字。请重新导出或重新下载。", "It is damaged or cut short, and no text could be read. Export or download it again.";
    document_empty() => "文件是空的，或里面没有文字。请确认是不是这个文件。", "It is empty, or has no text in it. Check that it is the right file.";
    document_illegible() => "图里的文字看不清，无法识别。请重新拍摄或扫描，拍正、拍清楚。", "The words in the picture are unreadable. Photograph or scan it again, straight and sharp.";
    document_has_only_unreadable_pictures() => "文件里只有图片，而且是 EMF、WMF 之类读不了的格式，或已损坏。请导出为 PDF。", "It holds only pictures, which are damaged or in a format such as EMF or WMF. Export it as PDF.";
    document_unknown() => "不支持这种文件格式。请另存为 PDF、Word、PowerPoint、Excel、PNG、JPEG 或文本；压缩包请用 zip。", "Its format is unknown or unsupported. Save it as PDF, Word, PowerPoint, Excel, PNG, JPEG or text, or pack it as a zip.";
    document_is_outlook_message() => "不支持 Outlook 的 .msg 邮件。请把邮件另存为 .eml、.mht 或 PDF。", "Outlook's .msg files are unsupported. Save the mail as .eml, .mht or PDF.";
    document_has_no_readable_member() => "里面的文件都读不了：格式不支持、太大或套得太深。请解压后单独发送要读的文件。", "Every file in it is unsupported, too large or nested too deeply. Unpack it, and send the files that matter on their own.";
    document_too_large(limit: &str) => "文件超过 {limit} 的上限。请拆分或压缩。", "It is over the limit of {limit}. Split or shrink it.";
    document_too_many_pages(limit: usize) => "文件超过 {limit} 页的上限。请拆成几份。", "It is over the limit of {limit} pages. Split it.";
    document_unpacks_too_far(limit: &str) => "文件解压后太大（上限 {limit}）。请拆成几份。", "It unpacks to too much (the limit is {limit}). Split it.";
    picture_too_large(megapixels: u64) => "图片超过 {megapixels} 百万像素的上限。请缩小或裁剪。", "The picture is over the limit of {megapixels} megapixels. Shrink or crop it.";
    document_too_much_text(limit: &str) => "文件里的文字超过 {limit} 的上限。请拆成几份。", "Its text is over the limit of {limit}. Split it.";
    document_too_much_memory(limit: &str) => "读这个文件要用的内存超过 {limit} 的上限。请拆分或重新导出。", "Reading it takes more than the limit of {limit} of memory. Split it, or export it again.";
    document_too_slow(limit: &str) => "{limit}内没有读完，已停止。文件可能已损坏或过于复杂，请拆分或重新导出。", "Reading it was stopped after {limit}. It may be damaged or too complex: split it, or export it again.";
    document_not_a_file() => "这不是普通文件。请给出一个文件的路径。", "It is no ordinary file. Give the path of one.";
    document_unreadable(cause: &str) => "文件打不开（{cause}）。请检查路径和权限。", "It cannot be opened ({cause}). Check the path and its permissions.";
    ocr_broken(cause: &str) => "OCR 运行失败（{cause}）。发送 /install ocr 或运行 wecrew install ocr 可以修复。", "OCR failed ({cause}). To mend it, send /install ocr or run wecrew install ocr.";
    reading_interrupted(cause: &str) => "读取被中断（{cause}），可能是电脑内存不足。请再试一次。", "Reading was interrupted ({cause}), perhaps for want of memory. Try again.";

    scanned_pages_unread(count: u32) => "有 {count} 页是扫描件，没有读。发送 /install ocr 或运行 wecrew install ocr 后就能读。", "Scanned pages left unread: {count}. To read them, send /install ocr or run wecrew install ocr.";
    pictures_need_ocr(count: u32) => "里面有 {count} 张图片没有读。发送 /install ocr 或运行 wecrew install ocr 后就能读出图里的文字。", "Pictures in it left unread: {count}. To read their words, send /install ocr or run wecrew install ocr.";
    pictures_postponed(count: u32) => "里面还有 {count} 张图片没有读，正在后台用 OCR 识别。", "Pictures in it still unread: {count}. OCR is reading them in the background.";
    pictures_unreadable(count: u32) => "里面有 {count} 张图片没有读：是 EMF、WMF 之类的格式，或已损坏。如果图里有要紧的内容，请导出为 PDF。", "Pictures in it left unread: {count}. They are damaged, or in a format such as EMF or WMF. If they matter, export it as PDF.";
    too_many_pictures(count: u32, limit: usize) => "里面有 {count} 张图片没有读：一个文件最多读 {limit} 张。请拆成几份。", "Pictures in it left unread: {count}. At most {limit} are read in one file, so split it.";
    hard_to_read() => "图里有些文字看不清，OCR 可能读错或漏读。数字请对照原图，或换一张更清晰的。", "Some words in the picture are unclear, so OCR may have misread or missed them. Check figures against the original, or use a sharper picture.";
    hard_to_read_at(places: &str) => "图里有些文字看不清（{places}），OCR 可能读错或漏读。数字请对照原件，或重新扫描。", "Some words in its pictures are unclear ({places}), so OCR may have misread or missed them. Check figures against the original, or scan it again.";
    document_read_as(encoding: &str) => "文字不是 UTF-8 编码，已按 {encoding} 读取。如有乱码，请另存为 UTF-8。", "Its text is not UTF-8, and was read as {encoding}. If it looks garbled, save it as UTF-8.";
    document_uncomputed_formulas(count: usize) => "有 {count} 个单元格只存了公式，没有结果，已按公式给出。用 Excel 或 WPS 打开再保存，就能读到数值。", "Cells with a formula but no stored result ({count}) are given as formulas. For their values, open it in Excel or WPS and save it again.";
    document_unread_equations(count: u32) => "有 {count} 个公式读不出，文中以 [equation] 标出。如果需要，请把公式截图发来。", "Equations that could not be read ({count}) are marked [equation]. If they matter, send a screenshot of them.";
    document_formatting_unread() => "文件格式太旧或已损坏，只读出了文字，没有自动编号、上下标和删除线（10⁵ 会读成 105）。请另存为 docx。", "It is very old or damaged, so its words were read without list numbers, superscripts or struck-out marks (10⁵ reads as 105). Save it as docx.";
    document_has_bad_bytes() => "有些字节不是有效的文字，已用 � 代替。请核对这些地方，或另存为 UTF-8。", "Some of its bytes are not valid text, and were replaced by �. Check those places, or save it as UTF-8.";
    members_among(names: &str, count: u32) => "{names} 等 {count} 个文件", "{count} files, among them {names}";
    member_locked() => "已加密，没有读。请去掉密码后再发。", "Not read, being encrypted. Send a copy without the password.";
    member_damaged() => "已损坏，没有读。请重新导出或重新下载。", "Not read, being damaged. Export or download it again.";
    member_unsupported() => "格式不支持，没有读。", "Not read, as the format is unsupported.";
    member_too_large() => "太大，没有读。请拆分或缩小后再发。", "Not read, being too large. Split or shrink it.";
    member_too_deep(limit: usize) => "套了 {limit} 层以上，没有读。请解压后再发。", "Not read, being nested more than {limit} deep. Unpack it first.";
    document_partly_read() => "文件已损坏或不完整，只读出了一部分。", "It is damaged or cut short, so only part was read.";
}
