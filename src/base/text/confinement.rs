//! Messages about confined agents, trust and the relay.

use super::Lang;
use crate::base::model::Gap;

impl Lang {
    /// Returns a line for each gap in the confinement.
    pub fn gaps(self, gaps: &[Gap]) -> String {
        let words = |gap: &Gap| {
            match gap {
            Gap::Files => self.pick("读写你能读写的一切，包括你的密钥", "read and write all that you can, your keys too"),
            Gap::LocalServices => self.pick(
                "连接本机和内网的服务，如数据库、开发服务器、浏览器的调试端口",
                "connect to services on this computer and its network, such as databases, dev servers and a browser's debugging port",
            ),
            Gap::Sockets => self.pick(
                "连接 tmux、Docker、systemd 的套接字，并借此以你的身份运行任何命令",
                "connect to the sockets of tmux, Docker and systemd, and through them run any command as you",
            ),
            Gap::FileModes => self.pick(
                "修改你的文件的权限（Linux 6.2 之前还能清空它们）",
                "change the modes of your files, and before Linux 6.2 empty them",
            ),
            Gap::RootsFiles => self.pick("读取只有 root 能读的系统文件", "read the system's files that only root may read"),
            Gap::Processes => self.pick(
                "看到你的进程及其命令行（Linux 6.12 之前还能结束它们），并启动任意多的进程",
                "see your processes and their command lines, before Linux 6.12 end them, and start any number of its own",
            ),
            Gap::Memory => self.pick("占用任意多的内存", "take any amount of memory"),
        }
        };
        gaps.iter().map(|gap| format!("· {}", words(gap))).collect::<Vec<_>>().join("\n")
    }

    pub fn how_to_close(self, gaps: &[Gap]) -> String {
        match gaps.contains(&Gap::Files) {
            true => self.needs_landlock(),
            false => self.needs_namespaces(),
        }
    }
}

