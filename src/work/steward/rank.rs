//! Ranks sessions by how well they suit a piece of work. It does no I/O.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::library::content_words;

/// Providers keep a prompt's cache for about this long.
const CACHE_LIFE: Duration = Duration::from_secs(300);
/// With less in common than this, a blank session does as well and costs less.
const LEAST_FIT: f32 = 0.15;

/// What is known of a session for ranking it: its role, recent talk and files, and how available it is.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub name: String,
    pub role: String,
    pub talk: String,
    pub files: String,
    /// Its folder's name, if that is not the chat's own.
    pub other_workspace: Option<String>,
    pub is_busy: bool,
    /// The share of the largest context that it has used.
    pub fullness: f32,
    /// How long ago it last ran. `None` if it has not run.
    pub silent_for: Option<Duration>,
}

/// A session that suits the work, with its score and the factors that counted for or against it.
#[derive(Debug, PartialEq)]
pub struct Ranked {
    pub name: String,
    pub score: f32,
    pub reasons: Vec<&'static str>,
}

/// Returns the candidates that share words with the work, the best first. Availability counts only among those.
pub fn rank(work: &str, candidates: &[Candidate]) -> Vec<Ranked> {
    let words = content_words(work);
    let mut ranked: Vec<_> = candidates.iter().filter_map(|candidate| weigh(&words, candidate)).collect();
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    ranked
}

fn weigh(words: &BTreeSet<String>, candidate: &Candidate) -> Option<Ranked> {
    // The first word in common says most, and a long request must not water it down.
    let shared = |text: &str| 1.0 - 0.5f32.powi(content_words(text).intersection(words).count() as i32);
    let Candidate { name, role, talk, files, other_workspace, is_busy, fullness, silent_for } = candidate;
    let fit = [
        ("role", 0.6 * shared(&format!("{name} {role}"))),
        ("recent talk", 0.28 * shared(talk)),
        ("files", 0.4 * shared(files)),
        ("workspace", 0.4 * other_workspace.as_deref().map_or(0.0, shared)),
    ];
    let when = |holds: bool, weight: f32| if holds { weight } else { 0.0 };
    let ease = [
        ("other folder", when(other_workspace.is_some() && fit[3].1 == 0.0, -0.1)),
        ("busy", when(*is_busy, -0.15)),
        ("large context", when(*fullness > 0.5, -0.3 * fullness.min(1.0))),
        ("warm cache", when(silent_for.is_some_and(|span| span < CACHE_LIFE), 0.05)),
    ];
    let sum = |parts: &[(&str, f32)]| parts.iter().map(|(_, weight)| weight).sum::<f32>();
    let score = sum(&fit) + sum(&ease);
    let reasons = fit.iter().chain(&ease).filter(|(_, weight)| *weight != 0.0).map(|(reason, _)| *reason).collect();
    (sum(&fit) >= LEAST_FIT && score > 0.0).then(|| Ranked { name: name.clone(), score, reasons })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn session(name: &str, role: &str) -> Candidate {
        Candidate { name: name.into(), role: role.into(), ..Candidate::default() }
    }

    fn order(work: &str, candidates: &[Candidate]) -> Vec<String> {
        rank(work, candidates).into_iter().map(|ranked| ranked.name).collect()
    }

    #[test]
    fn role_talk_files_and_workspace_each_make_a_candidate_and_nothing_else_does() {
        let crew = [
            session("docs", "负责文档和翻译"),
            Candidate { talk: "排查支付回调超时".into(), ..session("a", "") },
            Candidate { files: "src/login.rs README.md".into(), ..session("b", "") },
            Candidate { other_workspace: Some("shop".into()), ..session("c", "") },
            Candidate { silent_for: Some(Duration::ZERO), ..session("warm", "") },
        ];
        assert_eq!(order("把文檔补一下目录", &crew), ["docs"]);
        assert_eq!(order("支付回调又失败了", &crew), ["a"]);
        assert_eq!(order("login 报 500", &crew), ["b"]);
        assert_eq!(order("deploy the shop", &crew), ["c"]);
        assert_eq!(order("帮我订个会议室", &crew), [""; 0]);
    }

    #[test]
    fn among_equals_the_one_at_hand_comes_first() {
        let api = |name| session(name, "后端接口");
        let crew = [
            Candidate { fullness: 0.9, ..api("full") },
            Candidate { is_busy: true, ..api("busy") },
            Candidate { other_workspace: Some("elsewhere".into()), ..api("away") },
            Candidate { silent_for: Some(CACHE_LIFE * 2), ..api("cold") },
            Candidate { silent_for: Some(Duration::ZERO), ..api("warm") },
        ];
        assert_eq!(order("给后端加一个接口", &crew), ["warm", "cold", "away", "busy", "full"]);
    }
}
