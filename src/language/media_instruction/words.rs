//! Tokenises a media instruction, by a closed vocabulary whose words are the same for Chinese and English.

use std::collections::HashMap;
use std::sync::LazyLock;

use chinese_number::{ChineseCountMethod, ChineseToNumber};
use unicode_normalization::UnicodeNormalization;

use super::Format;
use Word::*;

/// A token of the grammar, which stands for all its Chinese and English spellings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    Number(f64),
    /// "1:20", in seconds.
    Clock(f64),
    /// A unit of time, in seconds.
    TimeUnit(f64),
    /// A unit of size, in bytes.
    SizeUnit(f64),
    /// Minutes or megabytes.
    LetterM,
    Times,
    LetterX,
    Percent,
    /// 分之, which follows the denominator.
    PartsOf,
    Half,
    Double,
    Speed,
    /// Verbs that are plainly about playback, unlike `Faster`, which may be telling the agent to hurry.
    SpeedUp,
    SlowDown,
    Faster,
    Slower,
    Keep,
    Extract,
    Drop,
    /// English "cut" and "trim", which keep a range but drop an edge.
    Trim,
    Off,
    First,
    Start,
    Last,
    /// 后, which is also "last" and "then".
    After,
    Later,
    Before,
    BothEnds,
    From,
    To,
    Dash,
    For,
    Nth,
    Make,
    Target(Format),
    /// The sound track, or the clip itself when that is a recording.
    Audio,
    Sound,
    Picture,
    /// A still picture, which may as well be one that has nothing to do with the clip.
    Image,
    Frame,
    Cover,
    Middle,
    /// The words around the moment of a still, as in 在第8秒的时候, and the "as" of 当封面.
    At,
    Join,
    /// Verbs of joining that developers mostly say of branches.
    Merge,
    Together,
    Compress,
    Smaller,
    Under,
    Mute,
    And,
    Comma,
    Then,
    /// The words below never reach the grammar.
    Clip,
    Counter,
    /// 张, which counts pictures and may stand for one.
    Sheet,
    Padding,
}

