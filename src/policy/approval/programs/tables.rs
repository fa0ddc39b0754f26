//! Tables of commands that are classified by their words alone.
//!
//! A pattern is a program, its first operands and options that must be present, with `|` between alternatives.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::Call;
use crate::base::model::Concern;
use crate::policy::approval::args::among;
use crate::policy::approval::rules::has_words;

const ELEVATES: &[&str] =
    &["sudo|sudoedit|doas|su|pkexec|run0|runuser|nsenter|chroot", "docker|podman run|exec --privileged"];
const DELETES: &[&str] = &[
    "docker|podman|docker-compose rm|rmi",
    "docker|podman container|image|network|system|builder|compose rm|prune",
    "kubectl|oc delete",
    "helm uninstall|delete",
    "gh|glab repo|release|issue|gist|secret|cache delete",
    "aws s3 rm|rb",
    "aws s3 sync --delete",
    "gsutil|ossutil|coscli|s3cmd|mc rm|rb|del",
    "rclone delete|deletefile|purge|sync",
    "gio trash|remove",
    "svn|hg rm|remove|delete|purge",
    "npm|pnpm|yarn unpublish",
];
const DESTROYS_DATA: &[&str] = &[
    "dropdb|dropuser|truncate",
    "mysqladmin drop",
    "pg_restore -c|--clean",
    "docker|podman volume rm|prune",
    "docker|podman compose down -v|--volumes",
    "docker-compose down -v|--volumes",
    "terraform|tofu|pulumi|cdk|vagrant destroy",
    "terraform|tofu apply -destroy",
    "prisma migrate reset",
    "prisma db push --force-reset|--accept-data-loss",
    "supabase db reset",
    "diesel|sqlx database drop|reset",
    "rails|rake db:drop|db:reset|db:purge",
    "python manage.py flush|reset_db",
    "php artisan migrate:fresh|migrate:reset|db:wipe",
];
const DISCARDS_HISTORY: &[&str] = &["svn|hg revert|strip"];
const CHANGES_SYSTEM: &[&str] = &[
    "shutdown|reboot|halt|poweroff|init|telinit|pkill|killall|mkfs|mkswap|swapoff|wipefs|fdisk|sfdisk|parted|umount",
    "useradd|userdel|usermod|adduser|deluser|passwd|chpasswd|chsh|visudo|modprobe|insmod|rmmod|iptables|nft|ufw",
    "systemctl start|stop|restart|reload|kill|enable|disable|mask|daemon-reload|reboot|poweroff|suspend",
    "launchctl load|unload|bootstrap|bootout|kickstart|start|stop|remove",
    "diskutil eraseDisk|eraseVolume|partitionDisk|unmount|unmountDisk",
    "apt|apt-get|yum|dnf|zypper|apk|snap|port|brew install|add|remove|del|purge|uninstall|autoremove|upgrade|dist-upgrade",
    "brew services start|stop|restart",
    "pacman -S|-R|-U",
    "dpkg -i|-r|-P|--install|--remove|--purge",
    "npm|pnpm|bun install|i|add|uninstall|remove|rm|update -g|--global",
    "yarn global add|remove",
    "pip install|uninstall --user|--break-system-packages",
    "cargo|pipx install|uninstall",
    "make install|uninstall",
    "sysctl -w",
    "fuser -k",
    "defaults write|delete",
];
const SHOWS_CREDENTIALS: &[&str] = &[
    "gh|glab auth token",
    "gh|glab auth status -t|--show-token",
    "gcloud auth print-access-token|print-identity-token",
    "az account get-access-token",
    "aws configure get|export-credentials",
    "aws secretsmanager get-secret-value",
    "kubectl get secret|secrets -o|--output",
    "kubectl config view --raw",
    "security find-generic-password|find-internet-password|dump-keychain|export",
    "secret-tool lookup|search",
    "gpg --export-secret-keys",
    "op read",
    "vault read|kv",
    "pass|gopass show",
];
const LOOKS: &[&str] = &[
    "ps|top|lsof|ss|netstat|lscpu|lsblk|vmstat|sw_vers|locale|dig|nslookup|host|ping|man|tokei|cloc|ffprobe|pdfinfo|journalctl",
    "cargo tree|metadata|search",
    "npm|pnpm|yarn ls|list|view|info|why|outdated",
    "pip|brew|conda list|show|freeze|info",
    "go version|list|doc",
    "docker|podman|docker-compose ps|images|logs|inspect|version|info",
    "docker|podman compose ps|logs",
    "kubectl get|describe|logs|top|version",
    "gh|glab pr|mr|issue|run|repo|release list|view|status|diff|checks",
    "systemctl status|show|is-active|list-units",
    "crontab -l",
];
/// Commands that print settings for `eval`, and nothing else.
const SETS_UP_SHELL: &[&str] = &[
    "pyenv|rbenv|nodenv|fnm|mise|opam|brew|direnv init|env|activate|shellenv|hook",
    "conda shell.bash|shell.zsh",
    "ssh-agent",
];
const DATABASE_CLIENTS: &str = "psql pgcli mysql mariadb mycli sqlite3 sqlite duckdb sqlcmd sqlplus usql cqlsh clickhouse \
    clickhouse-client mongo mongosh redis-cli valkey-cli";

