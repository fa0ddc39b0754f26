//! `wecrew install`: lists or installs the optional components.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use super::keyboard::Keyboard;
use super::{Standalone, print};
use crate::base::component::{Component, Components, InstallError, Progress};
use crate::base::config::Home;
use crate::base::text::{Lang, file_size};

fn list(components: &Components, lang: Lang) -> anyhow::Result<()> {
    for component in Component::ALL {
        let (name, purpose) = (component.name(), component.description(lang));
        print(&if components.is_installed(component) {
            lang.component_present(name, &purpose)
        } else {
            lang.component_absent(name, &purpose, &file_size(component.download_size()))
        })?;
    }
    print(&lang.how_to_install(&components.folder().to_string_lossy()))?;
    tell_how_to_sign_in(components, lang)
}

// The arguments of `wecrew install`.
#[derive(clap::Args)]
pub struct Options {
    component: Option<Component>,
    /// Take the files from this folder instead of downloading them
    #[arg(long, value_name = "FOLDER", requires = "component")]
    from: Option<PathBuf>,
    /// Download models from this mirror of Hugging Face, now and later
    #[arg(long, value_name = "ADDRESS", requires = "component", conflicts_with = "from")]
    mirror: Option<String>,
}

pub async fn run(home: &Home, Options { component, from, mirror }: Options, lang: Lang) -> anyhow::Result<()> {
    let standalone = Standalone::new(home)?;
    let Some(component) = component else { return list(&standalone.components, lang) };
    if standalone.components.folder().starts_with(home.root()) {
        home.create()?;
    }
    let components = mirror.map_or(Ok(standalone.components.clone()), |it| standalone.components.with_mirror(&it));
    let components = components.map_err(|error| anyhow!(error.explain(lang)))?;
    install(components.clone(), component, from.as_deref(), Keyboard::if_watched().as_mut(), lang).await?;
    if component == Component::Omp { tell_how_to_sign_in(&components, lang) } else { Ok(()) }
}

/// Installs a component. If the model hub is out of reach and someone is at the keyboard, it asks for a mirror.
pub async fn install(
    mut components: Components,
    component: Component,
    from: Option<&Path>,
    mut keyboard: Option<&mut Keyboard>,
    lang: Lang,
) -> anyhow::Result<()> {
    loop {
        let meter = Meter::new(lang)?;
        let installed = components.install(component, from, |progress| meter.show(progress)).await;
        meter.bar.finish_and_clear();
        let Err(error) = installed else {
            return print(&lang.component_ready(component.name(), &component.licences().join(", ")));
        };
        let (InstallError::NoHub { host, cause }, Some(keyboard)) = (&error, &mut keyboard) else {
            bail!(error.explain(lang));
        };
        print(&lang.hub_is_out_of_reach(host, cause))?;
        components = loop {
            let typed = keyboard.ask(&lang.ask_for_mirror()).await?.filter(|typed| !typed.is_empty());
            match components.with_mirror(&typed.with_context(|| lang.how_to_name_a_mirror())?) {
                Ok(with_mirror) => break with_mirror,
                Err(error) => print(&error.explain(lang))?,
            }
        };
    }
}

fn tell_how_to_sign_in(components: &Components, lang: Lang) -> anyhow::Result<()> {
    components.omp().map_or(Ok(()), |omp| print(&lang.how_to_sign_in_to_omp(&omp.to_string_lossy())))
}

/// Shows an installation's progress: a bar in a terminal, and elsewhere a line for each step.
struct Meter {
    bar: ProgressBar,
    with_length: ProgressStyle,
    step: Mutex<Option<Progress>>,
    lang: Lang,
}

impl Meter {
    fn new(lang: Lang) -> anyhow::Result<Meter> {
        let bar = ProgressBar::new_spinner();
        bar.enable_steady_tick(Duration::from_millis(120));
        let with_length = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}")?;
        Ok(Meter { bar, with_length, step: Mutex::default(), lang })
    }

    fn show(&self, progress: Progress) {
        let step = match progress {
            Progress::Downloading { file, total, .. } => Progress::Downloading { file, total, done: 0 },
            ref other => other.clone(),
        };
        let is_new = self.step.lock().replace(step.clone()) != Some(step);
        if is_new && self.bar.is_hidden() {
            eprintln!("{}", progress.describe(self.lang));
        }
        match progress {
            Progress::Downloading { file, done, total } if is_new => {
                self.bar.set_style(self.with_length.clone());
                self.bar.set_message(file);
                self.bar.set_length(total);
                self.bar.set_position(done);
                self.bar.reset_eta();
            }
            Progress::Downloading { done, .. } => self.bar.set_position(done),
            other => {
                self.bar.set_style(ProgressStyle::default_spinner());
                self.bar.set_message(other.describe(self.lang));
            }
        }
    }
}
