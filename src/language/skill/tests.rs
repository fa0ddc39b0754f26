//! Tests the matching of skills by their words, and the loading of skill files.

use super::*;

fn sessions() -> Vec<(String, String)> {
    let sessions =
        [("default", ""), ("PPT", "做幻灯片"), ("論文", ""), ("infra", "服务器部署和监控告警"), ("test", "")];
    sessions.map(|(name, about)| (name.to_owned(), about.to_owned())).into()
}

/// Returns a situation in which today is a Friday.
fn situation(sessions: &[(String, String)]) -> Situation<'_> {
    let today = jiff::civil::date(2026, 12, 25);
    Situation {
        sessions,
        current: "default",
        agents: &["omp", "claude", "codex", "qoder"],
        turn_running: true,
        has_media: true,
        schedules: &[],
        today,
    }
}

/// The command, then `?` if it asks first, then the rest after `+`.
fn outcome(found: Option<Match>) -> String {
    let Some(Match { action, ask_first, rest, .. }) = found else { return "agent".to_owned() };
    let action = match action {
        Action::Command(line) => line,
        Action::Run(words) => format!("{words:?}"),
    };
    format!("{action}{}{}", if ask_first { "?" } else { "" }, rest.map(|rest| format!(" + {rest}")).unwrap_or_default())
}

/// Routes a message as the daemon does without the embedding model.
fn routed(skills: &Skills, text: &str, situation: &Situation) -> Option<Match> {
    skills.by_words(text, situation).or_else(|| skills.guess(text, situation)?.decide(None))
}

fn check(skills: &Skills, cases: &[(&str, &str)]) {
    let sessions = sessions();
    let wrong = cases.iter().map(|(text, wanted)| (text, wanted, outcome(routed(skills, text, &situation(&sessions)))));
    let wrong: Vec<_> = wrong.filter(|(_, wanted, got)| *wanted != got).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

fn with_files(files: &[(&str, &str)]) -> Result<Skills, Vec<Broken>> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    Skills::load(folder.path())
}

#[test]
fn dates_come_from_the_words() {
    let cases = [
        ("用量", "/usage"),
        ("看看今天的用量", "/usage today"),
        ("前天花了多少钱", "/usage 2026-12-23"),
        ("三天前的用量", "/usage 2026-12-22"),
        ("十二月二十号的用量", "/usage 2026-12-20"),
        ("12月28日的用量", "/usage 2025-12-28"),
        ("30号的用量", "/usage 2026-11-30"),
        ("２０２６－１２－０１ 的用量", "/usage 2026-12-01"),
        ("usage on dec 3rd", "/usage 2026-12-03"),
        ("周一的用量", "/usage 2026-12-21"),
        ("上周日的用量", "/usage 2026-12-20"),
        ("usage on tuesday", "/usage 2026-12-22"),
        ("最近7天的用量", "/usage 7d"),
        ("新建一个会话，叫 调研，用来查资料", "/session new 调研 查资料"),
        ("12月的账单", "/usage month"),
        ("上个月的账单", "/usage last-month"),
        ("2月30日的用量", "agent"),
        ("今天和昨天的用量", "agent"),
    ];
    check(&Skills::built_in(), &cases);
}

#[test]
fn names_come_from_the_words_as_they_are_spelt() {
    let cases = [
        ("切到论文", "/session switch 論文"),
        ("回到默认会话", "/session switch default"),
        ("切到 blog 会话", "agent"),
        ("幫我建立一個叫做財報的會話", "/session new 財報"),
        ("new session MyBlog", "/session new MyBlog"),
        ("新建一个运维会话", "/session new 运维"),
        ("再开一个会话专门写小说", "/session new 小说"),
        ("建一个会话“旅行”", "/session new 旅行"),
        ("新建一个新的会话", "/session new"),
        ("换成 Gemini 2.5 Pro", "/model gemini-2.5-pro"),
        ("模型换成 mock/mock-2", "/model mock/mock-2"),
        ("换成千问", "/model qwen"),
        ("装一下文字识别", "/install ocr"),
        ("截取前 10 秒", "/video 截取前 10 秒"),
    ];
    check(&Skills::built_in(), &cases);
}

#[test]
fn a_task_may_follow_a_switch() {
    let long = "很长的要求，".repeat(500);
    let cases = [
        ("切到 ppt 会话帮我做个封面", "/session switch PPT + 帮我做个封面"),
        ("切換到ＰＰＴ會話，幫我做個封面！", "/session switch PPT + 幫我做個封面！"),
        ("Switch to infra and check the Disk", "/session switch infra + check the Disk"),
        ("新建一个会话叫 blog，然后写一篇文章", "/session new blog + 写一篇文章"),
        (&format!("切到 ppt 会话 {long}完"), &format!("/session switch PPT + {long}完")),
        ("切到 ppt 会话的时候报错了", "agent"),
        ("新建一个会话，把用户存进去", "agent"),
    ];
    check(&Skills::built_in(), &cases);
}

