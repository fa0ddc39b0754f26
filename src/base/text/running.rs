//! Messages about the service, backups, and whatever else keeps wecrew running.

messages! {
    service_installed(name: &str, file: &str) => "已安装服务 {name}（{file}），以后登录时自动启动。", "The service {name} is installed ({file}), and starts at every login.";
    service_started() => "已启动。`wecrew status` 查看状态；还没绑定微信的话，那里有扫码链接。", "It has been started. `wecrew status` shows its state, and the link to scan if nobody is bound.";
    service_not_started() => "已经有一个 wecrew 在前台运行，所以没有启动服务。停掉它后再运行一次这条命令。", "It was not started, as a wecrew is running in the foreground. Stop that, and run this again.";
    service_removed(name: &str) => "已停止并移除服务 {name}。", "The service {name} is stopped and removed.";
    no_service_to_remove() => "没有安装服务。", "No service is installed.";
    service_absent() => "没有安装服务。`wecrew service install` 可以让 wecrew 在登录时自动启动。", "No service is installed. `wecrew service install` has wecrew start at login.";
    service_running(name: &str, file: &str) => "服务 {name} 正在运行（{file}）", "The service {name} is running ({file})";
    service_stopped(name: &str, log: &str) =>
        "服务 {name} 已安装，但没有在运行。`{log}` 查看原因，`wecrew service install` 重新启动。",
        "The service {name} is installed but not running. `{log}` may say why, and `wecrew service install` starts it.";
    service_runs_another() => "服务运行的不是这个 wecrew 程序。要改用这个，请运行 `wecrew service install`。", "It runs another wecrew binary than this one. `wecrew service install` changes that.";
    service_ends_at_logout() => "退出登录后服务会停止。要让它一直运行，请执行 `loginctl enable-linger`。", "It stops when you log out, unless you run `loginctl enable-linger`.";
    service_manager_failed(command: &str, why: &str) =>
        "`{command}` 失败：{why}\n如果这里没有用户级的 systemd（容器，或没开 systemd 的 WSL），请在 tmux 里运行 `wecrew`。",
        "`{command}` failed: {why}\nWhere there is no systemd for users (a container, or WSL without it), run `wecrew` in tmux.";
    variable_is_unset(name: &str) => "环境变量 {name} 没有设置。请先 export 它，--env 后面只写名字。", "The variable {name} is not set. Export it, and give --env only its name.";
    variables_not_carried(names: &str) =>
        "服务里没有这些环境变量：{names}。agent 要用的话，加上 --env 名字 重新安装。",
        "The service does not get these variables: {names}. If an agent needs one, install again with --env NAME.";
    own_path_is_odd(path: &str) => "服务不能运行 {path}。请把 WECREW_HOME 设为不含引号和反斜杠的路径。", "A service cannot run {path}. Set WECREW_HOME to a path without quotes or backslashes.";
    still_running(pid: u32) => "还有一个 wecrew 在运行（pid {pid}），请自己停掉它。", "A wecrew is still running (pid {pid}); stop it yourself.";
    uninstalled(home: &str, program: &str) => "数据保留在 {home}。不再需要的话，可以删除它和 {program}。", "Your data stays in {home}. Delete it, and {program}, if you want them gone.";

    can_keep_awake() => "任务运行时可以阻止电脑休眠", "The computer can be kept awake while a turn runs";
    cannot_keep_awake(why: &str) =>
        "任务运行时无法阻止电脑休眠（{why}）。会休眠的电脑请在系统里关掉自动休眠。",
        "The computer cannot be kept awake while a turn runs ({why}). If it sleeps by itself, turn that off in the system.";
    waited_too_long(session: &str) => "发给 {session} 的消息等了一个多小时。还要执行吗？", "Messages for {session} have waited over an hour. Still run them?";
    held_since_restore(session: &str) =>
        "数据是从备份恢复的，发给 {session} 的这些消息可能已经执行过了。还要执行吗？",
        "The home was restored from a backup, so these messages for {session} may have run already. Still run them?";
    command_predates_restore(command: &str) =>
        "「{command}」是恢复备份之前发的，可能已经执行过，这次没有执行。需要的话请再发一次。",
        "\"{command}\" is from before the backup was restored and may have run already, so it was not run. Send it again if you need it.";

    was_there_before(path: &str) =>
        "{path} 是原来就有的文件，没有发送。想要的话，让 agent 用 send_file 发。",
        "{path} was there before, so it was not sent. If you want it, have the agent use send_file.";

    only_in_memory(list: &str) =>
        "下面的消息还只在内存里。如果 wecrew 在恢复之前停了，之后它们又没有得到回复，请再发一次：\n{list}",
        "These messages are only in memory. If wecrew stops before storage works again, and they then get no reply, send them again:\n{list}";
    stopping_without_messages(list: &str) =>
        "wecrew 正在停止，下面的消息没能存下。它再启动后如果没有回复，请再发一次：\n{list}",
        "wecrew is stopping, and could not store these messages. If they get no reply once it is back, send them again:\n{list}";
    stopping_with_answer() =>
        "wecrew 正在停止，下面的回答没能存下，所以直接发给你。再启动后它会把这个任务当作被中断，问你要不要继续。",
        "wecrew is stopping and could not store this answer, so here it is. Once back, it will take the task for cut off, and ask whether to go on.";

    backed_up(size: &str, home: &str) =>
        "已备份（{size}，含登录凭据）。恢复：停掉 wecrew，移走 {home}，再把下面这个目录复制到那里。",
        "Backed up ({size}, logins included). To restore: stop wecrew, move {home} away, and copy this folder there.";
    backup_failed(folder: &str) => "没能备份到 {folder}", "cannot back up to {folder}";
    nothing_to_back_up(home: &str) => "{home} 里还没有数据。", "There is no data in {home} yet.";
    last_backup(when: &str) => "数据目录里最近一次备份是在 {when}", "The latest backup in the home is from {when}";
    no_backup() => "数据目录里没有备份。`wecrew backup` 可以随时备份。", "There is no backup in the home. `wecrew backup` makes one at any time.";
    home_is_newer(home: &str) =>
        "{home} 是更新版本的 wecrew 写的，没有改动它。请升级 wecrew，或恢复升级前的备份。",
        "{home} was written by a newer wecrew, and was left untouched. Upgrade wecrew, or restore a backup from before.";
}