pub fn dangers(call: &Call) -> Vec<Concern> {
    let tables = [
        (ELEVATES, Concern::Elevates),
        (DELETES, Concern::Deletes),
        (DESTROYS_DATA, Concern::DestroysData),
        (DISCARDS_HISTORY, Concern::DiscardsHistory),
        (CHANGES_SYSTEM, Concern::ChangesSystem),
        (SHOWS_CREDENTIALS, Concern::Credentials(call.name.to_owned())),
    ];
    let mut found: Vec<_> =
        tables.into_iter().filter(|(table, _)| is_in(table, call)).map(|(_, concern)| concern).collect();
    let any = |test: &dyn Fn(&str) -> bool| call.args.iter().any(|arg| test(arg));
    let changes_system = match call.name {
        "service" => any(&|arg| among(arg, "start stop restart reload")),
        "crontab" => !only_looks(call),
        "mount" => !call.args.is_empty(),
        _ => false,
    };
    found.extend(changes_system.then_some(Concern::ChangesSystem));
    if call.name == "wecrew"
        || found.contains(&Concern::ChangesSystem) && any(&|arg| arg.contains("wecrew") || arg == "tmux")
    {
        found.push(Concern::DrivesWecrew);
    }
    found.extend((among(call.name, "gh glab") && any(&|arg| arg == "DELETE")).then_some(Concern::Deletes));
    let destroys = match call.name {
        name if among(name, DATABASE_CLIENTS) => any(&destroys_data) || destroys_data(call.input),
        "aws" | "gcloud" | "az" | "aliyun" => any(&|arg| arg.starts_with("delete") || arg.starts_with("terminate-")),
        name if among(name, "echo printf git gh glab grep egrep rg ag sed") => false,
        _ => {
            any(&|arg| ["DROP TABLE ", "DROP DATABASE ", "TRUNCATE TABLE "].iter().any(|start| arg.starts_with(start)))
        }
    };
    found.extend(destroys.then_some(Concern::DestroysData));
    found
}

pub fn only_looks(call: &Call) -> bool {
    is_in(LOOKS, call)
}

pub fn sets_up_shell(call: &Call) -> bool {
    is_in(SETS_UP_SHELL, call)
}

fn is_in(table: &[&str], call: &Call) -> bool {
    table.iter().any(|pattern| {
        let (names, rest) = pattern.split_once(' ').unwrap_or((pattern, ""));
        names.split('|').any(|name| name == call.name) && has_words(call.args, rest.split_whitespace())
    })
}

/// Whether statements in SQL, or commands of MongoDB or Redis, destroy data.
pub fn destroys_data(statements: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"'[^']*'|(?m)^\s*-- .*",
            r#"(?i)\b(?:drop\s+\w|truncate\s+[\w"`]|delete\s+from\b|flush(?:all|db)\b|dropDatabase\b|deleteMany\b)|\.drop\(|^(?:del|unlink)$"#,
            r"(?is)^\s*update\s.*\sset\s",
        ]
        .map(|pattern| Regex::new(pattern).expect("a fixed pattern"))
    });
    let [inert, destructive, update] = &*PATTERNS;
    let bare = inert.replace_all(statements, "''");
    destructive.is_match(&bare)
        || bare.split(';').any(|one| update.is_match(one) && !one.to_lowercase().contains("where"))
}
