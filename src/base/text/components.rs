//! Messages about components and the embedding model.

messages! {
    built_without(feature: &str) =>
        "这个 wecrew 编译时没有带上 {feature} 功能。请用默认功能重新编译。",
        "This wecrew was built without the {feature} feature. Build it again with the default features.";
    semantic_is_for() => "按意思理解指令、搜索文件", "understands commands and searches files by meaning";
    rerank_is_for() =>
        "搜文件时更准地挑出段落，配合 semantic 对跨语言提问尤其有用；模型许可证为 Apache-2.0，但其训练数据 MS MARCO 的条款限非商业用途",
        "picks the right passage more often, above all across languages together with semantic; the model is under \
         Apache-2.0, but the terms of its training data, MS MARCO, are non-commercial";
    ocr_is_for() => "识别图片和扫描件里的文字", "reads the text in pictures and scans";
    omp_is_for() => "编程 agent Oh My Pi（含 bun）", "the coding agent Oh My Pi, with bun";
    component_present(name: &str, purpose: &str) => "{name} · 已安装 · {purpose}", "{name} · installed · {purpose}";
    component_absent(name: &str, purpose: &str, size: &str) =>
        "{name} · 未安装 · {purpose} · 需下载约 {size}",
        "{name} · not installed · {purpose} · about {size} to download";
    how_to_install(folder: &str) => "用 `wecrew install 名称` 安装到 {folder}。", "`wecrew install NAME` installs one into {folder}.";
    component_optional(name: &str, purpose: &str) =>
        "可选组件 {name} 未安装（{purpose}）。安装：wecrew install {name}",
        "The optional {name} is not installed (it {purpose}). To get it: wecrew install {name}";
    offer_component(name: &str, purpose: &str, size: &str) => "安装 {name}（{purpose}，约 {size}）？", "Install {name} ({purpose}; about {size})?";
    component_ready(name: &str, licences: &str) => "{name} 已安装（许可证：{licences}），不用重启即可生效。", "{name} is installed (licences: {licences}), and takes effect without a restart.";
    how_to_sign_in_to_omp(program: &str) => "登录 omp：在电脑上运行 {program}，然后输入 /login。", "To sign in to omp, run {program} on the computer and enter /login.";

    waiting_for_other_install() => "另一个安装正在进行，等它完成", "Waiting for another install to finish";
    downloading_file(file: &str, done: &str, total: &str) => "正在下载 {file}：{done} / {total}", "Downloading {file}: {done} of {total}";
    fetching_with(tool: &str, size: &str) => "正在用 {tool} 下载，约 {size}", "Fetching about {size} with {tool}";
    checking_file(file: &str) => "正在校验 {file}", "Checking {file}";

    no_build_for_system(system: &str) =>
        "这个组件没有适用于 {system} 的版本。wecrew 的其他功能不受影响。",
        "This component has no build for {system}. The rest of wecrew works without it.";
    pip_missing() =>
        "没有找到 pip（只在下载时用到）。Debian/Ubuntu：sudo apt install python3-pip；macOS：brew install python。\
         也可以在别的电脑上下载，再用 `wecrew install 名称 --from 目录` 安装。",
        "pip was not found; it is needed only for the download. Debian or Ubuntu: sudo apt install python3-pip. \
         macOS: brew install python. Or download elsewhere and use `wecrew install NAME --from FOLDER`.";
    npm_missing() =>
        "没有找到 npm（只在安装时用到）。Debian/Ubuntu：sudo apt install npm；macOS：brew install node。装好后再试一次。",
        "npm was not found; it is needed only for the install. Debian or Ubuntu: sudo apt install npm. \
         macOS: brew install node. Then try again.";
    package_tool_failed(tool: &str, said: &str) =>
        "{tool} 下载失败：\n{said}\n请检查网络，以及 {tool} 的镜像和代理设置（{tool} config list），然后再试一次。",
        "{tool} could not fetch it:\n{said}\nCheck the network and {tool}'s mirror and proxy ({tool} config list), then try again.";
    installed_omp_fails(said: &str) =>
        "下载的 omp 无法运行，所以没有安装：\n{said}\n可能是下载不完整，请再试一次。它需要 macOS 或使用 glibc 的 Linux。",
        "The omp that was fetched does not run, so it was not installed:\n{said}\nA download may have failed; try again. It needs macOS, or Linux with glibc.";
    hub_download_failed(file: &str, cause: &str) =>
        "下载 {file} 失败（{cause}）。再试一次会从断开处继续。也可以换一个镜像（--mirror 地址，或环境变量 HF_ENDPOINT），\
         或者用 `wecrew install 名称 --from 目录` 安装。",
        "{file} could not be downloaded ({cause}). Another try carries on where this one stopped. You can also name a \
         mirror (--mirror ADDRESS, or HF_ENDPOINT), or use `wecrew install NAME --from FOLDER`.";
    hub_is_out_of_reach(host: &str, cause: &str) => "连不上 {host}（{cause}）。", "{host} cannot be reached ({cause}). ";
    how_to_name_a_mirror() =>
        "可以用 Hugging Face 的镜像：在聊天里发 /install 名称 镜像地址，或者运行 `wecrew install 名称 --mirror 镜像地址`。",
        "Use a mirror of Hugging Face: send /install NAME ADDRESS in chat, or run `wecrew install NAME --mirror ADDRESS`.";
    ask_for_mirror() =>
        "请输入 Hugging Face 镜像的地址（以 https:// 开头；下载的文件都会校验），直接回车则跳过：",
        "Enter the address of a mirror of Hugging Face (it begins with https://; every file is checked), or nothing to skip this:";
    mirror_is_no_address() => "这不是网址。镜像地址的样子是 https://mirror.example.com。", "That is no web address. A mirror's looks like https://mirror.example.com.";
    hash_mismatch(file: &str) =>
        "{file} 的 SHA-256 与清单不符，没有安装。文件可能损坏了，或者是别的版本；请重新下载，或换一个镜像。",
        "{file} does not have the pinned SHA-256, so it was not installed. It is damaged or another version; fetch it again, or use another mirror.";
    no_source_folder(folder: &str) => "{folder} 不是目录。--from 后面应是存放已下载文件的目录。", "{folder} is not a folder. --from takes the folder that holds the downloaded files.";
    not_in_folder(folder: &str, files: &str) =>
        "{folder} 里缺少 {files}。请把它们放进去，或者去掉 --from 直接下载。",
        "{folder} lacks {files}. Put them there, or leave out --from to download them.";
    install_disk_failed(path: &str, cause: &str) =>
        "无法读写 {path}（{cause}）。请检查磁盘空间和权限，或者用 WECREW_COMPONENTS 换一个目录。",
        "Cannot use {path} ({cause}). Check the free space and permissions, or choose another folder with WECREW_COMPONENTS.";

    embedding_not_installed() =>
        "语义模型还没有安装。在聊天里发 /install semantic，或在电脑上运行 wecrew install semantic。",
        "The semantic model is not installed. Send /install semantic, or run wecrew install semantic on the computer.";
    embedding_failed(cause: &str) =>
        "语义模型运行失败（{cause}）。`wecrew install semantic` 可以修复损坏的文件；用的是自己的模型的话，请检查 config.toml 的 [embedding]。",
        "The semantic model failed ({cause}). `wecrew install semantic` mends damaged files; for a model of your own, check [embedding] in config.toml.";
    reranker_failed(cause: &str) =>
        "重排模型运行失败（{cause}），搜索暂时不用它。`wecrew install rerank` 可以修复损坏的文件。",
        "The reranker failed ({cause}), so search goes without it. `wecrew install rerank` mends damaged files.";
    reranker_is_good() => "重排模型可以运行", "The reranker runs";
    embedding_is_good(model: &str, dimensions: usize) => "语义模型可以运行（{model}，{dimensions} 维）", "The semantic model runs ({model}, {dimensions} dimensions)";
}
