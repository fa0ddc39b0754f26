//! `wecrew install`: lists or installs the optional components. A first run offers them too.

use std::io::IsTerminal;
use std::path::Path;
use std::time::Duration;

use anyhow::anyhow;
use indicatif::{ProgressBar, ProgressStyle};
use nix::unistd::{getpgrp, tcgetpgrp};
use parking_lot::Mutex;

use super::{Standalone, print};
use crate::base::component::{Component, Components, Progress};
use crate::base::config::{Config, Home};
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

pub async fn run(home: &Home, component: Option<Component>, from: Option<&Path>, lang: Lang) -> anyhow::Result<()> {
    let standalone = Standalone::new(home)?;
    let Some(component) = component else { return list(&standalone.components, lang) };
    if standalone.components.folder().starts_with(home.root()) {
        home.create()?;
    }
    install(&standalone.components, component, from, lang).await
}

/// Offers to install the missing components. It asks once for each home, and only where someone can answer.
pub async fn offer(home: &Home, config: &Config) -> anyhow::Result<()> {
    let (lang, stdin) = (config.language, std::io::stdin());
    // A background job that reads its terminal is suspended.
    let is_watched = std::io::stdout().is_terminal() && tcgetpgrp(&stdin) == Ok(getpgrp());
    if !is_watched || home.offer_marker().exists() {
        return Ok(());
    }
    home.create()?;
    // A daemon that is already running is the more useful news.
    let Some(_lock) = home.lock()? else { return Ok(()) };
    std::fs::write(home.offer_marker(), "")?;

    let standalone = Standalone::new(home)?;
    let components = &standalone.components;
    let has_agent = standalone.backends(config).installed().next().is_some();
    let is_lacking = |component: &Component| match component {
        Component::Omp => !has_agent && config.agents.omp().bin.is_none(),
        Component::Semantic | Component::Rerank | Component::Ocr => !components.is_installed(*component),
    };
    let lacking: Vec<_> = Component::ALL.into_iter().filter(is_lacking).collect();
    if !lacking.is_empty() {
        print(&lang.offer_opening())?;
    }
    let mut wanted = Vec::new();
    for component in lacking {
        let size = file_size(component.download_size());
        print(&lang.offer_component(component.name(), &component.description(lang), &size))?;
        let mut answer = String::new();
        if stdin.read_line(&mut answer).is_ok() && ["y", "yes", "是", "好"].contains(&&*answer.trim().to_lowercase())
        {
            wanted.push(component);
        }
    }
    for component in wanted {
        // wecrew works without it.
        if let Err(error) = install(components, component, None, lang).await {
            eprintln!("{error:#}");
        }
    }
    Ok(())
}

async fn install(components: &Components, component: Component, from: Option<&Path>, lang: Lang) -> anyhow::Result<()> {
    let meter = Meter::new(lang)?;
    let installed = components.install(component, from, |progress| meter.show(progress)).await;
    meter.bar.finish_and_clear();
    installed.map_err(|error| anyhow!(error.explain(lang)))?;
    print(&lang.component_ready(component.name(), &component.licences().join(", ")))?;
    if component == Component::Omp { tell_how_to_sign_in(components, lang) } else { Ok(()) }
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