#[test]
fn a_destructive_skill_asks_unless_the_message_is_plainly_that_command() {
    let cases = [
        ("麻烦清空对话，谢谢", "/new"),
        ("重新开始吧", "/new?"),
        ("重启一下", "/restart"),
        ("你卡住了，重启一下", "/restart?"),
        ("把我传的文件都删了", "/clear_files?"),
        ("删除会话 ppt", "/session rm PPT"),
        ("把 ppt 会话删了", "/session rm PPT?"),
    ];
    check(&Skills::built_in(), &cases);
}

#[test]
fn a_skill_whose_need_is_not_met_stays_out() {
    let (skills, idle) = (Skills::built_in(), Situation { turn_running: false, has_media: false, ..situation(&[]) });
    assert_eq!([skills.by_words("停下", &idle), skills.by_words("截取前 10 秒", &idle)], [None, None]);
}

#[test]
fn the_example_that_is_shown_runs_its_skill_without_the_model() {
    let (skills, sessions) = (Skills::built_in(), sessions());
    for listed in [Lang::Zh, Lang::En].into_iter().flat_map(|lang| skills.list(lang)) {
        let example =
            if listed.name == "session_rm" { format!("{} ppt", listed.example) } else { listed.example.into() };
        let schedules = &[("1".to_owned(), "喝水".to_owned())];
        let found = skills.by_words(&example, &Situation { schedules, ..situation(&sessions) });
        assert_eq!(found.map(|found| found.skill).as_deref(), Some(listed.name), "{example}");
    }
}

#[test]
fn no_counter_example_runs_a_skill() {
    let skills = Skills::built_in();
    let counter = skills.skills.iter().flat_map(|skill| &skill.counter_examples).chain(&skills.counter_examples);
    check(&skills, &counter.map(|text| (text.as_str(), "agent")).collect::<Vec<_>>());
}

#[test]
fn users_add_replace_and_disable_skills() {
    let disk = "\u{feff}description.zh = '磁盘'\r\nrun = ['df', '{date}']\r\nkeywords = [['磁盘|硬盘', '空间']]\r\nextras = ['@asking']\r\n";
    let ping = "command = '/ping'\naliases = ['芝麻(开门|關門)']";
    let files = [("disk.toml", disk), ("ping.toml", ping), ("stop.toml", "disabled = true"), (".#x.toml", "?")];
    let skills = with_files(&files).unwrap();
    let cases = [
        ("看看硬盘还有多少空间", r#"["df", "{date}"]"#),
        ("清理磁盘空间", "agent"),
        ("芝麻关门", "/ping"),
        ("在吗", "agent"),
        ("停下", "agent"),
    ];
    check(&skills, &cases);
    assert_eq!(skills.list(Lang::En)[0], Listed { name: "disk", description: "磁盘", example: "", is_users: true });
}

#[test]
fn every_broken_file_is_named_with_its_line_and_cause() {
    let explosive = format!("command = '/ping'\naliases = ['{}']", "(a|b)".repeat(40));
    let cases = [
        ("aliases = ['x']\ncommand = /ping", 2, "quoted"),
        ("aliases = ['x']", 1, "a `command` or a `run`"),
        ("command = '/ping'", 1, "nothing would run"),
        ("aliases = ['x']\n\ncommand = 'ls'", 3, "use `run`"),
        ("aliases = ['x']\nrun = []", 2, "begin with a program"),
        ("aliases = ['x']\ncommand = '/usage {day}'", 2, "no slot {day}"),
        ("command = '/ping'\naliases = [\n'a',\n'(b|c']", 4, "brackets"),
        ("command = '/ping'\nkeywords = [['@nothing']]", 2, "no word list `@nothing`"),
        ("command = '/ping'\nkeywords = [[]]", 2, "empty list"),
        (&explosive, 2, "more than 5000"),
    ];
    let names: Vec<String> = (0..cases.len()).map(|number| format!("{number:02}.toml")).collect();
    let files: Vec<_> = names.iter().zip(&cases).map(|(name, case)| (name.as_str(), case.0)).collect();
    let broken = with_files(&files).err().unwrap();
    assert_eq!(broken.len(), cases.len());
    for ((broken, name), (_, line, cause)) in broken.iter().zip(&names).zip(cases) {
        assert!(broken.file.ends_with(name) && broken.line == line && broken.cause.contains(cause), "{broken}");
    }
}

#[test]
fn odd_text_goes_to_the_agent() {
    let (skills, sessions) = (Skills::built_in(), sessions());
    for text in ["", " ", "。。。", "㍿ﷺ½İ", "e\u{301}\0", "切到㈱会话ﬃ", "用量=1", "`stop`", &"停".repeat(100_000)]
    {
        assert_eq!(skills.by_words(text, &situation(&sessions)), None, "{text}");
        assert_eq!(skills.guess(text, &situation(&sessions)).and_then(|guess| guess.decide(None)), None, "{text}");
        assert_eq!(resembled_session(text, &situation(&sessions)), None, "{text}");
    }
}

#[test]
fn a_message_resembles_another_session_by_its_name_or_description() {
    let sessions = sessions();
    let resembled = |text, current| resembled_session(text, &Situation { current, ..situation(&sessions) });
    assert_eq!(resembled("帮我做个 PPT 封面", "default").as_deref(), Some("PPT"));
    assert_eq!(resembled("论文的摘要再改改", "PPT").as_deref(), Some("論文"));
    assert_eq!(resembled("服务器的监控挂了", "default").as_deref(), Some("infra"));
    for (text, current) in [
        ("帮我做个 PPT 封面", "PPT"),
        ("把论文做成 ppt", "PPT"),
        ("把论文做成 ppt", "default"),
        ("use the default value", "PPT"),
        ("run the test again", "default"),
        ("看看 infra/main.tf 和 a.pptx", "default"),
        ("服务器几点重启", "default"),
    ] {
        assert_eq!(resembled(text, current), None, "{text}");
    }
}

#[test]
fn a_broken_file_takes_no_good_one_with_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("clear_files.toml"), "disabled = true").unwrap();
    std::fs::write(folder.path().join("bad.toml"), "alias = [").unwrap();
    let (skills, broken) = Skills::load_the_good(folder.path());
    assert_eq!(
        (skills.with_command("/clear_files"), skills.with_command("/ping"), broken.len()),
        (None, Some("ping"), 1)
    );
}

