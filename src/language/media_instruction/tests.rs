//! Tests which phrases are read as which steps, and which are left to the agent.

use super::*;

/// Each case is a phrase and the length that it leaves of two minutes.
fn check_lengths(cases: &[(&str, f64)]) {
    let wrong: Vec<_> = cases
        .iter()
        .map(|&(text, expected)| (text, expected, parse(text)))
        .filter(|(_, expected, steps)| {
            let length = steps.as_ref().and_then(|steps| length_after(steps, 120.0).ok());
            !length.is_some_and(|length| (length - expected).abs() < 1e-9)
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

/// Each case is phrases, split at `|`, that all mean the same.
fn check_steps(phrases: &str, expected: Option<&[Step]>) {
    let wrong: Vec<_> =
        phrases.split('|').map(|text| (text, parse(text))).filter(|(_, steps)| steps.as_deref() != expected).collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:?}");
}

fn keep(start: f64, end: f64) -> Step {
    Step::Keep(Span { start: Point::FromStart(start), end: Point::FromStart(end) })
}

#[test]
fn speeds() {
    check_steps(
        "快一倍|速度翻倍|改成二倍速播放|調成２倍速|加速到200%|Speed it up 2X|twice as fast|double the speed|x2|make it 2x faster",
        Some(&[Step::Speed(2.0)]),
    );
    check_steps(
        "慢一半|慢一倍|速度减半|放慢到0.5倍|零点五倍速|减速百分之五十|half speed|slow it down by 2x|slow down to 50%|慢放|放慢到二分之一",
        Some(&[Step::Speed(0.5)]),
    );
    check_steps("麻烦加速一点五倍，谢谢|加快50%|视频快一点|一倍半速|play at 1.5x speed", Some(&[Step::Speed(1.5)]));
}

#[test]
fn cuts() {
    check_steps(
        "1:20-1:30|1分20秒到一分半|从第80秒截到第90秒|从80秒开始，到90秒结束|截取80~90|从1分20开始截取十秒|cut from 1m20s to 1m30s|keep 80 to 90 seconds",
        Some(&[keep(80.0, 90.0)]),
    );
    check_lengths(&[
        ("只要开头半分钟", 30.0),
        ("保留最後二十五秒", 25.0),
        ("截取1到2分钟", 60.0),
        ("前一分零五秒", 65.0),
        ("从第15秒开始", 105.0),
        ("40秒到结尾", 80.0),
        ("把前面7秒剪掉", 113.0),
        ("50秒以后的不要了", 50.0),
        ("去掉前5秒和最后10秒", 105.0),
        ("前后各去掉3秒", 114.0),
        ("删掉20到50秒", 90.0),
        ("只留后半段", 60.0),
        ("前十分钟", 120.0),
        ("last twenty five seconds", 25.0),
        ("keep the first minute", 60.0),
        ("trim the first 5 seconds", 115.0),
        ("trim it to 45 seconds", 45.0),
        ("cut 5 seconds off the end", 115.0),
        ("remove everything after 1:10", 70.0),
        ("start at 0:20", 100.0),
    ]);
}

#[test]
fn other_steps() {
    check_steps(
        "把声音提取出来|只要音频|轉成ＭＰ３格式|把这个mp4转mp3|extract the audio from this video|convert mp4 to mp3",
        Some(&[Step::Convert(Format::Mp3)]),
    );
    check_steps("提取音频，存成wav|export as .wav", Some(&[Step::Convert(Format::Wav)]));
    check_steps("做个动图|能帮我转成GIF吗？|turn this clip into a gif", Some(&[Step::Convert(Format::Gif)]));
    check_steps("把这三段拼在一起|合并成一个视频|merge the two clips into one|join them", Some(&[Step::Join]));
    check_steps("视频太大了，压一下|compress it please", Some(&[Step::Compress { max_bytes: None }]));
    check_steps("压到8M以内|压缩到八兆|shrink to under 8 MB", Some(&[Step::Compress { max_bytes: Some(8_000_000) }]));
    check_steps("不要声音|把声音去掉|靜音|消个音|mute this|remove the audio from the clip", Some(&[Step::Mute]));
}

#[test]
fn stills() {
    let still = |at| [Step::Still(at, Format::Jpg)];
    check_steps(
        "第8秒截个图|8秒截图|8s 截图|截一下第八秒的画面|第8秒截一张|在0:08截个屏|把第8秒那一帧发我|第8秒的时候截張圖|用第8秒当封面|第8秒，截图\
         |screenshot at 0:08|grab a frame at 8s|take a still from the video at 8 seconds",
        Some(&still(Point::FromStart(8.0))),
    );
    check_steps("截一张1分20秒的图|1分20截个图|1:20的画面|1分20秒处截一帧", Some(&still(Point::FromStart(80.0))));
    check_steps(
        "封面|截个封面|提取封面图|第一帧|把第一帧做成封面|视频截个图|视频截一帧|first frame|thumbnail",
        Some(&still(Point::START)),
    );
    check_steps("最后一帧|截最后一帧|尾帧|视频结尾截个图|the last frame", Some(&still(Point::END)));
    check_steps("中间一帧|视频中间截张图", Some(&still(Point::Middle)));
    check_steps("倒数第3秒截图", Some(&still(Point::FromEnd(3.0))));
    check_steps("第8秒截图，存成png|8秒截个png", Some(&[Step::Still(Point::FromStart(8.0), Format::Png)]));
    check_steps("截取4到8秒，再截最后一帧", Some(&[keep(4.0, 8.0), Step::Still(Point::END, Format::Jpg)]));
    check_steps("截一张前3秒的动图", Some(&[keep(0.0, 3.0), Step::Convert(Format::Gif)]));
    check_steps(
        "截个图|截图|截屏发我|screenshot|take a screenshot|最后截个图|最后一张图|第一张图|做个封面|改下封面|给视频做个封面|压缩截图|截图压缩一下\
         |压缩封面|这张图压缩到200k以内|合并图片|图片转gif|png转gif|转成png|压缩png|5秒后截图|每秒截一帧|第100帧|视频截3张图|30帧|视频抽帧|封面在吗|首页截个图\
         |第3秒和第8秒截图|第3秒截图，第8秒截图|去掉第一帧|删掉封面|最后3秒的图|截图里第8秒是什么",
        None,
    );
}

#[test]
fn words_typed_in_a_hurry() {
    let (compress, mp3) = (Step::Compress { max_bytes: None }, Step::Convert(Format::Mp3));
    check_steps(
        "声音去了 压小点|声音去了压小点|静音 压一压|去声 压下|声音不要 太大了 压缩|不带声音 弄小点",
        Some(&[Step::Mute, compress]),
    );
    check_steps("声音关了|声音删了吧|别带声音|禁音|只要画面|bgm干掉", Some(&[Step::Mute]));
    check_steps("只要声音|留声音就行|画面不要了|去掉画面|声音抠出来|mp3", Some(&[mp3]));
    check_steps("前10秒 声音去了|前10s 静音|就要前十秒 不要声音", Some(&[keep(0.0, 10.0), Step::Mute]));
    check_steps(
        "5-10s 2倍速 gif|5到10秒 2x 转个动图",
        Some(&[keep(5.0, 10.0), Step::Speed(2.0), Step::Convert(Format::Gif)]),
    );
    check_lengths(&[
        ("前10秒", 10.0),
        ("2倍速", 60.0),
        ("前5秒剪了", 115.0),
        ("后20秒不用了", 100.0),
        ("掐头去尾各3秒", 114.0),
    ]);
    check_steps(
        "声音去了吗|声音没了|声音小点|视频删了|不用了|不用压缩|不要 压缩|日志去了 压小点|声音去掉前10秒|声音去掉一半|10分钟后 压缩|小点|快点 在吗|在压缩吗|声音不要压缩|画面不要加速",
        None,
    );
}

#[test]
fn steps_keep_their_order() {
    check_steps(
        "先截前40秒，再两倍速，最后转成动图|截取前40秒后加速2倍并转gif|first 40s, speed up 2x and then convert to gif",
        Some(&[keep(0.0, 40.0), Step::Speed(2.0), Step::Convert(Format::Gif)]),
    );
    check_lengths(&[("加速四倍之后去掉最后10秒", 20.0), ("去掉最后20秒再加速四倍", 25.0), ("前一分钟两倍速", 30.0)]);
}

#[test]
fn other_work_is_left_to_the_agent() {
    check_steps(
        "|视频|请|写个脚本把视频转成 mp3|压缩一下日志|压缩上下文|合并这两个分支|加速构建|convert this csv to json|不要加速|别压缩\
         |don't mute it|怎么转成gif|how to compress a video|快点|merge it|speed up|10分钟后压缩|3-5|两倍|删掉视频|压缩了吗\
         |把第二个视频静音|前10秒静音|mute the first 10 seconds|去掉前10秒的声音|截取前5秒和最后5秒|压缩到30秒|前10秒不要加速",
        None,
    );
    assert_eq!(parse(&"静音，".repeat(1000)), None);
}

#[test]
fn impossible_values_parse_and_are_explained() {
    let error = |text| length_after(&parse(text).unwrap(), 60.0).unwrap_err();
    assert_eq!(error("放慢0倍"), StepError::Speed { speed: 0.0, min: 0.01, max: 100.0 });
    assert_eq!(error("加速9999倍"), StepError::Speed { speed: 9999.0, min: 0.01, max: 100.0 });
    assert_eq!(error("截取30-10秒"), StepError::Backwards { start: 30.0, end: 10.0 });
    assert_eq!(error("两倍速，再截取40-50秒"), StepError::Outside { at: 40.0, length: 30.0 });
    assert_eq!(error("去掉最后两分钟"), StepError::NothingLeft { length: 60.0 });
}

#[test]
fn word_salad_never_panics_or_leaves_an_impossible_length() {
    let pieces: Vec<_> =
        "加速|放慢|截取|去掉|前|最后|后|从|到|-|秒|分|半|倍|0|7|99999999999999999999|1:20|.|:|十|百|千|零|两|点|百分之|x| |，|转|gif|图|帧|第|一|张|压缩|m|İ|🎬"
            .split('|')
            .collect();
    let mut random = fastrand::Rng::with_seed(4);
    let mut parsed = 0;
    for _ in 0..30_000 {
        let text: String = (0..random.usize(1..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        if let Some(Ok(length)) = parse(&text).map(|steps| length_after(&steps, 60.0)) {
            assert!(length.is_finite() && length > 0.0, "{text}: {length}");
            parsed += 1;
        }
    }
    assert!(parsed > 100, "only {parsed} phrases parsed");
}
