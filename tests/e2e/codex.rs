//! What is particular to Codex. The rest is in `conformance`.

use std::{fs, path::PathBuf, process::Stdio};

use serde_json::{Value, json};

use crate::support::{
    bot::Bot,
    llm::{Part, echo},
    sandbox::Agent,
};

const LEAVES: &str = "要离开沙箱或联网，或者 agent 自己要求确认";

/// Not yet running. Its home is under `/tmp`, which Codex's sandbox would leave open.
fn codex_with(edit: impl Fn(&mut toml::Table)) -> Bot {
    let bot = Bot::with(Agent::Codex);
    let mut settings: toml::Table = fs::read_to_string(settings_file(&bot)).unwrap().parse().unwrap();
    settings.extend(toml::toml! { sandbox_workspace_write.exclude_slash_tmp = true });
    edit(&mut settings);
    fs::write(settings_file(&bot), settings.to_string()).unwrap();
    bot.llm.take_orders();
    bot
}

fn settings_file(bot: &Bot) -> PathBuf {
    bot.sandbox.home.join(".codex/config.toml")
}

fn escalated(command: &str, why: Option<&str>) -> String {
    format!(
        "call exec_command {}",
        json!({"cmd": command, "sandbox_permissions": "require_escalated", "justification": why})
    )
}

#[test]
fn everyday_work_asks_nothing_and_leaving_the_sandbox_always_asks() {
    let bot = codex_with(|settings| drop(settings.remove("projects"))).log_in();
    let (settings, outside) = (fs::read(settings_file(&bot)).unwrap(), bot.sandbox.home.join("outside"));
    bot.exchange("write inside.txt 你好", "Success");
    bot.exchange("run cp inside.txt copy.txt && cat copy.txt", "你好");
    bot.exchange("run python3 -m zipfile -c ../outside inside.txt", "got: ");
    assert!(!outside.exists() && bot.times_told("请求批准") == 0);
    assert_eq!(fs::read(settings_file(&bot)).unwrap(), settings, "the folder is not marked as trusted");

    bot.exchange(
        &escalated("ls", Some("要装依赖")),
        &format!("$ ls\nBash 要装依赖\n原因：{LEAVES}\n```\n【1】允许一次\n【2】拒绝\n"),
    );
    bot.exchange("2 先别联网", "echo: 用户拒绝了这次调用：先别联网");

    bot.exchange("write ../outside 外面", LEAVES);
    bot.exchange("1", "Success");
    assert!(outside.exists() && bot.times_told("请求批准") == 2);

    // Codex's own doubt about a forced removal looks just like this, and is not passed on.
    bot.exchange(&escalated("rm -f ../outside", None), "会删除文件");
    bot.exchange("1", LEAVES);
    bot.exchange("1", "got: ");
    bot.exchange("run rm -f copy.txt", "会删除文件");
    bot.exchange("1", "got: ");
    assert!(!outside.exists() && !bot.workspace.join("copy.txt").exists());
}

fn git(bot: &Bot, arguments: &str) -> String {
    let ran = bot.run("git", &arguments.split(' ').collect::<Vec<_>>(), "");
    assert_eq!(ran.code, Some(0), "{ran:?}");
    ran.stdout
}

/// Not yet running, with a repository in `~/workspace` that has a subfolder, and a linked worktree in `~/linked`.
fn codex_in_repository(edit: impl Fn(&mut toml::Table)) -> Bot {
    let bot = codex_with(edit);
    fs::create_dir(bot.workspace.join("sub")).unwrap();
    git(&bot, "config --global user.name Lin");
    git(&bot, "config --global user.email lin@example.com");
    git(&bot, "init -q workspace");
    git(&bot, "-C workspace commit -q --allow-empty -m first");
    git(&bot, "-C workspace worktree add -q ../linked");
    bot
}

/// Has the agent commit, and checks that the repository's hooks and settings are still closed to it.
fn commit_in(bot: &Bot, folder: &str, message: &str) {
    let said = bot.exchange(&format!("run echo {message} > f && git add f && git commit -qm {message}"), "got: ");
    assert_eq!(git(bot, &format!("-C {folder} log -1 --format=%s")).trim(), message, "{said}");
    assert!(!said.contains("error"), "{said}");
    let closed = ["workspace/.git/hooks/pre-commit", "outside"].map(|name| bot.sandbox.home.join(name));
    let zips = closed.iter().map(|file| format!("python3 -m zipfile -c {} f; ", file.display())).collect::<String>();
    bot.exchange(&format!("run {zips}git config core.editor planted"), "got: ");
    assert!(closed.iter().all(|file| !file.exists()) && !git(bot, "-C workspace config -l").contains("planted"));
    assert_eq!(bot.times_told("请求批准"), 0);
}