#[test]
fn schedules_are_named_by_number_or_by_their_words() {
    let schedules = [("3", "喝水"), ("12", "帮我看看 CI 的任务"), ("backup", "check the disks")];
    let schedules = schedules.map(|(name, text)| (name.to_owned(), text.to_owned()));
    let (skills, situation) = (Skills::built_in(), Situation { schedules: &schedules, ..situation(&[]) });
    for (text, expected) in [
        ("20分钟后提醒我喝水", "/cron 20分钟后提醒我喝水"),
        ("有哪些定时任务", "/cron list"),
        ("看看我的提醒", "/cron list"),
        ("show my reminders", "/cron list"),
        ("暂停定时任务 12", "/cron pause 12"),
        ("把喝水的提醒先停掉", "/cron pause 3"),
        ("暂停所有定时任务", "/cron pause all"),
        ("pause the disks schedule", "/cron pause backup"),
        ("恢复3号提醒", "/cron resume 3"),
        ("取消提醒 3", "/cron rm 3"),
        ("帮我取消定时任务", "/cron rm"),
        ("取消喝水的提醒", "/cron rm 3?"),
        ("删掉所有提醒", "/cron rm all?"),
        ("取消开会的提醒", "agent"),
        ("取消提醒 7", "agent"),
        ("取消3号订单", "agent"),
        ("别取消喝水的提醒", "agent"),
        ("服务器上有哪些定时任务", "agent"),
        ("写个定时任务", "agent"),
        ("提醒我有哪些", "agent"),
        ("每天9点看看 CI", "agent"),
        ("what's my schedule", "agent"),
        ("喝水那个提醒改到10点", "/cron move 3 10点"),
        ("麻烦把提醒 12 推迟到明天下午3点，谢谢", "/cron move 12 明天下午3点"),
        ("move the disks schedule to 3pm", "/cron move backup 3pm"),
        ("提醒改到10点", "agent"),
        ("开会的提醒改到10点", "agent"),
        ("喝水的提醒改成红色", "agent"),
    ] {
        assert_eq!(outcome(routed(&skills, text, &situation)), expected, "{text}");
    }
}