messages! {
    needs_landlock() => "完整的隔离需要带 Landlock 的 Linux 5.14 以上。", "Full confinement takes Linux 5.14 or later with Landlock.";
    needs_namespaces() =>
        "完整的隔离需要命名空间，而 wecrew 在这里不能创建（Ubuntu 24.04 和容器里常见）。原因见 wecrew logs，开启方法见 docs/guides/guests.md。",
        "Full confinement takes namespaces, which wecrew may not make here, as is usual on Ubuntu 24.04 and in containers. `wecrew logs` has the cause, and docs/guides/guests.md the remedy.";
    consent_to_gaps(who: &str, gaps: &str, remedy: &str) =>
        "{who}想用 agent，但这台电脑不能完全隔离它。它将能够：\n{gaps}\n{remedy}\n仍然让它运行吗？",
        "{who} wants an agent, but this computer cannot fully confine it. It would be able to:\n{gaps}\n{remedy}\nLet it run all the same?";
    run_as_it_is() => "同意，让它运行", "Yes, let it run";
    do_not_run() => "不同意", "No";
    waits_for_consent() =>
        "这台电脑不能完全隔离这个聊天的 agent，需要主人同意才能运行。已经问过主人了。",
        "This computer cannot fully confine this chat's agent, so it needs the owner's consent. The owner has been asked.";
    gaps_agreed() => "已同意。这个聊天的 agent 现在可以运行。", "Agreed. That chat's agents can now run.";
    gaps_refused() => "主人没有同意，所以这个聊天的 agent 不能运行。", "The owner has not agreed, so this chat's agent cannot run.";
    guest_needs_consent(gaps: &str, remedy: &str) =>
        "这台电脑不能完全隔离访客。访客的 agent 将能够：\n{gaps}\n{remedy}\n如果你同意，请在命令后面加上 --unconfined。",
        "This computer cannot fully confine a guest. Their agent would be able to:\n{gaps}\n{remedy}\nIf you consent, add --unconfined to the command.";
    can_confine_guests() => "可以完整隔离访客、成员和群", "Guests, members and groups can be fully confined";
    cannot_confine_guests(gaps: &str, remedy: &str) =>
        "不能完全隔离访客、成员和群；只有你自己用则没有影响。经你同意后，他们的 agent 能够：\n{gaps}\n{remedy}",
        "Guests, members and groups cannot be fully confined, which does not matter without them. With your consent their agents can:\n{gaps}\n{remedy}";

    trust_means(user: &str, place: &str) =>
        "要信任 {user}（{place}）吗？TA 的 agent 将不再隔离，而是以你的身份运行：能读写你所有的文件和密钥，使用你的环境变量、订阅和个人指令，连接本机的服务。危险操作仍会询问，但挡不住有意绕过的人。",
        "Trust {user} ({place})? Their agent would no longer be confined, and would run as you: it could read and write all your files and keys, use your environment, subscriptions and personal instructions, and reach this computer's services. Dangerous calls still ask, but that does not stop someone who means to get round it.";
    trust_in_group() =>
        "群里其他人仍然被隔离。但 TA 的 agent 读到的内容会留在全群共用的对话里，别人说的话和留在工作目录里的文件也能左右它。",
        "The others in the group stay confined. But what that agent reads stays in the conversation that the group shares, and it can be steered by what they say or leave in the workspace.";
    trust_them() => "信任", "Trust them";
    keep_confined() => "保持隔离", "Keep them confined";
    now_trusted(user: &str, undo: &str) => "已信任 {user}，从 TA 的下一条消息起生效。发 {undo} 可以收回。", "{user} is trusted from their next message on. {undo} takes that back.";
    stays_confined(user: &str) => "{user} 的 agent 保持隔离。", "The agent of {user} stays confined.";
    is_trusted() => "TA 已被信任，agent 以你的身份运行。", "They are trusted, so their agent runs as you.";
    trust_withdrawn() => "已收回信任，TA 的 agent 重新隔离。", "They are no longer trusted, and their agent is confined again.";
    trusted() => "已信任，不隔离", "trusted, not confined";
    members_are_now_confined() =>
        "这次升级后，企业微信成员和群的 agent 会被隔离：只能写各自聊天的工作目录，读不到你的主目录、环境变量、密钥和个人指令，也连不上本机的服务。已有的对话照常继续。\n· 让某个人恢复原样：/allow ID [群名] trusted\n· 如果你用的是订阅而不是 API 密钥，借给他们用：/config set guests.lend_subscription true",
        "Since this upgrade, the agents of WeCom members and groups are confined: they write only in their chat's workspace, and reach neither your home, environment, keys and personal instructions nor this computer's services. Their conversations carry on.\n· To lift that for one person: /allow ID [GROUP] trusted\n· To lend them your subscription, if you use one instead of an API key: /config set guests.lend_subscription true";

    workspace_too_wide() =>
        "这个目录里有主人的主目录或 wecrew 的数据，不能给别人的 agent 用。请主人用 /cd 换到具体的项目目录。",
        "That folder holds the owner's home or wecrew's data, so other people's agents cannot work in it. The owner can /cd to a project's own folder.";
    workspace_became_link() =>
        "工作目录现在是一个指向别处的链接。请主人确认它指向哪里，再用 /cd 重新选择。",
        "The workspace is now a link to somewhere else. The owner can check where it leads, and choose it again with /cd.";
    launcher_holds_key(agent: &str) =>
        "{agent} 的启动脚本或参数里写着密钥，隔离的 agent 会读到它。请主人把密钥移到环境变量或 agent 自己的设置里，或者用 /new 换一个 agent。",
        "The script or the arguments that start {agent} hold a key, which a confined agent could read. The owner can move it to a variable or to the agent's own settings; or pick another agent with /new.";

    subscription_not_lent() =>
        "主人用的是订阅，还没有借给别人用。主人可以在私聊里发 /config set guests.lend_subscription true，或者配置一个 API 密钥。",
        "The owner uses a subscription, and has not lent it. In a private chat the owner can send /config set guests.lend_subscription true, or else set up an API key.";
    lent_login_expired() =>
        "借用的订阅登录已经过期。主人自己用一次这个 agent 就会续上。",
        "The lent subscription's login has expired. It is renewed when the owner next uses that agent.";
    too_much_unreported(tokens: u64) =>
        "这个聊天今天有 {tokens} 个 token 不是 agent 报告的，达到了上限。明天恢复，或者请主人调高 budget.turn_usd。",
        "This chat has used {tokens} tokens today that no agent reported, which is the limit. It ends tomorrow, or when the owner raises budget.turn_usd.";
    key_command_failed() => "取密钥的命令失败了。请主人检查 agent 的设置。", "The command that prints the key failed. The owner can check the agent's settings.";
    key_is_no_header(name: &str) => "{name} 的值里有不能发送的字符。请主人检查 agent 的设置。", "The value for {name} has a character that cannot be sent. The owner can check the agent's settings.";
    relay_takes_model_calls() => "wecrew 只转发对主人配置的模型的调用。", "wecrew relays only calls to the models that the owner has configured.";
    host_is_local(host: &str) =>
        "wecrew：{host} 是本机或内网的地址，隔离的 agent 不能访问。主人可以把它加进 guests.hosts。",
        "wecrew: {host} is on this computer or its local network, which a confined agent cannot reach. The owner can add it to guests.hosts.";
}
