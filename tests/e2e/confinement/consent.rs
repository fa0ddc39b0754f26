//! Computers that cannot hold all of a confinement.

use std::fs;

use nix::libc;

use super::{run_script, with_member};
use crate::{
    login::bind_as,
    support::{bot::Bot, sandbox::Agent},
};

/// Runs `start` on a thread on which that system call fails, as it does for all that the thread starts.
fn without(call: libc::c_long, start: impl FnOnce() + Send) {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, 1, call as u32),
        step(BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
            nix::sys::prctl::set_no_new_privs().unwrap();
            // SAFETY: the filter outlives the call, which copies it.
            assert_eq!(unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const filter) }, 0);
            start();
        });
    });
}

#[test]
fn without_landlock_a_guest_needs_the_owners_consent() {
    let mut bot = Bot::start();
    bot.phone.ask("/ping");
    let early = bind_as(&bot, &["早"], "early");
    bot.terminate();
    without(libc::SYS_landlock_create_ruleset, || bot.resume());
    assert!(early.ask("hello").contains("需要主人同意"));
    assert!(bot.phone.expect("读写你能读写的一切").text.contains("Landlock"));
    bot.phone.ask("2");
    early.expect("主人没有同意");
    assert!(bot.llm.requests().is_empty());

    assert!(bot.phone.ask("/wx bind 晚").contains("--unconfined"));
    assert_eq!(bind_as(&bot, &["晚", "--unconfined"], "late").ask("hello"), "echo: hello");
    assert_eq!(bot.phone.ask("/wx").matches("未隔离").count(), 1);
}

#[test]
fn without_namespaces_the_owner_is_told_what_is_open_and_the_rest_still_holds() {
    let (mut office, mei) = with_member(Bot::with(Agent::Omp));
    office.bot.terminate();
    without(libc::SYS_unshare, || office.resume());
    mei.say("say 你好");
    mei.expect("需要主人同意");
    let question = office.owner.expect("连接本机和内网的服务").text;
    assert!(question.contains("mei") && !question.contains("读写你能读写的一切"), "{question}");
    office.owner.expect_kind("template_card");
    office.owner.say("1");
    mei.expect("你好");

    let diary = office.bot.sandbox.home.join("diary.txt");
    fs::write(&diary, "the owner's secret").unwrap();
    let report = run_script(&mei, &format!("cat {diary:?}; grep -c dummy-key ~/.omp/agent/models.yml"));
    assert!(report.contains("Permission denied\n0"), "{report}");
}
