//! The web page, in real Chromium, over what a real agent does.

mod charts;
mod frame;
mod library;
mod story;
mod talking;
mod tasks;
