//! Tells whether a message asks for figures from a table, and from which. It does no I/O.
//!
//! No excerpt answers "how much in all", and such a question shares few words with any one chunk. So it is compared
//! with each table's own words: its columns, the names in its cells, and its title. It is about the table if those and
//! the words of arithmetic leave little else.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::base::model::{Place, Table};
use crate::base::segment::simplify;
use crate::library::content_words;

/// Words that ask for a sum, a count, an average, an extreme, an order or a selection of rows.
const ARITHMETIC: &str = "[一总拢]共|共[计有]?|[合总累小统]计|总[和额数量]?|汇总|求和|加总|[加合]起来|加在?一起|相加|加一?[下加]|累加|之和|计算|算[一算出]?下?|\
    平均[数值]?|[人日月]均|均[值价]|中位数|众数|方差|标准差|最[大小高低多少贵早晚新长短好差快慢近]值?|最便宜|峰值|第[一二三]名?|[前后][0-9一二三五十]+[名位个]?|倒数|\
    排[名序行个一]|从[高大低小]到[高大低小]|[升降]序|占比?|比[例重率]|百分[比之]|[同环]比|增[长幅]|趋势|分布|分组|透视|分别|各个?|每[个位人月天年]?|按照?|\
    多少|几[个条笔行人位次家单种项]?|[个条笔行人次]数|数一?[数下]|计数|筛选?|过滤|[找列挑查选拉导]出来?|列一?下|哪[些几个位家]|谁|名单|所有|全部|\
    [大小高低多少早晚等]于|超[过出]|[过破上][百千万亿]|不[到足低少满]|以[上下内]|之间|去重|重复|为空|对比|相差|\
    \\b(?:sum(?:med)?(?: up)?|totals?|altogether|overall|combined|add(?:ed|s)? up|count|number of|how (?:many|much)|averages?|avg|mean|median|\
    max(?:imum)?|min(?:imum)?|(?:high|low|larg|small|bigg|cheap|lat|earli|few|long|short|old|young)est|most|least|best|worst|top|bottom|\
    rank(?:ing)?|sort(?:ed)?|percent(?:age)?|share|ratio|breakdown|group(?:ed)?|per|each|every|all|filter|list|which|who|\
    (?:more|less|greater|fewer|higher|lower) than|over|under|above|below|between|exceeds?|distinct|unique|duplicates?|calculate|compute)\\b";
/// Words that any question about a table may have.
const NEUTRAL: &str = "名下|手上|那边|单子|记录|数据|明细|数[量值目]|情况|结果|[这那]?[个张份]?表格?[里中]?面?|工作表|文件|看看|看一?下|查一?下|麻烦|给我|大概|到底|\
    [今去上本这][年月周]|上个月|季度|月份|[0-9.,一二三四五六七八九十]+[万千百年月日号元块岁分笔条单]*|钱|\
    \\b(?:rows?|records?|entry|entries|items?|values?|data|table|sheet|spreadsheet|excel|csv|tsv|xlsx?|show|give|find|get|money|whats)\\b";
const PROGRAMMING: &str = "代码|函数|接口|字段|变量|组件|模块|脚本|数据库|索引|缓存|仓库里|分支|提交|编译|部署|重构|单测|测试用?例?|报错|日志|目录|依赖|\
    进程|线程|内存|端口|页面|按钮|前端|后端|实现|修复|功能|逻辑|算法|写[一个]|加一?个|改[成为一]|```|\\w/\\w+\\.[a-z]|\\w\\(\\)|\
    \\b(?:code|functions?|methods?|class|api|endpoint|sql|query|schema|migration|database|scripts?|repo|git|branch|commits?|prs?|bugs?|\
    tests?|build|deploy|refactor|implement|fix|write|rename|logs?|folder|directory|src|component|button|cpu|memory|lines of)\\b";
const A_TABLE: &str = r"[这那该][个张份]?表|表格|(?:^|[\s,在])表[里中]|工作表|\b(?:excel|csv|tsv|xlsx?|spreadsheet|workbook|(?:the|this|that) (?:table|sheet))\b";

static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [ARITHMETIC, NEUTRAL, PROGRAMMING, A_TABLE].map(|pattern| Regex::new(pattern).expect("a fixed pattern"))
});

/// How much reason there is, beside the table's own words, to think that a message is about its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nearness {
    InLibrary,
    /// The last few turns were about it.
    InFocus,
    /// The message names the file, or comes with it.
    Given,
}

/// A message that may be about a table.
pub struct Asking {
    text: String,
    computes: bool,
    speaks_of_a_table: bool,
}

impl Asking {
    /// Analyses a message. Returns `None` if it is no question and asks for no arithmetic.
    pub fn read(message: &str, is_question: bool) -> Option<Asking> {
        let [arithmetic, _, _, a_table] = &*PATTERNS;
        let text = simplify(&message[..message.floor_char_boundary(600)]);
        let (computes, speaks_of_a_table) = (arithmetic.is_match(&text), a_table.is_match(&text));
        (computes || is_question).then_some(Asking { text, computes, speaks_of_a_table })
    }

