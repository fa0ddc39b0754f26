//! Models programs that create, move and delete files.

use std::path::Path;

use super::{Call, Effect};
use crate::base::model::{Concern, Recovery};
use crate::policy::approval::args::{Args, among, program};
use crate::policy::approval::disk::Packing;
use crate::policy::approval::expand::{NAME, UNKNOWN};
use crate::policy::approval::losses::Unpacking;
use crate::policy::approval::paths::Access;
use crate::policy::approval::places::is_sink;
use crate::policy::approval::walk::{Machine, Walk};

const DELETERS: &str = "rm rmdir unlink shred srm trash trash-put rimraf del-cli";
const COMPRESSORS: &str = "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd";

impl Walk<'_> {
    pub(super) fn writer(&mut self, call: &Call) -> Option<Effect> {
        let Call { name, args: words, input } = *call;
        let args = Args::parse(words, valued_options(name));
        let mut output = String::new();
        match name {
            _ if among(name, DELETERS) && args.operands.is_empty() => self.raise_deletion(Recovery::Unknown),
            // It writes through a link.
            "shred" => args.operands.iter().for_each(|file| self.touch(&format!("{file}/"), Access::Delete)),
            _ if among(name, DELETERS) => self.touch_all(&args.operands, Access::Delete),
            "mkdir" => self.touch_all(&args.operands, Access::Fill),
            "install" if args.has("d directory") => self.touch_all(&args.operands, Access::Fill),
            "touch" | "mkfifo" => self.touch_all(&args.operands, Access::Write),
            "truncate" => self.touch_all(&args.operands, Access::Overwrite),
            "chmod" | "chown" | "chgrp" | "chattr" => {
                // A mode such as `-x` has been taken for an option.
                let first_file = usize::from(args.operands.len() > 1 && !args.has("x w r"));
                self.touch_all(&args.operands[first_file..], Access::Write);
            }
            "tee" | "sponge" => {
                for file in &args.operands {
                    self.edit(file, if args.has("a append") { Access::Write } else { Access::Capture });
                    self.store(file, input);
                }
                return Some(Effect::Looks(input.to_owned()));
            }
            "cp" | "mv" | "ln" | "install" | "rsync" | "scp" => self.copy(name, &args),
            "dd" => {
                for (key, file) in
                    words.iter().filter_map(|word| word.split_once('=')).filter(|(key, _)| among(key, "if of"))
                {
                    self.touch(file, if key == "of" { Access::Overwrite } else { Access::Read });
                }
                output = call.unseen();
            }
            "tar" | "gtar" | "bsdtar" => return Some(self.tar(call)),
            "unzip" if args.has("l p t v Z") => return Some(Effect::Looks(UNKNOWN.into())),
            "unzip" => {
                let folder = args.value("d").unwrap_or(".");
                self.touch(folder, Access::Fill);
                // Without `-o` it leaves the files that are there, as nobody answers its question.
                if let [archive, wanted @ ..] = &args.operands[..]
                    && args.has("o")
                {
                    self.weigh_unpacking(&Unpacking { archive, format: Packing::Zip, wanted, folder, stripped: 0 });
                }
            }
            "zip" => {
                let words: Vec<String> =
                    words.iter().take_while(|word| !among(word, "-x --exclude")).cloned().collect();
                let operands = Args::parse(&words, "").operands;
                let (archive, files) = operands.split_first()?;
                self.touch(archive, Access::Write);
                self.touch_all(files, if args.has("m") { Access::Delete } else { Access::Sweep });
            }
            _ if among(name, COMPRESSORS) && (args.has("c l t stdout") || args.operands.is_empty()) => {
                self.touch_all(&args.operands, Access::Read);
                return Some(Effect::Looks(call.unseen()));
            }
            _ if among(name, COMPRESSORS) => {
                self.touch_all(&args.operands, Access::Write);
                let unpacks = args.has("f force") && (name.contains("un") || args.has("d decompress"));
                for (plain, _) in args.operands.iter().filter(|_| unpacks).filter_map(|file| file.rsplit_once('.')) {
                    self.weigh_overwriting(plain, Access::Overwrite);
                }
                // Each file is replaced by one of another name.
                let folders = args.operands.iter().filter(|_| !args.has("k keep"));
                let folders: Vec<_> =
                    folders.filter_map(|file| Some(self.locate(file)?.parent()?.to_owned())).collect();
                self.moved.extend(folders);
            }
            "patch" if args.operands.is_empty() => self.touch(args.value("d directory").unwrap_or("."), Access::Fill),
            "patch" => self.touch(args.operand(0), Access::Overwrite),
            _ => return None,
        }
        Some(Effect::Changes(output))
    }

    fn touch_all(&mut self, files: &[&str], access: Access) {
        files.iter().for_each(|file| self.touch(file, access));
    }

    pub(super) fn copy(&mut self, name: &str, args: &Args) {
        let is_remote =
            |path: &str| among(name, "rsync scp") && path.split('/').next().is_some_and(|host| host.contains(':'));
        let (target, sources) = match (args.value("t target-directory"), &args.operands[..]) {
            (Some(folder), sources) => (folder, sources),
            (None, [_]) if name == "ln" => (".", &args.operands[..]),
            (None, [sources @ .., target]) => (*target, sources),
            (None, []) => return,
        };
        if name == "rsync" && args.has("n dry-run") {
            return;
        }
        let empties = args.names().any(|option| option.starts_with("del") || option == "remove-source-files");
        let is_void = self.locate(target).is_some_and(|path| is_sink(&path));
        if name == "rsync" && empties || name == "mv" && is_void {
            self.raise_deletion(if is_remote(target) { Recovery::None } else { Recovery::Unknown });
        }
        let access = match name {
            "mv" => Access::Write,
            "ln" => Access::Read,
            _ => Access::Sweep,
        };
        sources.iter().filter(|source| !is_remote(source)).for_each(|source| self.touch(source, access));
        if is_remote(target) {
            return self
                .raise(Concern::WritesOutside(target.replace(crate::policy::approval::expand::HOLES, "*").into()));
        }
        let is_folder = sources.len() > 1 || args.has("t target-directory") || target.ends_with(['/', '.']);
        self.touch(target, if is_folder { Access::Fill } else { Access::Write });
        for source in sources {
            self.weigh_copy(name, args, source, target, is_folder);
            let made = if is_folder { format!("{target}/{}", program(source)) } else { target.to_owned() };
            if let Some(content) = self.content(source) {
                self.store(&made, &content);
            }
            // A symbolic link's target is taken from the folder that the link is in.
            if name == "ln"
                && let Some(link) = self.locate(&made)
                && let Some(target) =
                    self.locate(&link.parent().unwrap_or(Path::new("/")).join(source).to_string_lossy())
            {
                self.links.push((link, target));
            }
        }
    }

    /// Weighs what is lost where one source lands, and for `mv` where it was.
    fn weigh_copy(&mut self, name: &str, args: &Args, source: &str, target: &str, is_folder: bool) {
        let Some(place) = self.locate(target).filter(|_| self.shell.machine == Machine::This) else { return };
        let is_folder = is_folder || self.context.disk.is_folder(&place) || self.folders.contains(&place);
        let gives_contents = source.ends_with("/.") || source == "." || name == "rsync" && source.ends_with('/');
        let goes_inside = is_folder && !gives_contents && !args.has("T no-target-directory");
        let last_part = program(source.trim_end_matches('/')).rsplit(':').next().unwrap_or_default();
        let landing = if goes_inside { format!("{target}/{last_part}") } else { target.to_owned() };
        if name == "mv" {
            self.weigh_move(source, &landing);
        }
        let keeps = match name {
            "ln" => !args.has("f force") || args.has("n"),
            "scp" => false,
            _ => args.has("n no-clobber ignore-existing b backup"),
        };
        if keeps {
            return;
        }
        let sources = self.matches(source).unwrap_or_default();
        if sources.is_empty() || last_part.len() + 1 < source.len() && source.contains(':') {
            return self.weigh_overwriting(&landing, Access::Overwrite);
        }
        for source in sources {
            let landing = source.file_name().filter(|_| goes_inside).map_or(place.clone(), |name| place.join(name));
            self.weigh_replacing(&source, &self.context.disk.resolve(&landing));
        }
    }

    fn tar(&mut self, call: &Call) -> Effect {
        let mut words = call.args.to_vec();
        if let Some(letters) = words.first_mut().filter(|first| !first.starts_with('-')) {
            letters.insert(0, '-');
        }
        let args = Args::parse(&words, "f C X T file directory exclude strip-components");
        let (archive, folder) = (args.value("f file").filter(|file| *file != "-"), args.value("C directory"));
        if args.has("t list") {
            return Effect::Looks(NAME.into());
        } else if args.has("x extract") {
            let folder = folder.unwrap_or(".");
            self.touch(folder, Access::Fill);
            if let Some(archive) = archive.filter(|_| !args.has("k O keep-old-files skip-old-files to-stdout")) {
                let format = if archive.ends_with("gz") { Packing::TarGz } else { Packing::Tar };
                let stripped = args.value("strip-components").and_then(|count| count.parse().ok()).unwrap_or(0);
                self.weigh_unpacking(&Unpacking { archive, format, wanted: &args.operands, folder, stripped });
            }
        } else {
            self.touch(
                archive.unwrap_or_default(),
                if args.has("c create") { Access::Overwrite } else { Access::Write },
            );
            self.in_subshell(|walk| {
                walk.enter(folder.unwrap_or("."));
                walk.touch_all(&args.operands, if args.has("remove-files") { Access::Delete } else { Access::Sweep });
            });
        }
        Effect::Changes(call.unseen())
    }
}

fn valued_options(name: &str) -> &'static str {
    match name {
        "mkdir" => "m mode",
        "touch" | "truncate" => "d r s t date reference size",
        "cp" | "mv" | "ln" | "install" => "t S m o g target-directory mode owner group",
        "rsync" => "e f rsh filter exclude include exclude-from files-from",
        "scp" => "i o P F J l",
        "unzip" => "d x",
        "patch" => "d i p directory input",
        _ => "",
    }
}
