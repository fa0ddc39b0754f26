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
    ("Share::LinkOrFile", "/share", For::All),
    ("Share::File", "/share file", For::All),
    ("Share::Public", "/share public", For::OwnerWithTheCrew),
    ("Collab", "/collab", For::OwnerInPrivate),
    ("ShowSessions", "/sessions", For::TheCrew),
    ("ManageSession::Switch", "/session switch canary-session", For::All),
    ("ManageSession::Describe", "/session desc canary-session mine", For::All),
    ("ManageSession::Describe", "/session desc a role", For::All),
    ("ManageSession::New", "/session new own", For::TheCrew),
    ("ManageSession::NewWithAgent", "/session new other --agent omp", For::TheCrew),
    ("Fork", "/fork copy", For::TheCrew),
    ("ManageSession::Remove", "/session rm canary-helper", For::All),
    ("ManageSession::Restore", "/session restore canary-helper", For::All),
    ("Reveal", "/reveal nobody", For::Owner),
    ("Detach", "/detach canary-session", For::Owner),
    ("Resume", "/resume", For::OwnerInPrivate),
    ("CfgSync::Preview", "/cfgsync", For::OwnerWithTheCrew),
    ("CfgSync::Apply", "/cfgsync apply", For::OwnerWithTheCrew),
    ("Configure::Overview", "/config", For::OwnerInPrivate),
    ("Configure::Request", "/config set approval.mode off", For::OwnerInPrivate),
    ("Configure::Reload", "/config reload", For::OwnerInPrivate),
    ("Install", "/install", For::OwnerInPrivate),
    ("Rules::List", "/rules", For::Owner),
    ("Rules::Add", "/rules allow true", For::Owner),
    ("Rules::Remove", "/rules rm 1", For::Owner),
    ("Rules::Clear", "/rules clear", For::Owner),
    ("Audit", "/audit", For::All),
    ("Pwd", "/pwd", For::TheCrew),
    ("Sh", "/sh true", For::OwnerInPrivate),
    ("Get", "/get ~/canary-upload.txt", For::OwnerInPrivate),
    ("Preview", "/preview 99999", For::OwnerInPrivate),
    ("Enter", "/n", For::OwnerInPrivate),
    ("Cd", "/cd .", For::OwnerWithTheCrew),
    ("Projects", "/projects", For::OwnerInPrivate),
    ("ShowChanges", "/changes", For::TheCrew),
    ("Undo", "/undo", For::TheCrew),
    ("Redo", "/redo", For::TheCrew),
    ("UseWorktree::Enter", "/worktree", For::TheCrew),
    ("UseWorktree::List", "/worktree list", For::TheCrew),
    ("Merge", "/merge canary-session", For::TheCrew),
    ("Discard", "/discard canary-session", For::TheCrew),
    ("ListOutbox", "/outbox", For::TheCrew),
    ("Video::List", "/video", For::All),
    ("Video::Edit", "/video 静音", For::All),
    ("Video::Clear", "/video clear", For::All),
    ("Pending::List", "/pending", For::All),
    ("Pending::Retry", "/pending retry", For::All),
    ("Pending::Clear", "/pending clear", For::All),
    ("More", "/more", For::All),
    ("ShowUsage", "/usage", For::All),
    ("Cost", "/cost", For::All),
    ("Stats", "/stats", For::All),
    ("Skills", "/skills", For::TheCrew),
    ("OwnCommand", "//nothing", For::OwnerInPrivate),
    ("SkillHub", "/skillhub slides", For::All),
    ("UndoSkill", "/agent", For::All),
    ("Reload", "/reload", For::OwnerInPrivate),
    ("Files::List", "/files", For::All),
    ("Find", "/find bonus", For::All),
    ("Files::Remove", "/files rm #1", For::All),
    ("ClearFiles", "/clear_files", For::All),
    ("Allow::List", "/allow", For::Owner),
    ("Allow::Admit", "/allow someone", For::Owner),
    ("Deny", "/deny someone", For::Owner),
    ("Verbose", "/verbose off", For::All),
    ("Cron::Request", "/cron", For::All),
    ("Cron::Request", "/cron rm 1", For::All),
    ("Cron::InWords", "/cron 每周四下午3点 提醒我喝水", For::All),
    ("ListChats", "/chats", For::All),
    ("NameChat", "/name", For::All),
    ("NameChat", "/name ours", For::Owner),
    ("DefaultChat", "/default wechat", For::OwnerInPrivate),
    ("Peers", "/peers", For::All),
    ("ShowMemories", "/memory", For::TheCrew),
    ("ChatPolicy", "/steward", For::All),
    ("ChatPolicy", "/toponly on", For::Owner),
    ("Todo::List", "/todo", For::All),
    ("Todo::Rule", "/todo ok 2", For::All),
    ("Todo::CloseTicket", "/todo close 1", For::All),
    ("HubTasks::List", "/tasks", For::OwnerInPrivate),
    ("HubTasks::Show", "/tasks 2", For::OwnerInPrivate),
    ("Wx::List", "/wx", For::OwnerInPrivate),
    ("Wx::Bind", "/wx bind --own", For::OwnerInPrivate),
    ("Wx::PairingCode", "/wx code 123456", For::OwnerInPrivate),
    ("Wx::Unbind", "/wx unbind wechat", For::OwnerInPrivate),
    ("Model", "/model", For::All),
    ("Provider", "/provider", For::Owner),
    ("SetEffort", "/effort low", For::All),
    ("Now", "/now", For::All),
    ("Continue", "/continue", For::All),
    ("Compact", "/compact", For::All),
    ("Restart", "/restart", For::All),
    ("Stop", "/stop", For::All),
    ("New", "/new", For::All),
    ("Kill", "/kill", For::All),
];

/// The operations that need more than a row. `walk` has the first two, and the WeCom channel handles `/pair` itself.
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