const VOCABULARY: &[(Word, &str)] = &[
    (TimeUnit(0.001), "毫秒|ms"),
    (TimeUnit(1.0), "秒|秒钟|s|sec|secs|second|seconds"),
    (TimeUnit(60.0), "分|分钟|min|mins|minute|minutes"),
    (TimeUnit(3600.0), "小时|个小时|钟头|个钟头|h|hr|hrs|hour|hours"),
    (SizeUnit(1e3), "k|kb"),
    (SizeUnit(1e6), "兆|mb|meg|megs|megabyte|megabytes"),
    (SizeUnit(1e9), "g|gb"),
    (LetterM, "m"),
    (Times, "倍|times"),
    (LetterX, "x|×"),
    (Percent, "%|percent"),
    (PartsOf, "分之"),
    (Half, "半|一半|个半|减半|half|halve|and a half"),
    (Double, "翻倍|加倍|翻一倍|双倍|double|twice"),
    (Speed, "速|速度|语速|变速|调速|速率|speed"),
    (SpeedUp, "加速|加个速|加下速|快进|快放|调快|放快|fast forward|fast-forward|accelerate"),
    (SlowDown, "减速|减个速|放慢|慢放|调慢|慢速|慢动作|slow motion|slow-motion|slow-mo|slow mo|slowmo"),
    (Faster, "快|加快|变快|提速|提高|提升|快速|fast|faster|quicker|up|speedup|increase"),
    (Slower, "慢|减慢|变慢|降速|降低|降|放缓|slow|slower|down|slowdown|decrease"),
    (
        Keep,
        "截|截取|截出|剪|剪出|剪取|剪辑|剪切|剪裁|裁|裁剪|切|切出|取|选取|留|保留|要|keep|抓|take|grab|capture|get|want|crop",
    ),
    (Extract, "提取|提|抠|抽取|抽|分离|导出|扒|extract|export|rip|pull"),
    (Drop, "去|去掉|去除|除去|删|删掉|删除|删去|剪掉|剪去|剪除|裁掉|裁去|切掉|切去|截掉|截去|砍掉|拿掉|移除|跳过"),
    (Drop, "不要|不要了|关|关掉|关闭|消除|消掉|remove|delete|drop|skip|strip|lose|without|no|get rid of|turn off"),
    (Drop, "去了|删了|关了|剪了|砍了|切了|掐|掐掉|掐了|干掉|不用|不用了|不需要|不带|别带|别要|不留"),
    (Trim, "cut|trim|chop|shorten"),
    (Off, "off|out|away"),
    (First, "前|前面|最前|最前面|头|开头|片头|最开始|一开始|first|opening"),
    (Start, "开始|起|start|starting|beginning|on|onward|onwards"),
    (Last, "最后|最末|最后面|末|末尾|尾|结尾|片尾|结束|倒数|last|final|end|ending"),
    (After, "后|后面"),
    (Later, "之后|以后|往后|after"),
    (Before, "之前|以前|before"),
    (BothEnds, "前后|头尾|首尾|两头|两端|both ends|each end"),
    (From, "从|自|from|between|start at|starting at|begin at"),
    (To, "到|至|成|为|直到|to|into|as|at|until|till|through|up to|down to"),
    (Dash, "-|--|~|–|—|——|〜|->|→"),
    (For, "时长|持续|共|for"),
    (Nth, "第"),
    (Make, "转|转换|转化|转码|换|变|改|弄|搞|做|制作|生成|存|保存|另存|输出|调|调整|设|设置|用|以|按|开"),
    (Make, "convert|turn|make|change|save|transcode|encode|set|create"),
    (Target(Format::Mp3), "mp3|.mp3"),
    (Target(Format::Mp4), "mp4|.mp4"),
    (Target(Format::Wav), "wav|.wav"),
    (Target(Format::Flac), "flac|.flac|无损"),
    (Target(Format::Mov), "mov|.mov"),
    (Target(Format::Gif), "gif|.gif|gif图|gif图片|动图|动态图|表情包"),
    (Target(Format::M4a), "m4a|.m4a"),
    (Target(Format::Jpg), "jpg|.jpg|jpeg|.jpeg"),
    (Target(Format::Png), "png|.png"),
    (Audio, "音频|音档|音讯|audio"),
    (Sound, "声音|声|音轨|原声|音乐|背景音|背景音乐|bgm|sound|soundtrack|audio track|music"),
    (Picture, "画面|picture"),
    (Image, "图|图片|照片|屏|快照|静态图|screenshot|screen shot|screengrab|snapshot|image|photo|still"),
    (Frame, "帧|静帧|定格|frame|freeze frame"),
    (Cover, "封面|首图|cover image|cover frame|thumbnail|poster frame"),
    (Middle, "中间|正中间|middle"),
    (At, "在|时|时候|位置|地方|当|作|作为"),
    (Join, "合并|拼接|拼|合成|衔接|join|concat|concatenate|stitch|splice"),
    (Merge, "合|连接|接|连|串|merge|combine|put"),
    (Together, "一起|在一起|到一起|起来|together"),
    (Compress, "压缩|压|压一压|压压|压缩压缩|瘦身|compress|shrink"),
    (Smaller, "小|变小|缩小|减小|smaller|reduce"),
    (Under, "内|以内|之内|以下|小于|不超过|不要超过|控制在|左右|under|below|within|less than|at most|about"),
    (Mute, "静音|静音掉|禁音|静下音|消下音|去音|静个音|消音|消个音|消声|无声|mute|muted|silence|silent"),
    (And, "和|与|及|以及|跟|还有|、|&|+|and"),
    (Comma, ",|.|。|;|!|?|:|\n"),
    (Then, "然后|再|接着|并|并且|且|同时|顺便|完|完了|then|also|finally|afterwards|after that"),
    (Clip, "视频|影片|短片|片子|录像|录影|录屏|录音|语音|video|videos|clip|clips|recording|recordings|movie|footage"),
    (Counter, "个|段|条|份"),
    (Sheet, "张"),
    (
        Padding,
        "请|请你|麻烦|麻烦你|你|帮|帮我|帮忙|给我|替我|我|想|我想|能|能不能|能否|可以|可不可以|把|将|先|首先|只|仅|就|都|也|各",
    ),
    (
        Padding,
        "这|那|此|该|它|它们|俩|几|这些|那些|所有|全部|整|刚|刚才|刚刚|上面|发的|传的|的|里|中|其中|之间|处|钟|纯|版|版本",
    ),
    (
        Padding,
        "下|一下|点|一点|点儿|一点儿|一点点|些|一些|稍微|来|出来|下来|即可|就行|就好|就可以|好吗|行吗|为止|吧|吗|呗|啊|呀|哈|哦|嘛|啦",
    ),
    (
        Padding,
        "谢谢|谢了|多谢|发我|发给我|播|放|播放|格式|文件|档|部分|片段|内容|体积|大小|原来|原|按顺序|依次|直接|单独|处理|进行|太大了|太长了|太大|太长|有点大|有点长|发不了|发不出去",
    ),
    (
        Padding,
        "please|pls|plz|thanks|thank you|can you|could you|would you|i|for me|give me|just|only|the|a|an|this|that",
    ),
    (Padding, "these|those|it|them|my|both|all|of|by|i sent|i just sent|in order|in|a bit|a little|play|playback"),
    (Padding, "file|format|size|part|section|animated|everything|\"|“|”|「|」"),
];

