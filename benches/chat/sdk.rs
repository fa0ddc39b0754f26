//! Runs `benches/sdk_bot`, which `tests/run` installs for.

use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::ilink::Phone;
use crate::support::sandbox::Sandbox;

pub struct EchoBot(Child);

impl EchoBot {
    /// With a saved login, as the SDK's own sign-in would go to Tencent.
    pub fn start(phone: &Phone, sandbox: &Sandbox) -> EchoBot {
        let (login, file, root) =
            (phone.credentials(), sandbox.path("sdk.json"), Path::new(env!("CARGO_MANIFEST_DIR")));
        let saved = json!({"token": login.token, "baseUrl": login.base_url, "accountId": login.bot_id, "userId": login.user_id});
        std::fs::write(&file, saved.to_string()).unwrap();
        let mut python = sandbox.command(root.join(".cache/venv/bin/python"));
        python.arg(root.join("benches/sdk_bot/bot.py")).arg(file).stdout(Stdio::null()).stderr(Stdio::null());
        EchoBot(python.spawn().expect("tests/run installs its Python"))
    }

    pub fn pid(&self) -> i32 {
        self.0.id() as i32
    }
}

impl Drop for EchoBot {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
