//! The real binary, connected to the WeCom simulator and paired.

use super::{BOT_ID, SECRET, Seat, Wecom};
use crate::support::{bot::Bot, sandbox::Agent};

pub struct Office {
    /// The owner, `lin`, in their private chat.
    pub owner: Seat,
    pub bot: Bot,
    pub wecom: Wecom,
}

impl Office {
    /// Without personal WeChat, and with these further settings.
    #[track_caller]
    pub fn start(agent: Agent, config: &str) -> Office {
        Office::open(Bot::with(agent).config("weixin.enabled = false").config(config))
    }

    /// Takes a bot that is not yet running.
    #[track_caller]
    pub fn open(bot: Bot) -> Office {
        Office::open_at(bot, "ws://127.0.0.1")
    }

    /// Likewise, with this scheme and host in the simulator's address.
    #[track_caller]
    pub fn open_at(bot: Bot, origin: &str) -> Office {
        let wecom = Wecom::start(bot.journal());
        let config = format!("[wecom]\nbot_id = {BOT_ID:?}\nurl = '{origin}:{}'", wecom.socket.address().port());
        let bot = bot.config(&config).env("WECREW_WECOM_SECRET", SECRET);
        let mut office = Office { owner: wecom.private("lin"), bot, wecom };
        office.resume();
        office.pair(&office.owner);
        office
    }

    /// Starts the daemon on the same home, and waits until it has subscribed.
    #[track_caller]
    pub fn resume(&mut self) {
        let before = self.wecom.subscriptions();
        self.bot.launch();
        self.wecom.wait_for_subscriptions(before + 1);
    }

    #[track_caller]
    pub fn pair(&self, seat: &Seat) {
        let reply = seat.ask(&format!("/pair {}", self.bot.output_of(&["pair"]).trim()));
        assert!(reply.contains("配对成功") || reply.contains("Paired"), "{reply}");
    }
}