#[test]
fn questions_about_progress_are_for_the_agent_when_nothing_runs() {
    let (skills, running) = (Skills::built_in(), situation(&[]));
    let idle = Situation { turn_running: false, ..running };
    for text in ["咋样了", "好了没", "啥进度", "到哪了", "还要多久", "done yet?", "卧槽怎么还没好"]
    {
        assert_eq!(routed(&skills, text, &running).map(|found| found.skill).as_deref(), Some("status"), "{text}");
        assert_eq!(routed(&skills, text, &idle), None, "{text}");
    }
    check(&skills, &[("你好吗", "agent"), ("好了", "agent"), ("加个进度条", "agent"), ("帮助文档补一下", "agent")]);
}

#[test]
fn a_new_session_may_be_asked_for_by_its_agent() {
    let cases = [
        ("开个claude的会话", "/session new --agent=claude"),
        ("开个 Claude Code 会话叫 review", "/session new review --agent=claude"),
        ("new qoder session", "/session new --agent=qoder"),
        ("用codex开个会话，帮我看看测试", "/session new --agent=codex + 帮我看看测试"),
        ("新建会话叫claude", "/session new claude"),
    ];
    check(&Skills::built_in(), &cases);
}

#[test]
fn a_folder_is_a_path_on_the_disk_or_a_projects_name() {
    let cases = [
        ("cd ..", "/cd .."),
        ("cd ~/Code/Shop/", "/cd ~/Code/Shop/"),
        ("切到 ~/代码/博客", "/cd ~/代码/博客"),
        ("切到博客项目", "/cd 博客"),
        ("switch to the Mall repo", "/cd Mall"),
        ("回上级目录", "/cd .."),
        ("换个项目", "/projects"),
        ("切到 feature/login", "agent"),
        ("跳转到 /login", "agent"),
        ("切到 ./main.rs", "agent"),
        ("cd web && ls", "agent"),
    ];
    check(&Skills::built_in(), &cases);
}

#[test]
fn a_path_a_file_or_a_domain_is_no_mention_of_a_session() {
    let sessions = [("default", ""), ("docs", ""), ("周报", "")].map(|(name, about)| (name.into(), about.into()));
    let (skills, situation) = (Skills::built_in(), situation(&sessions));
    let paths = r"./docs ~/docs docs/ docs/api.md docs.rs docs\a.txt C:\docs https://docs.example.com docs:8080 me@docs 周报.docx 本周周报汇总.md /home/周报";
    for path in paths.split(' ') {
        assert_eq!(resembled_session(&format!("{path} 下有什么"), &situation), None, "{path}");
        let skill = routed(&skills, &format!("切到 {path}"), &situation).map(|found| found.skill);
        assert_ne!(skill.as_deref(), Some("session_switch"), "{path}");
    }
    assert_eq!(resembled_session("docs目录下有什么", &situation), None);
    assert_eq!(resembled_session("看看封面.docs", &situation), None);
    assert_eq!(resembled_session("docs 里补上 a/b.md 的说明", &situation).as_deref(), Some("docs"));
}

#[test]
fn a_misheard_or_mistyped_word_is_mended_but_a_real_word_is_not() {
    let cases = [
        ("壮态", "/status"),
        ("回话列表", "/sessions"),
        ("zhuangtai", "/status"),
        ("stauts", "/status"),
        ("切到轮文", "/session switch 論文"),
        ("switch to infar", "/session switch infra"),
        ("青空对话", "/new?"),
        ("绑住", "agent"),
        ("精度多少", "agent"),
        ("听下", "agent"),
        ("中期", "agent"),
        ("别青空对话", "agent"),
    ];
    check(&Skills::built_in(), &cases);
}

#[test]
fn a_guess_at_a_skill_that_can_do_harm_always_asks_first() {
    let (skills, sessions) = (Skills::built_in(), sessions());
    let messages = include_str!("../../../skills/learned/commands.txt").lines().flat_map(|line| line.split(" | "));
    let found = messages.filter_map(|text| routed(&skills, text, &situation(&sessions)));
    let harmful = ["new", "stop", "restart", "clear_files", "undo", "redo", "session_rm", "compact", "share", "cd"];
    let guesses: Vec<_> = found.filter(|it| it.stage > Stage::Keyword && harmful.contains(&&*it.skill)).collect();
    assert!(guesses.len() > 10 && guesses.iter().all(|guess| guess.ask_first), "{guesses:#?}");
}

#[test]
fn a_skill_that_the_user_has_turned_off_is_not_guessed_at() {
    let guess = |skills: Skills| routed(&skills, "出来冒个泡", &situation(&[])).map(|found| (found.skill, found.stage));
    assert_eq!(guess(Skills::built_in()), Some(("ping".into(), Stage::Learned)));
    assert_eq!(guess(with_files(&[("ping.toml", "disabled = true")]).unwrap()), None);
}
