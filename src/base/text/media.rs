//! Messages about video and audio.

messages! {

    clip_saved(name: &str, size: &str) => "已保存 {name}（{size}）。可以让 agent 处理，也可以直接剪辑。", "Saved {name} ({size}). Ask the agent about it, or edit it here.";
    edit_examples() => "比如：加速1.5倍、截取10-20秒、转成mp3、转成gif、压缩、静音、第8秒截图。", "For example: speed it up 1.5x, keep 10-20 seconds, convert to mp3, convert to gif, compress, mute, screenshot at 0:08.";
    join_hint(count: usize) => "说“拼接”会按顺序连起这 {count} 段；/video clear 清空。", "“Join them” puts all {count} together in order; /video clear empties the list.";
    no_clips() => "还没有视频或音频。请先发一段过来。", "There is no video or audio yet. Send some first.";
    clips_heading(count: usize) => "共 {count} 段，指令作用于最后一段：", "{count} in all. An instruction applies to the last:";
    clip_coming() => "下载中", "downloading";
    clips_cleared(count: usize) => "已清空 {count} 段视频和音频。", "The list is empty now; it had {count}.";

    edit_begun(clips: &str, words: &str) => "正在处理 {clips}：{words}。/stop 可取消。", "Working on {clips}: {words}. /stop cancels.";
    edit_queued(clips: &str, words: &str, ahead: usize) => "已排队（前面还有 {ahead} 个）{clips}：{words}。", "Queued behind {ahead}, for {clips}: {words}.";
    edit_under_way(words: &str) => "处理中：{words}", "Under way: {words}";
    edits_stopped(count: usize) => "已取消 {count} 个剪辑任务。", "Edits cancelled: {count}.";
    edit_done(clips: &str, format: &str, seconds: &str, size: &str) =>
        "{clips} 处理好了：{format}，{seconds} 秒，{size}。要在这个结果上接着改，请用“再”开头。",
        "Done with {clips}: {format}, {seconds} s, {size}. Begin with “then” to go on from this result.";
    still_done(clips: &str, format: &str, seconds: &str, size: &str) =>
        "{clips} 处理好了：第 {seconds} 秒的画面，{format}，{size}。",
        "Done with {clips}: the frame at {seconds} s, {format}, {size}.";
    edit_shrunk(limit: &str) => "为了不超过 {limit} 的发送上限，已降低质量。", "The quality was lowered to fit the send limit of {limit}.";
    edit_not_smaller(before: &str) => "结果没有比原来（{before}）更小，建议保留原文件。", "It is no smaller than before ({before}), so keep the original.";
    edit_missed_size(megabytes: &str) => "压不到 {megabytes} MB 以内。要更小，请先截短。", "It would not go under {megabytes} MB. Cut it shorter to get there.";
    edit_partly_damaged() => "原文件有损坏，结果可能缺了一部分。请检查，或重发原文件。", "The original is damaged in places, so some may be missing. Check the result, or send the original again.";

    edit_not_understood(words: &str) => "没看懂“{words}”。更复杂的处理可以直接交给 agent。", "“{words}” is no edit that I know. The agent can do harder ones.";
    nothing_to_join() => "只有一段，没法拼接。请把其余几段也发过来。", "There is only one clip. Send the others, and then join them.";
    too_many_to_join(count: usize, most: usize) => "现在有 {count} 段，一次最多拼接 {most} 段。请 /video clear 后重发要拼的几段。", "There are {count} clips, and a join takes up to {most}. Use /video clear and send those that you want.";
    too_many_follow_ups(most: usize) => "最多连续修改 {most} 次。请把结果发过来再接着改。", "An edit can have up to {most} instructions. Send the result here to go on.";
    edit_without_clip(words: &str) => "文件没有收到，“{words}”没有执行。请重发文件再说一次。", "The clip did not arrive, so “{words}” did not run. Send both again.";
    edit_cut_off(words: &str) => "“{words}”做到一半时 wecrew 退出了，没有完成。原文件还在，再说一次即可。", "wecrew went down in the middle of “{words}”. The clip is still here: say it again.";
    clip_unreadable(name: &str) => "{name} 已损坏，或不是能处理的视频、音频。请重新发送。", "{name} is damaged, or is no video or audio that can be edited. Please send it again.";
    clip_has_no_sound(name: &str) => "{name} 没有声音（或声音已在前一步去掉），做不成音频。", "{name} has no sound (or an earlier step took it out), so there is no audio to make.";
    clip_has_no_picture(name: &str) => "{name} 没有画面（或画面已在前一步去掉），不能静音、截图或做成动图。", "{name} has no picture (or an earlier step took it out), so it cannot be muted or made a picture or a GIF.";
    speed_out_of_range(speed: &str, min: f64, max: f64) => "{speed} 倍速做不到，请选 {min} 到 {max} 倍之间。", "A speed of {speed}x is not possible. Choose between {min} and {max}.";
    cut_backwards(start: &str, end: &str) => "结束时间（{end} 秒）要晚于开始时间（{start} 秒）。", "The end ({end} s) must come after the start ({start} s).";
    cut_outside(at: &str, length: &str) => "片段只有 {length} 秒，{at} 秒超出了范围。", "The clip lasts only {length} s, so {at} s is outside it.";
    cut_leaves_nothing(length: &str) => "片段只有 {length} 秒，这样剪就什么都不剩了。", "The clip lasts only {length} s, and this cut would leave nothing.";
    edit_too_short() => "结果太短，里面没有内容。请多留一些，或放慢一点。", "The result would be too short to hold anything. Keep more, or choose a lower speed.";
    edit_too_large(seconds: &str, limit: &str) =>
        "结果有 {seconds} 秒，压不进 {limit} 的发送上限。请先截短，或换成更省空间的 mp4、mp3。",
        "The result lasts {seconds} s and cannot be shrunk to the send limit of {limit}. Cut it shorter, or use mp4 or mp3, which take less room.";
    edit_timed_out() => "ffmpeg 太久没有做完，已停止。请先截短再试。", "ffmpeg took too long and was stopped. Try a shorter piece.";
    edit_failed(cause: &str) => "处理失败：{cause}。文件可能有损坏，可以重发，或交给 agent 看看。", "The edit failed: {cause}. The file may be damaged: send it again, or ask the agent.";

    ffmpeg_is_good() => "已找到 ffmpeg，可以剪辑视频和音频", "ffmpeg is there for editing video and audio";
    ffmpeg_missing(program: &str) =>
        "电脑上没有 {program}，不能剪辑视频和音频。安装：sudo apt install ffmpeg（Debian、Ubuntu）或 brew install ffmpeg（macOS）。",
        "Editing video and audio needs {program}, which is not on the computer. Install it: sudo apt install ffmpeg (Debian, Ubuntu) or brew install ffmpeg (macOS).";
    encoder_missing(encoder: &str) =>
        "电脑上的 ffmpeg 缺少 {encoder} 编码器。请换成完整版：sudo apt install ffmpeg（Debian、Ubuntu）或 brew install ffmpeg（macOS）。",
        "This computer's ffmpeg lacks the encoder {encoder}. Install a full build: sudo apt install ffmpeg (Debian, Ubuntu) or brew install ffmpeg (macOS).";
}
