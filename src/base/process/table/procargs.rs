//! Parses macOS's record of a process's arguments and environment (`KERN_PROCARGS2`).

/// What a process was started with.
#[derive(Default)]
pub struct Start {
    pub arguments: Vec<String>,
    /// Each is `NAME=value`.
    environment: Vec<String>,
}

impl Start {
    /// The record has the number of arguments, the program's path with padding, the arguments, and then the environment.
    pub fn parse(record: &[u8]) -> Start {
        let Some((count, strings)) = record.split_first_chunk() else { return Start::default() };
        let after_path = strings.split(|byte| *byte == 0).skip(1).skip_while(|padding| padding.is_empty());
        let mut strings = after_path.map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        let arguments = strings.by_ref().take(u32::from_ne_bytes(*count) as usize).collect();
        Start { arguments, environment: strings.filter(|entry| !entry.is_empty()).collect() }
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.environment.iter().find_map(|entry| entry.strip_prefix(name)?.strip_prefix('=')).map(str::to_owned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_argument_is_not_taken_for_a_variable() {
        let start = Start::parse(&[&3u32.to_ne_bytes()[..], b"/bin/env\0\0\0\0env\0\0A=1\0AB=2\0C=\0\0\0"].concat());
        assert_eq!(start.arguments, ["env", "", "A=1"]);
        assert_eq!(["A", "AB", "C"].map(|name| start.variable(name)), [None, Some("2".into()), Some(String::new())]);
        assert!(Start::parse(b"\x01").arguments.is_empty());
    }
}