const ENGLISH_NUMBERS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
    fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety";
const CHINESE_DIGITS: &str = "零一二三四五六七八九";
const LONGEST_ENTRY_CHARS: usize = 12;

static WORDS: LazyLock<HashMap<&str, Word>> = LazyLock::new(|| {
    let values = (0..20).chain((20..100).step_by(10)).map(|value| Number(value.into()));
    let listed = VOCABULARY.iter().flat_map(|&(word, spellings)| spellings.split('|').map(move |text| (text, word)));
    listed.chain(ENGLISH_NUMBERS.split(' ').zip(values)).collect()
});

/// A tokenised instruction without its filler words, and whether it named the clip, as 视频 or "video" does.
pub struct Sentence {
    pub words: Vec<Word>,
    pub names_clip: bool,
}

/// Tokenises a text into the words that matter. Returns `None` at the first one outside the vocabulary.
pub fn read(text: &str) -> Option<Sentence> {
    let text = fast2s::convert(&text.nfkc().collect::<String>().to_lowercase()).replace("掐头去尾", "头尾去掉");
    // 声音去了吗 asks whether it was done.
    if text.contains("了吗") {
        return None;
    }
    let mut sentence = Sentence { words: Vec::new(), names_clip: false };
    let mut rest = text.trim();
    while !rest.is_empty() {
        // The longest reading wins, so 一点五 is a number and 一点 is padding.
        let readings = [chinese_number(rest), percentage(rest), arabic_number(rest), listed_word(rest)];
        let (word, bytes) = readings.into_iter().flatten().max_by_key(|&(_, bytes)| bytes)?;
        sentence.push(word);
        if rest.starts_with(PERCENT_PREFIX) {
            sentence.push(Percent);
        } else if matches!(sentence.words[..], [.., Sound, Drop]) && rest[..bytes].ends_with('了') {
            // The 了 of 声音去了压小点 ends a clause, whereas 声音不要压缩 is one.
            sentence.push(Comma);
        }
        rest = rest[bytes..].trim_start_matches([' ', '\t', '\r']);
    }
    // These only count and point, unless a still is asked for: 做一张动图, 删掉中间的10到20秒.
    let is_animated = sentence.words.contains(&Target(Format::Gif));
    sentence.words.retain(|word| *word != Sheet || !is_animated);
    sentence.words.iter_mut().filter(|word| **word == Sheet).for_each(|word| *word = Image);
    let is_still = sentence.words.iter().any(|word| [Image, Frame, Cover].contains(word));
    sentence.words.retain(|word| is_still || *word != Middle);
    Some(sentence)
}

