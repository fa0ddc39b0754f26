//! The doctor's checks of the agents, the components and the other programs that wecrew runs.

use super::Doctor;
use super::Finding::{self, Bad, Good, Note};
use crate::agent::pane::TMUX;
use crate::agent::pane::sync::{self, Wanted};
use crate::agent::versions::{self, Standing};
use crate::agent::workbuddy::{self, App, ListedSession, Survey};
use crate::app::cli::tmux;
use crate::app::cli::trial::{Ready, try_agent};
use crate::app::daemon;
use crate::base::component::Component;
use crate::base::config::Program;
use crate::base::paths::{expand_tilde, tidy_path};
use crate::base::process::{find_program, gaps};
use crate::library::embed::EmbedError;
use crate::work::session;
use crate::workspace::media;

impl Doctor<'_> {
    pub(super) async fn programs(&self) -> anyhow::Result<Vec<Finding>> {
        let lang = self.lang;
        let mut findings = self.agents().await?;
        findings.extend(self.config.providers.keys().map(|name| {
            match crate::agent::Provider::named(name, &self.config, self.home) {
                Ok(_) => Good(lang.provider_is_good(name)),
                Err(why) => Bad(why),
            }
        }));
        findings.extend([self.semantic().await, self.reranker().await, self.presence(Component::Ocr)]);
        findings.push(match media::missing_program() {
            Some(program) => Note(lang.ffmpeg_missing(program)),
            None => Good(lang.ffmpeg_is_good()),
        });
        findings.extend(find_program("git").is_none().then(|| Note(lang.no_checkpoint(&lang.git_is_missing()))));
        findings.push(match find_program(TMUX) {
            Some(_) => Good(lang.tmux_is_good()),
            None if self.config.tmux.always => Bad(lang.tmux_missing()),
            None => Note(lang.tmux_missing()),
        });
        let (bridge, panes) = (daemon::bridge(self.home, &self.config)?, self.home.panes());
        let wanted = Wanted { bridge: &bridge, panes: &panes };
        findings.extend(tmux::synced(&self.config).filter_map(|program| self.sync(program, &wanted)));
        findings.extend(self.wake_command());
        findings.extend(self.workbuddy().await);
        findings.push(self.confinement());
        Ok(findings)
    }

    /// Starts the default agent, and any other that is installed. Only trouble with the default is a fault.
    async fn agents(&self) -> anyhow::Result<Vec<Finding>> {
        let (lang, backends) = (self.lang, self.standalone.backends(&self.config));
        let default = backends.name_for(None);
        let others = backends.installed().map(|(name, _)| name).filter(|name| *name != default);
        let mut findings = Vec::new();
        for name in [default.as_str()].into_iter().chain(others) {
            findings.push(match try_agent(&*backends.named(name)?, self.home, &self.config).await {
                Ok(Ready { model, models }) => {
                    Good(lang.agent_is_good(name, &model.map_or(lang.unknown(), |model| model.to_string()), models))
                }
                Err(error) if name == default => Bad(session::explain(&error, Some(name), lang)),
                Err(error) => Note(lang.labelled(name, &session::explain(&error, Some(name), lang))),
            });
            if let Some(program) = self.config.agents.named(name).filter(|it| find_program(it.path()).is_some()) {
                findings.extend(match versions::standing(program, &self.standalone.supervisor).await {
                    Standing::Covered => None,
                    Standing::Newer { installed, tested } => Some(Note(lang.agent_is_newer(name, &installed, tested))),
                    Standing::NeverTested => Some(Note(lang.agent_is_untested(name))),
                });
                findings.extend(backends.approval_gap(name).map(|gap| Note(lang.approval_gap(name, gap))));
            }
        }
        Ok(findings)
    }

    /// Checks the embedding model by loading and running it.
    async fn semantic(&self) -> Finding {
        let embedder = self.standalone.embedder(&self.config);
        match embedder.embed(&["wecrew".into()]).await {
            Ok(vectors) => Good(self.lang.embedding_is_good(&embedder.model_id(), vectors.concat().len())),
            Err(EmbedError::NotInstalled) => self.presence(Component::Semantic),
            Err(error) => Bad(error.explain(self.lang)),
        }
    }

    async fn reranker(&self) -> Finding {
        match self.standalone.embedder(&self.config).relevance("wecrew", "wecrew").await {
            Ok(_) => Good(self.lang.reranker_is_good()),
            Err(EmbedError::NotInstalled) => self.presence(Component::Rerank),
            Err(EmbedError::Failed(cause)) => Bad(self.lang.reranker_failed(&cause)),
        }
    }

    fn presence(&self, component: Component) -> Finding {
        let (name, purpose) = (component.name(), component.description(self.lang));
        match self.standalone.components.is_installed(component) {
            true => Good(self.lang.component_present(name, &purpose)),
            false => Note(self.lang.component_optional(name, &purpose)),
        }
    }

    /// Checks what `wecrew sync` put in an agent's settings, or returns `None` if they have no entries of ours. Stale
    /// entries may be another home's, so they are no fault.
    fn sync(&self, program: &Program, wanted: &Wanted) -> Option<Finding> {
        let is_settled = |wanted| sync::plan(program, wanted).map(|changes| changes.is_empty());
        Some(match (is_settled(None), is_settled(Some(wanted))) {
            (Ok(true), _) => return None,
            (Ok(false), Ok(true)) => Good(self.lang.sync_is_good(&program.name)),
            (Ok(false), Ok(false)) => Note(self.lang.sync_is_stale(&program.name)),
            (Err(error), _) | (_, Err(error)) => {
                Note(self.lang.settings_unusable(&program.name, &format!("{error:#}")))
            }
        })
    }

    /// Checks that the hub's wake command exists. A relative path is skipped, as it is taken from each
    /// worker's own workspace.
    fn wake_command(&self) -> Option<Finding> {
        let named = self.config.hub.wake.first()?;
        let program = Some(expand_tilde(named.as_ref())).filter(|path| path.is_absolute() || !named.contains('/'))?;
        Some(match find_program(program) {
            Some(_) => Good(self.lang.wake_is_good(named)),
            None => Bad(self.lang.wake_is_missing(named)),
        })
    }

    /// Checks the WorkBuddy app without starting it. It says nothing of one that is neither installed nor wanted.
    async fn workbuddy(&self) -> Vec<Finding> {
        const MOST_LISTED: usize = 5;
        let (app, lang) = (App::new(&self.config.hub.workbuddy), self.lang);
        let Survey { sessions, lacks, .. } = app.survey().await;
        let version = app.version().unwrap_or_else(|| lang.unknown());
        let line = |it: &ListedSession| format!("\n  {} · {} · {}", it.id, it.status, tidy_path(&it.folder));
        let listed: String = sessions.iter().take(MOST_LISTED).map(line).collect();
        let of_sessions = match lacks.is_empty() {
            true => Some(Good(lang.workbuddy_is_good(&version, sessions.len()) + &listed)),
            false => {
                (!sessions.is_empty()).then(|| Note(lang.workbuddy_has_sessions(&version, sessions.len()) + &listed))
            }
        };
        let of_lack = |lack: &workbuddy::Error| match lack {
            workbuddy::Error::Off if !app.is_installed() => None,
            workbuddy::Error::Off | workbuddy::Error::Closed | workbuddy::Error::WithoutPort => {
                Some(Note(app.explain(lack, lang)))
            }
            _ => Some(Bad(app.explain(lack, lang))),
        };
        lacks.iter().filter_map(of_lack).chain(of_sessions).collect()
    }

    fn confinement(&self) -> Finding {
        let (lang, gaps) = (self.lang, gaps());
        match gaps.is_empty() {
            true => Good(lang.can_confine_guests()),
            false => Note(lang.cannot_confine_guests(&lang.gaps(&gaps), &lang.how_to_close(&gaps))),
        }
    }
}
