//! Generates the systemd unit and the launchd plist that describe the service.
//!
//! Both have the manager stop the daemon alone: its guardians end the agents, and a tmux server that it has started
//! must outlive it.

use std::collections::BTreeMap;

pub fn unit(program: &str, variables: &BTreeMap<String, String>) -> String {
    let line = |(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}")));
    let (program, environment) = (quoted(program), variables.iter().map(line).collect::<String>());
    // A reload has as long as a start, and first waits for running turns.
    let reload_secs = crate::work::reload::USUAL_WAIT_SECS + 60;
    format!(
        "[Unit]
Description=wecrew: coding agents in WeChat and WeCom

[Service]
ExecStart={program} run
ExecReload={program} reload
{environment}KillMode=process
Restart=on-failure
RestartSec=5
TimeoutStartSec={reload_secs}

[Install]
WantedBy=default.target
"
    )
}

pub fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '%' => "%%".to_owned(),
        '"' | '\\' => format!("\\{c}"),
        c if c.is_ascii_control() => format!("\\x{:02x}", c as u8),
        c => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

pub fn plist(label: &str, program: &str, variables: &BTreeMap<String, String>, errors: &str) -> String {
    let line = |(name, value): (&String, &String)| format!("    <key>{}</key>{}\n", escaped(name), string(value));
    let ([label, program, errors], environment) =
        ([label, program, errors].map(string), variables.iter().map(line).collect::<String>());
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>{label}
  <key>ProgramArguments</key><array>{program}<string>run</string></array>
  <key>EnvironmentVariables</key>
  <dict>
{environment}  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
  <key>StandardErrorPath</key>{errors}
</dict>
</plist>
"#
    )
}

pub fn string(text: &str) -> String {
    format!("<string>{}</string>", escaped(text))
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pythons_parser_reads_the_plist_back() {
        let (file, odd) = (tempfile::NamedTempFile::new().unwrap(), "/我的 <a> & \"b\"");
        std::fs::write(&file, plist("wecrew", odd, &[("PATH".into(), odd.into())].into(), "/log")).unwrap();
        let script = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
        let printed = std::process::Command::new("python3").args(["-c", script]).arg(file.path()).output().unwrap();
        let read: serde_json::Value = serde_json::from_slice(&printed.stdout).unwrap();
        assert_eq!(read["ProgramArguments"], serde_json::json!([odd, "run"]));
        assert!(read["EnvironmentVariables"]["PATH"] == odd && read["AbandonProcessGroup"] == true, "{read}");
    }
}
