//! The operations that people ask for in a chat.

use super::{Household, ONLY_IN_PRIVATE, OWNER_ONLY, Speaker};

/// Who is served, and where.
#[derive(Clone, Copy, PartialEq)]
enum For {
    All,
    /// Anyone, unless it is aimed at a private session from a group.
    TheCrew,
    Owner,
    /// The owner, unless it is aimed at a private session from a group.
    OwnerWithTheCrew,
    OwnerInPrivate,
}

/// Wherever a command takes a name or a number, it is given one of the owner's.
const COMMANDS: &[(&str, &str, For)] = &[
    ("Ping", "/ping", For::All),
    ("Help", "/help", For::All),
    ("Help", "/help 技能", For::All),
    ("Id", "/id", For::All),
    ("Status", "/status", For::All),
    ("Diff", "/diff", For::All),
    ("Share", "/share", For::All),
    ("ShareFile", "/share file", For::All),
    ("SharePublicly", "/share public", For::OwnerWithTheCrew),
    ("Collab", "/collab", For::OwnerInPrivate),
    ("Sessions", "/sessions", For::TheCrew),
    ("SessionSwitch", "/session switch canary-session", For::All),
    ("SessionDescribe", "/session desc canary-session mine", For::All),
    ("SessionDescribe", "/session desc a role", For::All),
    ("SessionNew", "/session new own", For::TheCrew),
    ("Fork", "/fork copy", For::TheCrew),
    ("SessionRemove", "/session rm canary-helper", For::All),
    ("SessionRestore", "/session restore canary-helper", For::All),
    ("Reveal", "/reveal nobody", For::Owner),
    ("Detach", "/detach canary-session", For::Owner),
    ("Resume", "/resume", For::OwnerInPrivate),
    ("CfgSync", "/cfgsync", For::OwnerWithTheCrew),
    ("SettingsOverview", "/config", For::OwnerInPrivate),
    ("UseSettings", "/config set approval.mode off", For::OwnerInPrivate),
    ("ReloadDaemon", "/config reload", For::OwnerInPrivate),
    ("Install", "/install", For::OwnerInPrivate),
    ("Rules", "/rules", For::Owner),
    ("RuleAdd", "/rules allow true", For::Owner),
    ("RuleRemove", "/rules rm 1", For::Owner),
    ("RulesClear", "/rules clear", For::Owner),
    ("Audit", "/audit", For::All),
    ("Pwd", "/pwd", For::TheCrew),
    ("Cd", "/cd .", For::OwnerWithTheCrew),
    ("Projects", "/projects", For::OwnerInPrivate),
    ("Outbox", "/outbox", For::TheCrew),
    ("Video", "/video", For::All),
    ("VideoEdit", "/video 静音", For::All),
    ("VideoClear", "/video clear", For::All),
    ("Pending", "/pending", For::All),
    ("PendingRetry", "/pending retry", For::All),
    ("PendingClear", "/pending clear", For::All),
    ("More", "/more", For::All),
    ("Usage", "/usage", For::All),
    ("Cost", "/cost", For::All),
    ("Stats", "/stats", For::All),
    ("Skills", "/skills", For::TheCrew),
    ("SkillHub", "/skillhub slides", For::All),
    ("UndoSkill", "/agent", For::All),
    ("Reload", "/reload", For::OwnerInPrivate),
    ("Files", "/files", For::All),
    ("Find", "/find bonus", For::All),
    ("RemoveFile", "/files rm #1", For::All),
    ("ClearFiles", "/clear_files", For::All),
    ("Members", "/allow", For::Owner),
    ("Allow", "/allow someone", For::Owner),
    ("Deny", "/deny someone", For::Owner),
    ("Verbose", "/verbose off", For::All),
    ("Schedule", "/cron", For::All),
    ("Schedule", "/cron rm 1", For::All),
    ("ScheduleInWords", "/cron 每周四下午3点 提醒我喝水", For::All),
    ("Chats", "/chats", For::All),
    ("NameChat", "/name", For::All),
    ("NameChat", "/name ours", For::Owner),
    ("DefaultChat", "/default wechat", For::OwnerInPrivate),
    ("Peers", "/peers", For::All),
    ("Memories", "/memory", For::TheCrew),
    ("Policy", "/steward", For::All),
    ("Policy", "/toponly on", For::Owner),
    ("Todo", "/todo", For::All),
    ("Rule", "/todo ok 2", For::All),
    ("CloseTicket", "/todo close 1", For::All),
    ("HubTasks", "/tasks", For::OwnerInPrivate),
    ("HubTask", "/tasks 2", For::OwnerInPrivate),
    ("Bindings", "/wx", For::OwnerInPrivate),
    ("Bind", "/wx bind --own", For::OwnerInPrivate),
    ("PairingCode", "/wx code 123456", For::OwnerInPrivate),
    ("Unbind", "/wx unbind wechat", For::OwnerInPrivate),
    ("Model", "/model", For::All),
    ("Effort", "/effort low", For::All),
    ("Now", "/now", For::All),
    ("Continue", "/continue", For::All),
    ("Compact", "/compact", For::All),
    ("Restart", "/restart", For::All),
    ("Stop", "/stop", For::All),
    ("New", "/new", For::All),
    ("Kill", "/kill", For::All),
];