impl Sentence {
    fn push(&mut self, word: Word) {
        match (self.words.as_mut_slice(), word) {
            // 第二个视频 keeps its number and so fails: there is no step that picks one clip of several.
            ([.., Nth, Number(_)], Counter) => self.words.push(word),
            ([.., Nth, Number(1.0)], Frame) => {
                self.words.truncate(self.words.len() - 2);
                self.words.extend([First, Frame]);
            }
            // Any other count of pictures stays and so fails.
            ([.., last @ Number(1.0)], Frame | Sheet) => *last = word,
            // 这两个视频 and "the two clips" only point at what was sent.
            ([.., Number(_)], Counter) => {
                self.words.pop();
            }
            ([Number(_)] | [.., Join | Merge | To, Number(_)], Clip) => {
                self.words.pop();
                self.names_clip = true;
            }
            (_, Clip) => self.names_clip = true,
            (_, Counter | Padding) => {}
            // "twenty five"
            ([.., Number(tens)], Number(ones)) if *tens >= 20.0 && *tens % 10.0 == 0.0 && ones < 10.0 => *tens += ones,
            _ => self.words.push(word),
        }
    }
}

/// A word at the start of the text, and its length in bytes.
type Reading = Option<(Word, usize)>;

const PERCENT_PREFIX: &str = "百分之";

fn listed_word(text: &str) -> Reading {
    let ends = text.char_indices().take(LONGEST_ENTRY_CHARS).map(|(at, letter)| at + letter.len_utf8());
    let is_latin = |letter: char| letter.is_ascii_alphabetic();
    ends.filter(|&end| !(text[..end].ends_with(is_latin) && text[end..].starts_with(is_latin)))
        .filter_map(|end| Some((*WORDS.get(&text[..end])?, end)))
        .last()
}

fn percentage(text: &str) -> Reading {
    let number = text.strip_prefix(PERCENT_PREFIX)?;
    let (word, bytes) = arabic_number(number).or_else(|| chinese_number(number))?;
    Some((word, PERCENT_PREFIX.len() + bytes))
}

fn arabic_number(text: &str) -> Reading {
    let run = leading(text, |letter| letter.is_ascii_digit() || ".:".contains(letter)).trim_end_matches(['.', ':']);
    let value = run.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?))?;
    Some((if run.contains(':') { Clock(value) } else { Number(value) }, run.len()))
}

fn chinese_number(text: &str) -> Reading {
    let whole = leading(text, |letter| CHINESE_DIGITS.contains(letter) || "两十百千".contains(letter));
    if whole.is_empty() {
        return None;
    }
    // The 零 of 一分零五秒 is only spoken.
    let value: u32 = match whole.trim_start_matches('零') {
        "" => 0,
        digits => digits.replace('两', "二").to_number(ChineseCountMethod::TenThousand).ok()?,
    };
    let after_point = text[whole.len()..].strip_prefix('点').unwrap_or_default();
    let fraction = leading(after_point, |letter| CHINESE_DIGITS.contains(letter));
    let decimals: String = fraction
        .chars()
        .filter_map(|letter| CHINESE_DIGITS.chars().zip('0'..='9').find(|&(chinese, _)| chinese == letter))
        .map(|(_, digit)| digit)
        .collect();
    let bytes = whole.len() + if fraction.is_empty() { 0 } else { '点'.len_utf8() + fraction.len() };
    Some((Number(format!("{value}.{decimals}").parse().ok()?), bytes))
}

fn leading(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|letter| !belongs(letter)).unwrap_or(text.len())]
}

/// The words still to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [Word]);

impl Cursor<'_> {
    pub fn next(&mut self) -> Option<Word> {
        self.0.split_off_first().copied()
    }

    pub fn sees(self, any: &[Word]) -> bool {
        self.0.first().is_some_and(|word| any.contains(word))
    }

    /// Takes the next word if it is one of `any`.
    pub fn take(&mut self, any: &[Word]) -> Option<Word> {
        if self.sees(any) { self.next() } else { None }
    }

    /// Passes over every word of `any`, and says whether there was one.
    pub fn skip(&mut self, any: &[Word]) -> bool {
        let count = self.0.iter().take_while(|word| any.contains(word)).count();
        self.0 = &self.0[count..];
        count > 0
    }

    /// Runs `rule`, and moves on only if it matches.
    pub fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = rule(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    pub fn number(&mut self) -> Option<f64> {
        self.attempt(|words| if let Number(value) = words.next()? { Some(value) } else { None })
    }

    pub(super) fn at_clause_end(self) -> bool {
        self.0.is_empty() || self.sees(&[And, Comma, Then, After, Later])
    }
}
