//! What differs between the agents.

use crate::support::{bot::Bot, sandbox::Agent};

pub struct Profile {
    pub agent: Agent,
    /// Its name in the settings.
    pub name: &'static str,
    /// The default one, as a footer names it.
    pub model: &'static str,
    /// Of a reply with the default usage, as a footer ends.
    pub cost: &'static str,
    /// One that reasons, as the LLM is told it.
    pub other_model: &'static str,
    /// The model and the effort that the LLM is told in the tier `hard`, once `other_model` has been chosen before.
    pub hard: (&'static str, Option<&'static str>),
    /// All that `/status` says it lacks.
    pub lacks: &'static [&'static str],
    /// Whether the owner is told that approvals do not fully hold for it.
    pub has_gap: bool,
    /// Has a conversation without wecrew, given a message as the last argument.
    pub by_hand: &'static [&'static str],
    /// Where in the home it looks for skills.
    pub skills: &'static str,
    /// Texts that it would act on by itself if they were typed at its own prompt. There is a skill called `demo`.
    pub own_commands: &'static [&'static str],
}

pub const CLAUDE: Profile = Profile {
    agent: Agent::Claude,
    name: "claude",
    model: "claude-opus-5-6",
    cost: "$0.000808",
    other_model: "claude-sonnet-5-6",
    hard: ("claude-opus-5-6", Some("high")),
    lacks: &[PUBLISHING],
    has_gap: false,
    by_hand: &["claude", "-p"],
    skills: ".claude/skills",
    own_commands: &["/demo go", "/clear"],
};

pub const CODEX: Profile = Profile {
    agent: Agent::Codex,
    name: "codex",
    model: "mock-1",
    cost: "费用未知",
    other_model: "gpt-5.5",
    hard: ("mock-1", Some("high")),
    lacks: &[PUBLISHING],
    has_gap: false,
    by_hand: &["codex", "exec", "--skip-git-repo-check"],
    skills: ".agents/skills",
    own_commands: &["/new", "/compact"],
};

pub const OMP: Profile = Profile {
    agent: Agent::Omp,
    name: "omp",
    model: "mock/mock-1",
    cost: "$0.000144",
    other_model: "mock-2",
    // No model has the role `slow`, so omp takes its default, which does not reason.
    hard: ("mock-1", None),
    lacks: &[],
    has_gap: false,
    by_hand: &["omp", "-p"],
    skills: ".omp/agent/skills",
    own_commands: &["/skill:demo go", "/share"],
};

pub const SCRIPTING_CODEX: Profile = Profile {
    agent: Agent::ScriptingCodex,
    model: "gpt-6.3-astra",
    cost: "$0.0016（估算）",
    hard: ("gpt-6.3-astra", Some("high")),
    ..CODEX
};

pub const NEWER_OMP: Profile = Profile { agent: Agent::NewerOmp, ..OMP };

pub const ACP: Profile = Profile {
    agent: Agent::Acp,
    name: "acp",
    hard: ("mock-2", Some("high")),
    lacks: &[STEERING, PUBLISHING, TERMINAL],
    has_gap: true,
    by_hand: &[concat!(env!("CARGO_MANIFEST_DIR"), "/.cache/agents/node_modules/.bin/omp"), "-p"],
    ..OMP
};

pub const QWEN: Profile = Profile {
    agent: Agent::Qwen,
    name: "qwen",
    model: "mock-1",
    cost: "费用未知",
    other_model: "mock-2",
    hard: ("mock-2", Some("high")),
    lacks: &[STEERING, PUBLISHING, TERMINAL],
    has_gap: false,
    by_hand: &["qwen", "-p"],
    skills: ".qwen/skills",
    own_commands: &["/demo go", "/clear"],
};

pub const KIMI: Profile = Profile {
    agent: Agent::Kimi,
    name: "kimi",
    hard: ("mock-2", None),
    lacks: &[EFFORT, FORK, USAGE, STEERING, PUBLISHING, TERMINAL],
    has_gap: true,
    by_hand: &["kimi", "-p"],
    skills: ".kimi-code/skills",
    own_commands: &["/skill:demo go", "/compact"],
    ..QWEN
};

pub const OPENCODE: Profile = Profile {
    agent: Agent::OpenCode,
    name: "opencode",
    has_gap: false,
    by_hand: &["opencode", "run"],
    skills: ".config/opencode/skills",
    own_commands: &["/demo go", "/compact"],
    ..ACP
};

pub const CODEBUDDY: Profile = Profile {
    agent: Agent::CodeBuddy,
    name: "codebuddy",
    hard: ("mock-1", None),
    lacks: &[FORK, STEERING, PUBLISHING, TERMINAL],
    by_hand: &["codebuddy", "-p"],
    skills: ".codebuddy/skills",
    ..QWEN
};

pub const IMAGES: &str = "看图片";
pub const MODELS: &str = "换模型";
pub const EFFORT: &str = "调思考强度";
pub const COMPACTION: &str = "压缩上下文";
pub const FORK: &str = "复制对话";
pub const USAGE: &str = "报告用量";
pub const STEERING: &str = "任务中途插话";
pub const TERMINAL: &str = "在终端里打开";
pub const PUBLISHING: &str = "公开分享";

impl Profile {
    /// Not yet running.
    pub fn bot(&self) -> Bot {
        Bot::with(self.agent).config(&format!("agents.default = {:?}\nfooter.cny_rate = 0", self.name))
    }

    pub fn has(&self, ability: &str) -> bool {
        !self.lacks.contains(&ability)
    }

    /// Expects either this reply, or to be told that the agent lacks the ability. Returns whether it has it.
    #[track_caller]
    pub fn try_out(&self, bot: &Bot, ability: &str, command: &str, reply: &str) -> bool {
        let lacking = format!("这个 agent 不支持：{ability}");
        bot.exchange(command, if self.has(ability) { reply } else { &lacking });
        self.has(ability)
    }

    /// That of a turn with one call to the default model.
    pub fn footer(&self) -> String {
        match self.has(USAGE) {
            true => format!("— {} · 输入 100 · 输出 20 · 缓存 40 · 合计 160 token · {}", self.model, self.cost),
            false => format!("— {} · 用量未知", self.model),
        }
    }
}