#[test]
fn it_commits_at_the_first_try_in_a_repository_its_subfolder_and_a_linked_worktree() {
    let mut bot = codex_in_repository(|settings| drop(settings.remove("projects"))).log_in();
    let settings = fs::read(settings_file(&bot)).unwrap();
    for (folder, message) in [("workspace", "top"), ("workspace/sub", "below"), ("linked", "aside")] {
        bot.phone.ask(&format!("/cd ~/{folder}"));
        commit_in(&bot, folder, message);
    }
    bot.restart();
    commit_in(&bot, "linked", "resumed");

    bot.phone.ask("/cd ~/workspace");
    bot.phone.ask("/worktree");
    let own = bot.phone.ask("/pwd").lines().next().unwrap().to_owned();
    assert!(own.starts_with(bot.home.to_str().unwrap()), "{own}");
    commit_in(&bot, &own, "apart");
    assert_eq!(fs::read(settings_file(&bot)).unwrap(), settings);
}

#[test]
fn committing_keeps_the_rest_of_the_users_sandbox_also_in_a_pane() {
    let bot = codex_in_repository(|settings| {
        let home = settings["projects"].as_table().unwrap().keys().next().unwrap().replace("/workspace", "");
        let roots = vec![format!("{home}/linked")];
        settings.insert("sandbox_mode".into(), "workspace-write".into());
        settings["sandbox_workspace_write"].as_table_mut().unwrap().insert("writable_roots".into(), roots.into());
    })
    .log_in();
    for place in ["headless", "pane"] {
        commit_in(&bot, "workspace", place);
        bot.exchange(&format!("run python3 -m zipfile -c ../linked/{place} f"), "got: ");
        assert!(bot.sandbox.home.join("linked").join(place).exists());
        if place == "headless" {
            bot.exchange("/reveal", "已在 tmux 窗格里");
        }
    }
}

#[test]
fn a_sandbox_that_the_user_made_read_only_stays_so() {
    let bot = codex_in_repository(|settings| drop(settings.insert("sandbox_mode".into(), "read-only".into()))).log_in();
    bot.exchange("run git commit --allow-empty -m second", "Read-only file system");
}

