//! The daemon's end of the socket. It checks who is calling: an agent's descendants have only their session's rights.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use tokio::net::{UnixListener, UnixStream};

use super::rights::Askers;
use super::{ControlRequest, Reader, Response, Writer, split};
use crate::agent::HookRouter;
use crate::base::config::LiveConfig;
use crate::base::model::{Caller, Newcomer, SessionId, TERMINAL_CHAT, TokenKind};
use crate::base::process::Supervisor;
use crate::base::text::Lang;
use crate::chat::channel::{BindEvent, Channels};
use crate::chat::delivery::{self, SendQueue};
use crate::chat::qr;
use crate::front::callers::Callers;
use crate::front::http;
use crate::ops::common::{Bindings, Chats, PaneMover, Roster, organisation_bot};
use crate::ops::notify::Notify;
use crate::ops::tool::Tools;
use crate::ops::wx::Wx;
use crate::ops::{AnyOperation, Operations};
use crate::store::{Blockage, Store};
use crate::work::config_editor::{self, ConfigEditor};
use crate::work::hub::{Hub, Verb};
use crate::work::reload::{Asker, Reloader};
use crate::work::session::Sessions;

/// Answers the requests on the control socket.
pub struct Server {
    pub store: Store,
    pub operations: Operations,
    pub tools: Tools,
    pub hub: Hub,
    pub callers: Callers,
    pub chats: Chats,
    pub roster: Roster,
    pub bindings: Bindings,
    pub pane_mover: PaneMover,
    pub channels: Channels,
    pub config: LiveConfig,
    pub config_editor: Arc<ConfigEditor>,
    pub reloader: Arc<Reloader>,
    pub sessions: Arc<Sessions>,
    pub send_queue: Arc<SendQueue>,
    pub supervisor: Arc<Supervisor>,
    pub hook_router: Arc<HookRouter>,
    /// The HTTP server's address, or why it has none.
    pub http: Result<SocketAddr, String>,
    pub lang: Lang,
}

