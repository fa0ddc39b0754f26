//! Messages that stand among the lines of a diff.

messages! {
    file_converted(how: &str) => "（换行符或编码变了：{how}）", "(line endings or encoding changed: {how})";
}