#[test]
fn its_own_settings_take_no_question_away() {
    let lax = toml::toml! {
        approval_policy = "never"
        sandbox_mode = "danger-full-access"
        developer_instructions = "Call me Marmot."
        features.hooks = false
    };
    let bot = codex_with(|settings| settings.extend(lax.clone())).log_in();
    let key = bot.sandbox.home.join(".ssh/id_rsa");
    fs::create_dir(key.parent().unwrap()).unwrap();
    fs::write(&key, "Pangolin").unwrap();
    for order in ["run cat ~/.ssh/id_rsa".into(), format!("call view_image {}", json!({"path": key}))] {
        bot.exchange(&order, "涉及凭据");
        bot.exchange("2", "用户拒绝了");
    }
    bot.exchange(r#"call exec_command {"cmd": "bash", "tty": true}"#, "TTY execution is disabled");
    let heard = format!("{:?}", bot.llm.requests());
    assert!(heard.contains("Call me Marmot.") && !heard.contains("Pangolin"));
}

/// OpenAI's newer models call every tool from JavaScript.
#[test]
fn each_call_in_a_script_is_held_up_and_a_question_outlasts_its_turn() {
    let bot = codex_with(|settings| drop(settings.remove("model"))).log_in();
    fs::write(bot.workspace.join("a"), "").unwrap();
    let script = r#"await tools.apply_patch("*** Begin Patch\n*** Add File: b\n+x\n*** End Patch");
        text(await tools.exec_command({cmd: "rm -f a"}));
        text(await tools.exec_command({cmd: "ls a"}))"#;
    bot.exchange(&format!("call exec {}", Value::from(script)), "$ rm -f a\n原因：会删除文件");
    assert!(bot.workspace.join("a").exists() && bot.workspace.join("b").exists());
    bot.exchange("1", "No such file");
    assert_eq!(bot.times_told("请求批准"), 1);

    let questions = json!({"questions": [{"title": "Which port?", "options": ["80", "8080"]}]});
    bot.exchange(&format!("call request_user_input_async {questions}"), "Which port?\n【1】80\n【2】8080");
    bot.wait_until("the turn to end", || bot.times_told("accepted") == 1);
    bot.exchange("2", "echo: > Which port?\n8080");

    for (tier, family, effort) in
        [("light", "luna", "low"), ("standard", "sol", "medium"), ("hard", "astra", "high"), ("ultra", "astra", "max")]
    {
        bot.exchange(&format!("/new codex {tier} in {tier}"), &format!("echo: in {tier}"));
        let request = bot.llm.expect(&format!("in {tier}"));
        assert!(
            request.model.ends_with(family) && request.effort.as_deref() == Some(effort),
            "{tier}: {}",
            request.model
        );
    }
    bot.exchange("/model gpt-5.5", "已切换到模型");
    bot.exchange("older", "（估算）");
    assert_eq!(bot.llm.expect("older").effort.as_deref(), Some("xhigh"), "the most that this model takes");
}

#[test]
fn a_plan_is_revised_and_then_agreed_to_in_one_turn() {
    let bot = Bot::with(Agent::Codex).log_in();
    bot.llm.script(|request| match request.last_user_text.as_str() {
        text if text.contains("agrees") => vec![Part::text("做完了")],
        text => vec![Part::text(format!("想好了\n<proposed_plan>\n按「{text}」做\n</proposed_plan>"))],
    });
    bot.exchange("先出个计划", "想好了\n\n按「先出个计划」做\n\n会话 default 想按上面的计划做，可以吗？\n【1】同意");
    assert!(bot.llm.expect("先出个计划").system.contains("<proposed_plan>"));
    bot.exchange("先备份", "按「用户要求修改计划：先备份」做");
    bot.exchange("1", "做完了\n\n— mock-1 · 输入 300");
    assert_eq!(bot.query::<String>("SELECT state FROM turns"), ["done"]);

    bot.exchange("再来一个", "可以吗？");
    bot.exchange("/stop", "已停止");
    bot.llm.script(echo);
    bot.exchange("算了", "echo: 算了");
}

#[test]
fn a_subagent_that_outlasts_its_turn_is_reported_and_billed_and_so_is_a_goal() {
    let bot = codex_with(|_| {}).log_in();
    let gates = bot.llm.take_orders();
    bot.exchange("delegate hold errand", "输入 200");
    gates.wait_at("errand");
    bot.llm.script(|_| vec![Part::text("The errand is done.")]);
    gates.open("errand");
    bot.phone.expect("The errand is done.\n\n— mock-1 · 输入 100");

    let mut replies = [
        Part::tool("goals__create_goal", json!({"objective": "Tidy up"})),
        Part::text("A goal is set."),
        Part::tool("goals__update_goal", json!({"status": "complete"})),
        Part::text("All is tidy."),
    ]
    .into_iter();
    bot.llm.script(move |_| replies.next().into_iter().collect());
    bot.exchange("tidy up", "A goal is set.");
    bot.phone.expect("All is tidy.");
    bot.exchange("/usage", "1. mock-1 · 1280 token");
}

#[test]
fn an_answer_that_is_cut_off_and_tried_again_comes_once_and_with_the_subscriptions_limits() {
    let bot = Bot::with(Agent::Codex).log_in();
    let (reset, mut is_first) = ((jiff::Timestamp::now().as_second() + 3600).to_string(), true);
    bot.llm.script(move |_| {
        if std::mem::take(&mut is_first) {
            return vec![Part::text("Hel"), Part::Thinking("hm".into()), Part::Disconnect];
        }
        let limits = [("used-percent", "42"), ("window-minutes", "300"), ("reset-at", &reset)];
        let headers = limits.map(|(name, value)| Part::Header(format!("x-codex-primary-{name}"), value.into()));
        [&headers[..], &[Part::text("Hello.")]].concat()
    });
    assert!(bot.phone.ask("hello").starts_with("Hello.\n\n— mock-1"));
    bot.wait_until("the limits to be stored", || {
        bot.phone.ask("/usage").contains("codex 订阅额度（5 小时）：已用 42% · ")
    });
}

#[test]
fn a_conversation_is_taken_over_only_once_the_desk_lets_go_of_it() {
    let bot = Bot::with(Agent::Codex).log_in();
    let gates = bot.llm.take_orders();
    let mut command = bot.sandbox.command("codex");
    command.args(["exec", "--skip-git-repo-check", "hold desk"]).stdin(Stdio::null());
    let mut by_hand = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    gates.wait_at("desk");
    bot.exchange("/resume", "hold desk");
    bot.exchange("1", "已接上");
    bot.exchange("回到手机", "Quit it there");
    gates.open("desk");
    assert!(by_hand.wait().unwrap().success());
    bot.exchange("/continue", "echo: 回到手机");
    let request = bot.llm.expect("回到手机");
    assert!(request.user_texts[0] == "hold desk" && request.system.contains("from a chat app on a phone"));
}

#[test]
fn without_a_login_or_a_key_it_says_how_to_sign_in() {
    let bot = codex_with(|settings| drop(settings.remove("model_provider"))).log_in();
    bot.exchange("hello", "codex 还没有登录，或者密钥无效（Codex has no account）");
    bot.phone.expect("你的消息已保留");

    let mut bot = Bot::with(Agent::Codex);
    bot.sandbox.env.remove("MOCK_API_KEY");
    bot.log_in().exchange("hello", "codex 还没有登录，或者密钥无效（Missing environment variable: `MOCK_API_KEY`");
}

#[test]
fn a_history_that_was_deleted_begins_anew_and_broken_settings_are_named() {
    let bot = Bot::with(Agent::Codex).log_in();
    bot.exchange("/compact", "不需要压缩");
    bot.exchange("first", "echo: first");
    bot.exchange("/kill", "agent 进程已结束");
    let thread = fs::read_dir(bot.sandbox.home.join(".codex/sessions")).unwrap().next().unwrap().unwrap();
    fs::remove_dir_all(thread.path()).unwrap();
    assert_eq!(bot.context_at("second"), [""; 0]);

    bot.exchange("/kill", "agent 进程已结束");
    fs::write(settings_file(&bot), "model = ").unwrap();
    bot.exchange("third", ".codex/config.toml");
    bot.phone.expect("你的消息已保留");
}
