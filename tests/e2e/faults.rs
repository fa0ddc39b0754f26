//! Trouble that the daemon lives through. Outages are in `allowance`, `inbound` and `wecom/connection`.

mod all_at_once;
mod clock;
mod floods;
mod power;
mod proxies;
mod sending;
mod storage;
mod transfers;

use crate::support::{bot::Bot, wecom::Office};

/// Running, with the owner on both channels. They wrote in WeCom last.
fn on_both_channels(bot: Bot) -> Office {
    let mut bot = bot.config("weixin.send_cap = 1000").log_in();
    bot.ilink.behave(|server| server.send_cap = 1000);
    bot.exchange("/ping", "pong");
    wait_until_all_is_sent(&bot);
    bot.terminate();
    let office = Office::open(bot);
    office.owner.ask("/ping");
    wait_until_all_is_sent(&office.bot);
    office
}

#[track_caller]
fn wait_until_all_is_sent(bot: &Bot) {
    bot.wait_until("all to be sent", || {
        bot.query::<i64>("SELECT id FROM deliveries WHERE state = 'waiting'").is_empty()
    });
}
