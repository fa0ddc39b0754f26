//! Tables of commands that are classified by their words alone.
//!
//! A pattern is a program, its first operands and options that must be present, with `|` between alternatives.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::Call;
use crate::base::model::Concern;
use crate::policy::approval::args::{Args, among};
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
    "dropdb|dropuser",
    "mysqladmin drop",
    "pg_restore -c|--clean",
    "docker|podman volume rm|prune",
    "docker|podman compose down -v|--volumes",
    "docker-compose down -v|--volumes",
    "terraform|tofu|pulumi|cdk|vagrant destroy",
    "terraform|tofu apply -destroy",
    "mongorestore --drop",
    "prisma migrate reset",
    "prisma db push --force-reset|--accept-data-loss",
    "drizzle-kit push|push:pg|push:mysql|push:sqlite --force",
    "typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm schema:drop|schema:sync",
    "sequelize|sequelize-cli db:drop|db:migrate:undo:all|db:seed:undo:all",
    "mikro-orm schema:drop|schema:fresh|migration:fresh",
    "knex migrate:rollback --all",
    "npm|pnpm|yarn|bun run db:push --force|--force-reset|--accept-data-loss",
    "pnpm|yarn|bun db:push --force|--force-reset|--accept-data-loss",
    "supabase|wp db reset|drop",
    "diesel|sqlx database drop|reset",
    "manage.py|django-admin|django flush|reset_db|loaddata",
    "alembic downgrade base",
    "artisan migrate:fresh|migrate:refresh|migrate:reset|db:wipe",
    "ace migration:fresh|migration:refresh|migration:reset|db:wipe|db:truncate",
    "console doctrine:fixtures:load|d:f:l|hautelook:fixtures:load|doctrine:mongodb:fixtures:load",
    "console doctrine:schema:update|doctrine:schema:drop|doctrine:database:drop|d:s:u|d:s:d|d:d:d -f|--force",
    "mix ecto.drop|ecto.reset",
    "dotnet ef database drop",
    "flyway clean",
    "liquibase drop-all|dropAll",
    "atlas schema clean",
    "atlas schema apply --auto-approve",
    "dbmate drop",
];
/// Tasks of Rails that destroy data. Several may be given, in any order.
const RAILS_TASKS: &str = "db:drop db:drop:all db:reset db:purge db:migrate:reset db:schema:load db:structure:load \
    db:fixtures:load db:seed:replant db:truncate_all";
const PUBLISHES: &[&str] = &[
    "npm|pnpm|yarn|bun|deno|jsr|lerna|changeset|vsce|ovsx|cargo|uv|poetry|pdm|hatch|flit|rye|maturin|wasm-pack publish",
    "yarn npm publish",
    "yarn workspaces foreach npm publish",
    "npm deprecate",
    "cargo yank",
    "cargo release -x|--execute",
    "twine|maturin|anaconda|cabal|stack|conan|luarocks upload",
    "setup.py sdist|bdist_wheel|upload upload",
    "gem push|yank",
    "rake release",
    "nuget|helm|oras|choco push",
    "dotnet nuget push",
    "pod trunk push",
    "dart|flutter pub publish",
    "mix hex.publish",
    "docker|podman|buildah|docker-compose push",
    "docker|podman image|compose|manifest push",
    "docker build|buildx --push",
    "gh|glab release create|upload",
    "semantic-release|release-it|np",
    "goreleaser release",
];
/// Options with which a command that publishes only rehearses.
const REHEARSES: &str = "--dry-run --dry-run=true --dryrun --snapshot --help";
/// The shells and system tools of Windows, without their `.exe`.
const OF_WINDOWS: &str = "cmd powershell pwsh wsl bash wt conhost wscript cscript mshta rundll32 reg regedit sc schtasks \
    taskkill shutdown diskpart robocopy wmic msiexec winget net netsh";
/// Programs that run the tool or script that their first operand names, and their options that take a value.
const LAUNCHERS: &str = "php python node ruby pnpm yarn bun symfony sail ddev lando";
const LAUNCHER_OPTIONS: &str = "d C F filter dir cwd";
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
    let tools = || std::iter::successors(Some(*call), launched).take(3);
    let resets_database = |tool: Call| {
        is_in(DESTROYS_DATA, &tool) && !any(&|arg| among(arg, "--append --dry-run --help"))
            || among(tool.name, "rails rake") && any(&|arg| among(arg, RAILS_TASKS))
    };
    found.extend((destroys || tools().any(resets_database)).then_some(Concern::DestroysData));
    found.extend(tools().any(|tool| publishes(&tool)).then_some(Concern::Publishes));
    let of_windows = call.name.to_lowercase().strip_suffix(".exe").is_some_and(|name| among(name, OF_WINDOWS));
    found.extend(of_windows.then_some(Concern::ReachesWindows));
    found
}

/// Returns the tool that a launcher runs, as `console` in `php bin/console` and `prisma` in `pnpm -F db prisma`.
fn launched<'a>(call: &Call<'a>) -> Option<Call<'a>> {
    among(call.name, LAUNCHERS).then_some(())?;
    let (tool, args) = match Args::leading(call.args, LAUNCHER_OPTIONS).1 {
        [verb, _, rest @ ..] if verb == "workspace" => rest,
        [verb, rest @ ..] if among(verb, "run x exec dlx") => rest,
        rest => rest,
    }
    .split_first()?;
    Some(Call { name: super::plain_name(tool), args, ..*call })
}

fn publishes(call: &Call) -> bool {
    let any = |test: &dyn Fn(&str) -> bool| call.args.iter().any(|arg| test(arg));
    let is_gradle_task = |arg: &str| {
        let task = arg.rsplit(':').next().unwrap_or(arg);
        task.starts_with("publish") && !task.ends_with("MavenLocal") || among(task, "uploadArchives jib")
    };
    let sends = match call.name {
        "mvn" | "mvnw" => any(&|arg| among(arg, "deploy deploy:deploy deploy:deploy-file release:perform")),
        "gradle" | "gradlew" => any(&is_gradle_task),
        "sbt" => any(&|arg| among(arg, "publish +publish publishSigned +publishSigned")),
        _ => is_in(PUBLISHES, call),
    };
    sends && !any(&|arg| among(arg, REHEARSES) || arg == "-n" && among(call.name, "cargo dart flutter"))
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