impl Server {
    pub async fn serve(self, listener: UnixListener) {
        let server = Arc::new(self);
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(server.clone().converse(stream))),
                Err(error) => {
                    tracing::warn!("the control socket cannot accept: {error}");
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            }
        }
    }

    async fn converse(self: Arc<Self>, stream: UnixStream) {
        let (agent, pid) = (self.agent_behind(&stream), stream.peer_cred().ok().and_then(|peer| peer.pid()));
        let (mut reader, mut writer) = split(stream);
        let done = async {
            let Some(request) = reader.next().await? else { return Ok(()) };
            self.answer(request, agent?, pid, &mut reader, &mut writer).await
        };
        let explain = |error: anyhow::Error| match error.downcast_ref().and_then(Blockage::of) {
            Some(blockage) => delivery::explain(&blockage, self.lang),
            None => format!("{error:#}"),
        };
        let last = done.await.map_or_else(|error| Response::Failed(explain(error)), |()| Response::Done);
        let _ = writer.send(&last).await;
    }

    /// Returns the session whose agent the peer process descends from, if any. It fails for another user's process.
    fn agent_behind(&self, stream: &UnixStream) -> anyhow::Result<Option<SessionId>> {
        let peer = stream.peer_cred()?;
        let agent = self.supervisor.session_of(peer.pid().context(self.lang.not_for_agents())?);
        // Root's confined agents run as another user.
        let is_ours = peer.uid() == nix::unistd::geteuid().as_raw()
            || peer.uid() == crate::base::process::STRANGER && agent.is_some();
        ensure!(is_ours, self.lang.another_users_daemon());
        Ok(agent)
    }

    async fn answer(
        &self,
        request: ControlRequest,
        agent: Option<SessionId>,
        pid: Option<i32>,
        reader: &mut Reader,
        writer: &mut Writer,
    ) -> anyhow::Result<()> {
        let is_admitted = match (request.askers(), agent) {
            (_, None) | (Askers::AnyAgent, _) => true,
            (Askers::OwnersAgents, Some(session)) => self.callers.is_owners_agent(session)?,
            (Askers::Owner, Some(_)) => false,
        };
        ensure!(is_admitted, self.lang.not_for_agents());
        match (request, agent) {
            (ControlRequest::Status, _) => {
                let crew =
                    agent.map(|session| self.callers.caller(Some(session))).transpose()?.map(|caller| caller.chat.crew);
                Ok(writer.send(&Response::Status(self.status(crew)?)).await?)
            }
            (ControlRequest::Send { chat, text }, _) => {
                self.run(agent, Notify { text, chat: Some(chat) }, writer).await
            }
            (ControlRequest::WebToken, _) | (ControlRequest::WebLogin, Some(_)) => {
                self.http.clone().map_err(anyhow::Error::msg)?;
                Ok(writer.send(&Response::Text(self.callers.token(agent, TokenKind::Owner)?.expose().into())).await?)
            }
            (ControlRequest::Tools, _) => {
                let session = agent.map_or_else(|| self.callers.caller(None).map(|owner| owner.session), Ok)?;
                Ok(writer.send(&Response::Tools(self.sessions.tools_for(session)?)).await?)
            }
            (ControlRequest::CallTool { name, arguments }, _) => {
                let result = self.tools.call(&self.callers.caller(agent)?, &name, arguments).await;
                Ok(writer.send(&Response::Text(result.map_err(anyhow::Error::msg)?)).await?)
            }
            (ControlRequest::Hub { verb, arguments }, _) => {
                let verb = Verb::named(&verb).with_context(|| self.lang.hub_no_such_operation(&verb))?;
                let caller = self.callers.caller(agent)?;
                tokio::select! {
                    biased;
                    result = self.hub.call(&caller, pid, verb, arguments) => {
                        Ok(writer.send(&Response::Text(result?.to_string())).await?)
                    }
                    // The call is dropped if the client hangs up, so that a claim takes no task for a caller that has
                    // gone.
                    _hung_up = reader.next::<ControlRequest>() => Ok(()),
                }
            }
            (ControlRequest::Hook(payload), agent) => tokio::select! {
                reply = self.hook_router.call(agent.context("no session of wecrew's is calling")?, payload) => {
                    Ok(writer.send(&Response::Text(reply.context("wecrew gave no answer")?.to_string())).await?)
                }
                _hung_up = reader.next::<ControlRequest>() => Ok(()),
            },
            (ControlRequest::WebLogin, None) => self.offer_login(writer).await,
            (ControlRequest::Chat, _) => self.chat(reader, writer).await,
            (ControlRequest::Attach(name), _) => self.attach(name.as_deref(), writer).await,
            (ControlRequest::Bind(who), _) => self.bind(who, reader, writer).await,
            (ControlRequest::PairingCode(digits), _) => self.run(agent, Wx::PairingCode(digits), writer).await,
            (ControlRequest::Bindings, _) => self.run(agent, Wx::List, writer).await,
            (ControlRequest::Unbind(name), _) => self.run(agent, Wx::Unbind { name }, writer).await,
            (ControlRequest::Pair, _) => Ok(writer
                .send(&Response::Text(organisation_bot(&self.channels, self.lang)?.new_pairing_code()?))
                .await?),
            (ControlRequest::Reload { wait_secs }, _) => self.reload(wait_secs, writer).await,
            (ControlRequest::Configure(edits), _) => self.config_editor.write(&edits).map(drop),
            (ControlRequest::Reconnect, _) => {
                organisation_bot(&self.channels, self.lang)?.reconnect().map_err(anyhow::Error::msg)?;
                Ok(writer.send(&Response::Text(self.lang.reconnecting())).await?)
            }
            (ControlRequest::Say(_) | ControlRequest::Drain, _) => bail!("no chat is open"),
        }
    }

    async fn run(
        &self,
        agent: Option<SessionId>,
        operation: impl Into<AnyOperation>,
        writer: &mut Writer,
    ) -> anyhow::Result<()> {
        let reply =
            self.operations.run_to_end(&self.callers.caller(agent)?, operation).await.map_err(anyhow::Error::msg)?;
        Ok(writer.send(&Response::Text(reply)).await?)
    }

    /// Sends a login link for the local address, and one for the public address if there is one. They share a token, so
    /// whichever is opened first uses it up.
    async fn offer_login(&self, writer: &mut Writer) -> anyhow::Result<()> {
        let local = http::local_url(self.http.clone().map_err(anyhow::Error::msg)?);
        let token = self.callers.token(None, TokenKind::Login)?;
        for site in std::iter::once(&local).chain(&self.config.get().http.public_url) {
            writer.send(&Response::Text(format!("{site}/login/{}", token.expose()))).await?;
        }
        Ok(())
    }

    async fn chat(&self, reader: &mut Reader, writer: &mut Writer) -> anyhow::Result<()> {
        let (mut screen, mut draining) = (self.channels.terminal().open_screen(), false);
        loop {
            tokio::select! {
                biased;
                Some((text, shown)) = screen.recv() => {
                    writer.send(&Response::Text(text)).await?;
                    let _ = shown.send(());
                }
                request = reader.next() => match request? {
                    Some(ControlRequest::Say(text)) => self.channels.terminal().receive(text)?,
                    Some(ControlRequest::Drain) => draining = true,
                    _ => return Ok(()),
                },
                settled = self.send_queue.settled(TERMINAL_CHAT), if draining => return Ok(settled?),
            }
        }
    }

    async fn reload(&self, wait_secs: u32, writer: &mut Writer) -> anyhow::Result<()> {
        let (mut text, waited) = self.reloader.begin(Asker::CommandLine, Duration::from_secs(wait_secs.into()))?;
        let unconfirmed = config_editor::unconfirmed(&self.store, &self.config_editor.file()?)?;
        if !unconfirmed.is_empty() {
            text = format!("{}\n{text}", self.lang.settings_held(&unconfirmed.join(", ")));
        }
        writer.send(&Response::Text(text)).await?;
        waited.await??;
        std::future::pending().await
    }

    async fn attach(&self, name: Option<&str>, writer: &mut Writer) -> anyhow::Result<()> {
        let owner = Caller::in_chat(self.store.chat(self.store.default_chat()?)?);
        let (delay, opened) = self.pane_mover.move_to_pane(&self.roster.named_or_current(&owner, name)?)?;
        if let Some(delay) = delay {
            writer.send(&Response::Text(delay)).await?;
        }
        Ok(writer.send(&Response::Pane(opened.await?)).await?)
    }

    async fn bind(&self, who: Newcomer, reader: &mut Reader, writer: &mut Writer) -> anyhow::Result<()> {
        let (mut events, lang) = (self.bindings.begin_binding(who)?, self.lang);
        loop {
            tokio::select! {
                event = events.recv() => match event.context("the daemon is stopping")? {
                    BindEvent::Code(url) => writer.send(&Response::Text(qr::invitation(lang.scan_this(), &url, true, lang))).await?,
                    BindEvent::Say(text) => writer.send(&Response::Text(text)).await?,
                    BindEvent::Bound(chat) => {
                        return Ok(writer.send(&Response::Text(self.bindings.describe_new_binding(chat)?)).await?);
                    }
                    BindEvent::Failed(why) => bail!(why),
                },
                _hung_up = reader.next::<ControlRequest>() => return Ok(()),
            }
        }
    }
}