    /// How many of the table's own words the message has, if it is about that table.
    pub fn fit(&self, file: &str, table: &Table, nearness: Nearness) -> Option<usize> {
        let [arithmetic, neutral, programming, _] = &*PATTERNS;
        let sheet = if let Place::Sheet(name) = &table.place { name.as_str() } else { "" };
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let titles: Vec<_> = table.columns.iter().map(String::as_str).chain([sheet, stem]).map(simplify).collect();

        let (mut rest, mut shared) = (self.text.clone(), 0);
        // 金额(元) is asked for as 金额.
        let bare_titles = titles.iter().filter_map(|title| title.split(['(', '[']).next()).map(str::trim);
        let mut own: Vec<_> = bare_titles.chain(table.labels.lines()).filter(|own| self.text.contains(own)).collect();
        own.sort_by_key(|own| std::cmp::Reverse(own.len()));
        for own in own {
            // A row that is labelled 合计 does not make every sum this table's.
            let is_telling = own.chars().nth(1).is_some() && !arithmetic.replace_all(own, "").trim().is_empty();
            shared += usize::from(is_telling && take_out(&mut rest, own));
        }
        let is_programming = programming.is_match(&rest);
        let others = content_words(&neutral.replace_all(&arithmetic.replace_all(&rest, " "), " "));
        // 销售 is a part of 销售额, "orders" of order_id, and 华东 of 华东区.
        let title_words = content_words(&titles.join(" "));
        let is_own = |word: &&String| {
            title_words.contains(*word)
                || !word.is_ascii()
                    && (titles.iter().any(|title| title.contains(*word)) || table.labels.contains(*word))
        };
        let partly_shared = others.iter().filter(is_own).count();
        let (shared, foreign) = (shared + partly_shared, others.len() - partly_shared);

        let is_about_it = match nearness {
            Nearness::Given => self.computes || shared > 0,
            _ if is_programming => false,
            _ if !self.computes => shared >= 2 && foreign <= 1,
            _ if self.speaks_of_a_table => true,
            Nearness::InFocus => foreign <= shared * 2 + 1,
            Nearness::InLibrary => shared > 0 && foreign < shared * 2,
        };
        is_about_it.then_some(shared)
    }
}

/// Blanks `part` in `text`, and returns whether it was there other than within a longer English word.
fn take_out(text: &mut String, part: &str) -> bool {
    let is_latin = |letter: char| letter.is_ascii_alphabetic();
    let stands_alone = |at: &usize| {
        let after = &text[at + part.len()..];
        let runs_on = part.ends_with(is_latin) && after.strip_prefix('s').unwrap_or(after).starts_with(is_latin);
        !(runs_on || part.starts_with(is_latin) && text[..*at].ends_with(is_latin))
    };
    let found = text.match_indices(part).map(|(at, _)| at).find(stands_alone);
    found.inspect(|at| text.replace_range(*at..at + part.len(), " ")).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::briefing::cue;

    fn table(columns: &str, labels: &str) -> Table {
        let columns = columns.split(' ').map(str::to_owned).collect();
        Table { place: Place::Sheet("明细".into()), columns, rows: 250, labels: labels.replace(' ', "\n") }
    }

    #[track_caller]
    fn check(nearness: Nearness, is_about_one: bool, messages: &str) {
        let tables = [
            (
                "销售台账.xlsx",
                table("订单号 负责人 区域 产品 状态 金额(元) 日期", "张三 李四 华东区 华南区 打印机 已退款 合计"),
            ),
            ("staff.csv", table("name department salary start_date", "alice bob engineering sales")),
        ];
        let is_taken = |message: &str| {
            let asking = Asking::read(message, cue::read(message).is_question);
            asking.is_some_and(|it| tables.iter().any(|(file, table)| it.fit(file, table, nearness).is_some()))
        };
        let wrong: Vec<_> = messages.split('|').filter(|message| is_taken(message) != is_about_one).collect();
        assert!(wrong.is_empty(), "{wrong:?}");
    }

    #[test]
    fn a_question_in_the_words_of_a_table_is_about_it_however_old_the_file() {
        check(
            Nearness::InLibrary,
            true,
            "张三名下金额一共多少|張三一共賣了多少錢|李四有几单|金额加起来是多少|算下华东的平均金额|哪个负责人业绩最好|金额最大的是哪一笔\
             |把金额超过5000的列出来|已退款的订单占比|各区域汇总一下|打印机卖了多少台|按产品统计销量|3月份的销售总额|金额前十|表里一共多少行\
             |张三比李四多吗|金额过万的有没有|张三的单子都给我拉出来|把张三的金额加一下|sum up what Alice earned|谁的金额最高|Alice 的工资是多少|what is the average salary|how many people are in Engineering?\
             |total salaries per department|who has the highest salary|list everyone in sales with a salary over 9000",
        );
    }

    #[test]
    fn right_after_the_file_arithmetic_is_enough() {
        check(Nearness::InFocus, true, "一共多少|合计呢|平均工资是多少|有多少条|what's the total?");
        check(Nearness::InLibrary, false, "一共多少|合计呢|what's the total?");
    }

    #[test]
    fn other_work_is_about_no_table() {
        for nearness in [Nearness::InLibrary, Nearness::InFocus] {
            check(
                nearness,
                false,
                "跑一下测试|统计下代码行数|给订单表加个金额字段|写个函数计算订单总金额|这个目录下一共有多少文件|今天一共提交了几次|金额计算的逻辑有几个bug\
                 |把日期格式化一下|北京到上海高铁最快多久|写个脚本把所有 csv 合并|count the lines of code in src|rename all name variables\
                 |what is the max timeout of the nginx proxy?|sort the imports by name in main.rs and fix the build|git status",
            );
        }
    }
}
