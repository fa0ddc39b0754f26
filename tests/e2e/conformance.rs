//! One suite for every backend, each with its real CLI.
//!
//! A backend's line runs the common scenarios, and those of `extras` that its agent has the tools for. Where a profile
//! says that an agent lacks something, the scenario expects the chat to say so.

mod common;
mod extras;
mod profiles;

macro_rules! conform {
    ($backend:ident: $profile:ident $(, $extra:ident)*) => {
        mod $backend {
            conform!(@tests $profile, common: converses, is_steered_and_stopped, is_set_up, keeps_its_history);
            conform!(@tests $profile, common: takes_over_from_the_desk, waits_for_approval, explains_failures);
            conform!(@tests $profile, common: marks_a_cut_answer, runs_its_own_skills);
            conform!(@tests $profile, extras: $($extra),*);
        }
    };
    (@tests $profile:ident, $module:ident: $($scenario:ident),*) => {
        $(#[test]
        fn $scenario() {
            super::$module::$scenario(&super::profiles::$profile);
        })*
    };
}

conform!(claude: CLAUDE, asks_one, asks_several, wakes_after_a_job, holds_up_subagents);
conform!(codex: CODEX, asks_one, wakes_after_a_job, holds_up_subagents);
conform!(omp: OMP, asks_one, asks_several, wakes_after_a_job, holds_up_subagents);
conform!(scripting_codex: SCRIPTING_CODEX, wakes_after_a_job, holds_up_subagents);
conform!(newer_omp: NEWER_OMP, asks_one, asks_several, holds_up_subagents);
conform!(acp: ACP, asks_one, asks_several);
conform!(qwen: QWEN, asks_several, holds_up_subagents, asks_despite_its_own_rules);
conform!(kimi: KIMI, asks_several, holds_up_subagents);
conform!(opencode: OPENCODE, asks_despite_its_own_rules);
conform!(codebuddy: CODEBUDDY, holds_up_subagents, asks_despite_its_own_rules);
