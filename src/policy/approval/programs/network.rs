//! Models programs that download, or that run a command on another machine.

use super::{Call, Effect};
use crate::base::model::Concern;
use crate::policy::approval::args::{Args, among, program};
use crate::policy::approval::expand::DOWNLOADED;
use crate::policy::approval::paths::Access;
use crate::policy::approval::walk::{Machine, Walk};

const CURL_OPTIONS: &str = "o d F T H X u A e b c D K m w x output output-dir data data-raw data-binary data-urlencode json \
    form upload-file header request user cookie cookie-jar dump-header config max-time write-out proxy retry key cert";
const WGET_OPTIONS: &str = "O P o T t U output-document directory-prefix header post-file post-data";
const SSH_OPTIONS: &str = "b c D E e F i J L l m O o p Q R S W w";
/// Where wecrew's HTTP interface listens unless configured.
const OWN_PORT: &str = ":18492";

impl Walk<'_> {
    pub(super) fn network(&mut self, call: &Call) -> Option<Effect> {
        if among(call.name, "curl wget http xh") && call.args.iter().any(|arg| arg.contains(OWN_PORT)) {
            self.raise(Concern::DrivesWecrew);
        }
        match call.name {
            "curl" => {
                let args = Args::parse(call.args, CURL_OPTIONS);
                let bodies = args.values("d F H data data-binary data-urlencode json form header");
                let attached = bodies.iter().filter(|body| body.starts_with('@') || body.contains("=@"));
                let given = args.values("T K upload-file config key");
                attached.chain(&given).chain(&args.operands).for_each(|file| self.mention(file));
                args.values("c D cookie-jar dump-header")
                    .into_iter()
                    .filter(|file| *file != "-")
                    .for_each(|file| self.edit(file, Access::Write));
                let mut files = args.values("o output");
                files.extend(
                    args.operands.iter().filter(|_| args.has("O remote-name")).map(|address| file_name(address)),
                );
                self.download(args.value("output-dir"), &files);
                let sends = args.has("d F T data data-raw data-binary data-urlencode json form upload-file")
                    || args.value("X request").is_some_and(|method| !among(method, "GET HEAD"));
                let output = if files.iter().all(|file| among(file, "- /dev/stdout")) {
                    DOWNLOADED.into()
                } else {
                    String::new()
                };
                Some(if sends { Effect::Changes(output) } else { Effect::Looks(output) })
            }
            "wget" => {
                let args = Args::parse(call.args, WGET_OPTIONS);
                args.values("post-file body-file").into_iter().for_each(|file| self.mention(file));
                let named = || args.operands.iter().map(|address| file_name(address)).collect();
                let files = args.value("O output-document").map_or_else(named, |file| vec![file]);
                self.download(args.value("P directory-prefix"), &files);
                Some(Effect::Changes(DOWNLOADED.into()))
            }
            "http" | "https" | "xh" | "aria2c" | "nc" | "ncat" | "socat" => {
                call.args.iter().for_each(|arg| self.mention(arg));
                Some(Effect::Changes(DOWNLOADED.into()))
            }
            "ssh" => {
                let (host, rest) = Args::leading(call.args, SSH_OPTIONS).1.split_first()?;
                let (text, input) = match Args::leading(rest, SSH_OPTIONS).1 {
                    [] => (call.input.to_owned(), ""),
                    command => (command.join(" "), call.input),
                };
                let machine = Machine::Host(host.as_str().into());
                Some(self.on_behalf(|walk| walk.elsewhere(machine, |walk| walk.script(&text, input))))
            }
            "sshpass" => Some(Effect::Looks(self.call(Args::leading(call.args, "p f d").1, call.input))),
            _ => None,
        }
    }

    fn download(&mut self, folder: Option<&str>, files: &[&str]) {
        self.in_subshell(|walk| {
            if let Some(folder) = folder {
                walk.touch(folder, Access::Fill);
                walk.enter(folder);
            }
            for file in files.iter().filter(|file| **file != "-") {
                walk.edit(file, Access::Capture);
                walk.store(file, &DOWNLOADED.to_string());
            }
        });
    }
}

fn file_name(address: &str) -> &str {
    let name = program(address.split(['?', '#']).next().unwrap_or(address));
    // Whatever the address is, the file lands in the current folder.
    if name.is_empty() || name.contains(crate::policy::approval::expand::HOLES) { "index.html" } else { name }
}
