//! The WeCom smart bot.

mod cards;
mod connection;
mod content;
mod people;
mod setup;
mod streaming;
