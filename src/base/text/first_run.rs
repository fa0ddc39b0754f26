//! What the terminal says on the first run, and the first message in a chat.

messages! {
    looking_for_agents() => "正在查看这台电脑上的 agent……", "Looking at the agents on this computer...";
    no_agent_is_signed_in() => "没有找到已经登录的 agent。", "No agent is signed in.";
    agents_are_ready(names: &str, default: &str) =>
        "可以使用：{names}。默认用 {default}，在聊天里发 /new 名字 可以换。",
        "Ready: {names}. The default is {default}; /new NAME in chat chooses another.";
    offer_login(agent: &str) => "{agent} 已经安装。现在登录它？", "{agent} is installed. Sign in to it now?";
    offer_omp(size: &str) =>
        "现在安装 omp（开源的编程 agent，可以用多家模型的账号或密钥；约 {size}）并登录？",
        "Install omp now (an open-source coding agent that takes many providers' accounts or keys; about {size}), and sign in?";
    login_begins(agent: &str) =>
        "下面是 {agent} 自己的登录，请选你有账号或 API 密钥的那一家。如果打开的是它的对话界面，请在那里输入 /login，登录后退出，就会回到这里。",
        "This is {agent}'s own login; choose a provider with which you have an account or a key. If its chat opens instead, enter /login there, and quit it afterwards to come back.";
    offer_another_try(agent: &str) => "{agent} 还不能用。再试一次？", "{agent} cannot be used yet. Try again?";
    going_on_without_agent() =>
        "先不用 agent 继续：本地命令可以用，别的消息会保留。以后用 `wecrew doctor` 查看还缺什么。",
        "Going on without an agent: local commands work, and other messages are kept. `wecrew doctor` says what is missing.";

    welcome(workspace: &str) =>
        "wecrew 已连上你的电脑，现在的工作目录是 {workspace}。可以试试：\n\
         1. 发 /cd ~/你的项目，再问“这个项目是做什么的”\n\
         2. 发一张截图或一个文件，再问它的内容\n\
         3. 发“10分钟后提醒我喝水”，这不花 token\n\
         /help 列出所有命令。",
        "wecrew is connected to your computer, and works in {workspace}. Three things to try:\n\
         1. Send /cd ~/your-project, then ask \"What does this project do?\"\n\
         2. Send a screenshot or a file, then ask about it\n\
         3. Send \"remind me in 10 minutes to drink water\", which costs no tokens\n\
         /help lists the commands.";
    offer_opening() =>
        "现在就可以聊天了。下面几项都是可选的，只问这一次；以后可以用 `wecrew install` 和 `wecrew service install`。",
        "You can chat now. The rest is optional and is asked once; `wecrew install` and `wecrew service install` do it later.";
    offer_service() => "把 wecrew 装成服务（关掉终端也继续运行，登录时自动启动）？", "Run wecrew as a service, which outlasts this terminal and starts at login?";
    offer_variables(names: &str) =>
        "agent 可能要用这些环境变量：{names}。把它们写进只有你能读的服务文件？",
        "Your agents may need these variables: {names}. Put them in the service's file, which only you can read?";
    handing_over() => "正在运行的任务结束后，就交给服务。", "The service takes over once the running turns have ended.";
    keeps_running_here() => "wecrew 会在这个终端里继续运行，按 Ctrl-C 退出。", "wecrew keeps running in this terminal. Ctrl-C stops it.";
}
