//! Lends a confined agent the compilers and interpreters that the owner has installed outside the system's folders.
//!
//! Only installations are lent, to be read. The settings and tokens beside them are not, and nor are the owner's own
//! scripts, which often hold keys.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::paths::{path_variable, user_home};
use crate::base::process::Confinement;

/// A tool that keeps installations in the owner's home.
struct Manager {
    variable: &'static str,
    usual_folder: &'static str,
    /// The parts of its folder that are lent.
    parts: &'static str,
    /// Whether the variable is set, as its launchers need it to find the rest. Other managers get a folder in the
    /// crew's own HOME.
    is_told: bool,
}

const fn manager(variable: &'static str, usual_folder: &'static str, parts: &'static str, is_told: bool) -> Manager {
    Manager { variable, usual_folder, parts, is_told }
}

const MANAGERS: [Manager; 16] = [
    // rustup does not start without the last three, which it would have to make.
    manager("RUSTUP_HOME", ".rustup", "toolchains settings.toml update-hashes downloads tmp", true),
    manager("CARGO_HOME", ".cargo", "bin", false),
    manager("PYENV_ROOT", ".pyenv", "bin libexec plugins pyenv.d shims version versions", true),
    manager("RBENV_ROOT", ".rbenv", "bin libexec plugins rbenv.d shims version versions", true),
    manager("NVM_DIR", ".nvm", "versions", false),
    manager("FNM_DIR", ".local/share/fnm", "node-versions aliases", false),
    manager("VOLTA_HOME", ".volta", "bin tools layout.v4", true),
    manager("PNPM_HOME", ".local/share/pnpm", "pnpm .tools global", false),
    manager("BUN_INSTALL", ".bun", "bin install/global", false),
    manager("ASDF_DATA_DIR", ".asdf", "bin lib installs plugins shims", true),
    manager("MISE_DATA_DIR", ".local/share/mise", "installs", false),
    manager("SDKMAN_DIR", ".sdkman", "candidates", false),
    manager("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", ".", false),
    manager("UV_TOOL_DIR", ".local/share/uv/tools", ".", false),
    manager("PIPX_HOME", ".local/share/pipx", "venvs", false),
    manager("PIPX_HOME", ".local/pipx", "venvs", false),
];
/// Programs that show a `bin` folder to belong to an installation, such as a JDK or a conda environment.
const LANGUAGES: &str = "node bun deno python3 java mvn gradle go rustc ruby php dart flutter cmake gcc clang";
const INSTALLED_PARTS: &str =
    "bin lib lib64 libexec include share conf boot jmods pkg src ssl go.env VERSION pyvenv.cfg";
/// Variables that name an installation, or a mirror of a package registry.
const VARIABLES: &str = "JAVA_HOME GOROOT GOPROXY GOSUMDB RUSTUP_TOOLCHAIN PYENV_VERSION PIP_INDEX_URL PIP_TRUSTED_HOST \
    UV_INDEX_URL UV_DEFAULT_INDEX NPM_CONFIG_REGISTRY npm_config_registry HF_ENDPOINT";
/// Variables that name the certificates that the owner trusts.
const CERTIFICATES: [&str; 5] =
    ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];
const MOST_PROGRAMS_OF_A_FOLDER: usize = 100;

/// Lets the confined program use the owner's toolchains. The places that it can write must be in the confinement
/// already, and `workspace` is one of them.
pub fn lend(confinement: &mut Confinement, workspace: &Path) {
    for Manager { variable, usual_folder, parts, is_told } in MANAGERS {
        let folder = path_variable(variable).unwrap_or_else(|| user_home().join(usual_folder));
        confinement.let_read(parts.split(' ').map(|part| folder.join(part)));
        if is_told && folder.is_dir() {
            confinement.set(variable, folder);
        }
    }
    // What lies in the workspace is the agent's to change, and so must not decide what it is lent.
    let is_outside = |folder: &PathBuf| !folder.ancestors().any(|it| it.canonicalize().is_ok_and(|it| it == workspace));
    let mut on_path: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    on_path.extend(["JAVA_HOME", "GOROOT"].into_iter().filter_map(path_variable).map(|root| root.join("bin")));
    // WSL adds the folders of Windows, which are slow to read and have nothing to lend.
    on_path.retain(|folder| !folder.starts_with("/mnt/c") && is_outside(folder));
    for folder in &on_path {
        for program in LANGUAGES.split(' ').map(|name| folder.join(name)).filter(|program| program.is_file()) {
            lend_installation(confinement, &program);
        }
    }
    on_path.iter().for_each(|folder| lend_programs(confinement, folder));

    confinement.let_read(CERTIFICATES.into_iter().filter_map(path_variable));
    confinement.pass_on(&CERTIFICATES);
    // An address with `@` in it has a login.
    let is_plain = |name: &&str| std::env::var(name).is_ok_and(|value| !value.contains('@'));
    confinement.pass_on(&VARIABLES.split_ascii_whitespace().filter(is_plain).collect::<Vec<_>>());
}

fn lend_installation(confinement: &mut Confinement, program: &Path) {
    let Ok(real) = program.canonicalize() else { return };
    let in_bin = [program, &real].into_iter().filter_map(Path::parent).filter(|folder| folder.ends_with("bin"));
    let is_installation = |root: &&Path| {
        let is_personal = user_home().starts_with(root) || root.ends_with(".local");
        !is_personal && ["lib", "pkg"].iter().any(|part| root.join(part).is_dir())
    };
    for root in in_bin.filter_map(Path::parent).filter(is_installation) {
        confinement.let_read(INSTALLED_PARTS.split(' ').map(|part| root.join(part)));
    }
}

/// Lends the compiled programs of a folder on PATH and those from npm, and makes its links to what is lent work.
fn lend_programs(confinement: &mut Confinement, folder: &Path) {
    confinement.let_follow(folder);
    if folder.canonicalize().is_ok_and(|real| confinement.shows(&real)) {
        return;
    }
    let entries = folder.read_dir().into_iter().flatten().flatten().take(MOST_PROGRAMS_OF_A_FOLDER);
    for program in entries.map(|entry| entry.path()) {
        match program.canonicalize() {
            Ok(real) if confinement.shows(&real) => confinement.let_follow(&program),
            Ok(real) if is_installed_package(&real) || is_compiled(&real) => confinement.let_run(&program),
            _ => {}
        }
    }
}

fn is_installed_package(program: &Path) -> bool {
    program.iter().any(|part| part == "node_modules")
}

fn is_compiled(program: &Path) -> bool {
    let mut start = [0; 4];
    program.is_file()
        && File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && &start == b"\x7fELF"
}