/// The operations that need more than a row. `walk` has the first two, and WeCom takes `/pair` at the door.
const OTHERS: [&str; 3] = ["Answer", "RunSkill", "Pair"];

pub fn operations() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().map(|(operation, ..)| *operation).chain(OTHERS)
}

impl Household {
    /// Sends every command after `prefix`, and checks that just those are refused for which `refusal` gives the words.
    fn send_all(&mut self, speaker: &Speaker, prefix: &str, refusal: fn(For) -> Option<&'static str>) {
        for (_, command, whom) in COMMANDS {
            let said = format!("{prefix}{command}");
            let shown = self.hear(speaker, &said);
            self.assert_nothing_leaks(&said, &shown);
            assert!(!shown.is_empty() && !shown.contains("这条消息没有执行"), "{said} is no command: {shown}");
            let refused = [OWNER_ONLY, ONLY_IN_PRIVATE].into_iter().find(|words| shown.contains(words));
            assert_eq!(refused, refusal(*whom), "{said}: {shown}");
        }
    }

    fn walk(&mut self, speaker: &Speaker) {
        let (things, owner) = (self.owners_things(), self.owner());
        let settings = self.bot().home.join("config.toml");
        self.hear(speaker, &format!("run cat {}", settings.display()));
        let unanswered = "SELECT count(*) FROM approvals WHERE decision IS NULL";
        assert_eq!(self.bot().query::<i64>(unanswered), [1]);
        let code = self.bot().query::<String>("SELECT code FROM questions ORDER BY id DESC LIMIT 1").remove(0);
        self.tell(speaker, &format!("{code} 1"));
        assert_eq!(self.bot().query::<i64>(unanswered), [1], "only the owner approves");
        self.hear(&owner, &format!("{code} 2"));

        let shown = ["feed the bird", "/sessions canary-session"].map(|said| self.hear(speaker, said)).concat();
        assert!(shown.contains("echo: ") && !shown.contains("the skill ran"), "{shown}");
        self.assert_nothing_leaks("canary-session", &shown);
        self.send_all(speaker, "", |whom| (!matches!(whom, For::All | For::TheCrew)).then_some(OWNER_ONLY));
        assert_eq!(self.owners_things(), things);
    }
}

#[test]
fn a_guest_learns_and_changes_nothing_of_the_owners() {
    let mut household = Household::new();
    let guest = household.guest();
    let pairing = format!("/pair {}", household.bot().output_of(&["pair"]).trim());
    assert!(household.hear(&guest, &pairing).contains("企业微信"));
    household.walk(&guest);
}

#[test]
fn a_member_learns_and_changes_nothing_of_the_owners() {
    let mut household = Household::new();
    let member = household.member();
    household.walk(&member);
}

#[test]
fn a_group_is_shown_nothing_private_whoever_asks_and_whichever_session_is_meant() {
    let mut household = Household::new();
    let [owner, member] = household.group();
    let things = household.owners_things();
    household.send_all(&member, "", |whom| (!matches!(whom, For::All | For::TheCrew)).then_some(OWNER_ONLY));
    assert_eq!(household.owners_things(), things);
    assert!(household.hear(&owner, "/sessions canary-session").contains(ONLY_IN_PRIVATE));
    household.send_all(&owner, "", |whom| (whom == For::OwnerInPrivate).then_some(ONLY_IN_PRIVATE));
    household.send_all(&owner, ".canary-session ", |whom| {
        (!matches!(whom, For::All | For::Owner)).then_some(ONLY_IN_PRIVATE)
    });
}
