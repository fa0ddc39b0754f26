//! `/cron` and the agents' `schedule` tool list, make and change schedules. The answers to questions about them are
//! here too.

use std::sync::Arc;

use super::common::is_theirs;
use super::{
    Access, AnyOperation, Command, Entry, OpError, OpResult, Operation, Outcome, Parser, Privacy, Repeat, Reply, Right,
    Tool, Topic, refuse, say,
};
use crate::base::model::{
    Caller, Chat, Choice, CrewId, Job, Quota, Reach, Schedule, ScheduleId, SchedulePlan, ScheduleVerb, SessionKind,
    Time, UseSchedule, fold,
};
use crate::base::text::{Lang, Words, clip, excerpt};
use crate::chat::channel::Channels;
use crate::chat::delivery::SendQueue;
use crate::language::cron_arguments;
use crate::language::slash::{first_word, non_empty};
use crate::store::Store;
use crate::work::schedule::{Fault, ScheduleFile, Schedules};
use crate::work::team::Team;

const MOST_IN_A_CREW: usize = 50;
const NO_SCHEDULES: &str = "There are no schedules.";

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["cron"],
    topic: Topic::Team,
    help: Words {
        zh: "/cron 列出定时任务\n\
                 /cron 时间 [.会话] 任务 [--quiet] [--check 命令] 新建，如 /cron 每天9点 看看 CI\n\
                 /cron 时间 --remind 内容 只提醒\n\
                 /cron pause|resume|rm|run 编号 暂停、恢复、取消、马上运行\n\
                 /cron move 编号 时间 改时间",
        en: "/cron list the schedules\n\
                 /cron WHEN [.SESSION] TASK [--quiet] [--check COMMAND] make one, as in /cron daily at 9 look at CI\n\
                 /cron WHEN --remind TEXT only remind\n\
                 /cron pause|resume|rm|run NUMBER\n\
                 /cron move NUMBER WHEN",
    },
    forms: "`/cron [WHEN TASK]`, `/cron pause|resume|rm|run N`, `/cron move N WHEN`",
    manual: "Lists, makes or changes [schedules](../guides/schedules.md). A task for an agent costs tokens when it \
             runs.",
    parse: Parser::Args(parse),
})
.with_tool(Tool::of::<UseSchedule>(
    "schedule",
    "Do something later or repeatedly; unlike your own timers, it outlives you. No arguments: list. With action and id: change one; move also takes when.",
));

#[derive(Debug)]
pub enum Cron {
    /// The words are a time, and then what is to be done.
    InWords(String),
    Request(UseSchedule),
}

impl Operation for Cron {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self {
            Cron::InWords(words) => uses.schedule_in_words(caller, &words),
            Cron::Request(request) => uses.use_schedule(caller, request),
        }
    }
}

uses! {
    /// The services and handlers of `/cron`. `answer` calls it for questions about schedules, and so do the
    /// operations of the web page.
    pub struct Uses {
        store: Store,
        send_queue: Arc<SendQueue>,
        channels: Channels,
        schedules: Arc<Schedules>,
        team: Team,
        lang: Lang,
    }
}

impl Uses {
    fn schedule_in_words(&self, caller: &Caller, words: &str) -> OpResult {
        let is_session = |name: &str| self.team.find(caller, name).is_ok_and(|found| found.is_some());
        let mut request = cron_arguments::read(words, is_session, super::command::fit)
            .or_else(|why| refuse(self.lang.unclear_time(&why)))?;
        // The command was addressed to a session by name, or typed in its talk on the page.
        if (caller.session != caller.chat.session || caller.chat.is_page()) && request.prompt.is_some() {
            request.session.get_or_insert_with(|| "self".into());
        }
        self.use_schedule(caller, request)
    }

    fn use_schedule(&self, caller: &Caller, request: UseSchedule) -> OpResult {
        // Some models fill what they do not need with empty strings.
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let UseSchedule { when, prompt, remind, session, only_if_wrong, check, action, id } = request;
        let [prompt, remind] =
            [prompt, remind].map(|text| given(text).map(|it| crate::base::redact::redact_to_names(&it)));
        match (action, given(when), given(id)) {
            (Some(ScheduleVerb::Move), when, id) if prompt.is_none() && remind.is_none() => match when {
                Some(when) => self.move_schedule(caller, id.as_deref(), &when),
                None => refuse(self.lang.how_to_move_schedule()),
            },
            (Some(verb), None, id) if verb != ScheduleVerb::Move => self.change_schedules(caller, verb, id.as_deref()),
            (None, None, _) if prompt.is_none() && remind.is_none() => self.list_schedules(caller),
            (None, Some(when), None) => {
                let session = match given(session) {
                    Some(name) if name == "self" => Some(self.store.session(caller.session)?)
                        .filter(|own| own.kind != SessionKind::Errand)
                        .map(|own| own.name),
                    name => name,
                };
                let (check, only_if_wrong) = (given(check), only_if_wrong.filter(|only| *only));
                let file = ScheduleFile { when, prompt, remind, session, only_if_wrong, check, ..Default::default() };
                self.add_schedule(caller, file)
            }
            _ => refuse(self.lang.add_or_change_a_schedule()),
        }
    }

    fn add_schedule(&self, caller: &Caller, file: ScheduleFile) -> OpResult {
        let (lang, now, chat) = (self.lang, Time::now(), self.store.chat(self.store.lasting_chat(caller.chat.id)?)?);
        // An agent may not schedule a prompt in another crew's chat.
        if chat.crew != caller.chat.crew && file.prompt.is_some() {
            return refuse(
                caller.wording(
                    lang.schedule_in_own_chat(),
                    "You belong to another chat, so the user must schedule this.",
                ),
            );
        }
        self.check_room(caller, chat.crew, None)?;
        // A result has to reach the phone, so one that was asked for on the page goes to the default chat.
        let told = Some(&caller.chat).filter(|chat| !chat.is_page());
        let schedule = self.schedules.add(caller, told, file, now, lang)?;
        let mut lines = vec![lang.schedule_made(&self.describe_schedule(&schedule)?)];
        lines.extend(self.allowance_note(&chat, &schedule, now)?);
        if schedule.awaits_permission() {
            self.schedules.ask_permission(&schedule)?;
        }
        lines.push(lang.how_to_cancel_schedule(&schedule.name));
        say(lines.join("\n"))
    }

    /// Refuses if the crew has all the schedules that it may, not counting `besides`.
    pub(super) fn check_room(&self, caller: &Caller, crew: CrewId, besides: Option<ScheduleId>) -> OpResult<()> {
        let count =
            self.store.schedules_of(crew)?.iter().filter(|it| Some(it.id) != besides && !it.is_finished()).count();
        let for_agent = format!("There can be {MOST_IN_A_CREW} schedules. Ask the user which to cancel.");
        if count < MOST_IN_A_CREW {
            Ok(())
        } else {
            refuse(caller.wording(self.lang.too_many_schedules(MOST_IN_A_CREW), for_agent))
        }
    }

    /// Says where a result goes if it may come when the chat can no longer be written to.
    pub(super) fn allowance_note(&self, chat: &Chat, schedule: &Schedule, now: Time) -> OpResult<Option<String>> {
        let (lang, Some(Quota { window, .. })) = (self.lang, self.channels.of(chat).limits().quota) else {
            return Ok(None);
        };
        let is_far = schedule.repeats() || schedule.next_at.is_some_and(|next| next.since(now) > window - window / 40);
        Ok(match self.send_queue.overflow_chat(chat)? {
            _ if !is_far => None,
            Some(_) => Some(lang.result_may_go_to_wecom(&lang.span(window))),
            None => Some(lang.result_may_be_held(&lang.span(window))),
        })
    }

    fn move_schedule(&self, caller: &Caller, name: Option<&str>, when: &str) -> OpResult {
        let (lang, now) = (self.lang, Time::now());
        let Ok([old]) = <[Schedule; 1]>::try_from(self.meant_schedules(caller, ScheduleVerb::Move, name)?) else {
            return refuse(lang.how_to_move_schedule());
        };
        let (Some(plan), None) = (&old.plan, &old.fault) else { return refuse(self.describe_schedule(&old)?) };
        if old.is_finished() {
            self.check_room(caller, caller.chat.crew, None)?;
        }
        let mut schedule = old.clone();
        self.schedules.move_to(caller, &mut schedule, when, now, lang)?;
        let mut lines = vec![lang.schedule_moved(&clip(&plan.when, 60), &self.describe_schedule(&schedule)?)];
        if old.repeats() && !schedule.repeats() {
            lines.push(lang.schedule_repeats_no_more(&old.name, &plan.when));
        }
        let chat = self.schedules.chat_of(plan)?;
        if self.allowance_note(&chat, &old, now)?.is_none() {
            lines.extend(self.allowance_note(&chat, &schedule, now)?);
        }
        if schedule.awaits_permission() && !plan.is_paused {
            self.schedules.ask_permission(&schedule)?;
        }
        self.schedules.close_moot_questions()?;
        say(lines.join("\n"))
    }

    fn list_schedules(&self, caller: &Caller) -> OpResult {
        let schedules = self.store.schedules_of(caller.chat.crew)?;
        if schedules.is_empty() {
            return say(caller.wording(self.lang.no_schedules(), NO_SCHEDULES));
        }
        say(format!(
            "{}\n\n{}",
            self.describe_schedules(&schedules)?,
            caller.wording(self.lang.schedules_hint(), "To change one, give `action` and `id`.")
        ))
    }

    /// Returns the schedules that `name` means, if the caller may change them. Without a name, it means the only
    /// unfinished one.
    fn meant_schedules(&self, caller: &Caller, verb: ScheduleVerb, name: Option<&str>) -> OpResult<Vec<Schedule>> {
        let (lang, all) = (self.lang, self.store.schedules_of(caller.chat.crew)?);
        let wanted = name.map(|name| fold(name).trim_matches(['#', '号', ' ']).to_owned());
        let is_meant = |schedule: &&Schedule| match wanted.as_deref() {
            None => !schedule.is_finished(),
            Some("all" | "全部" | "所有") => verb != ScheduleVerb::Run && is_theirs(schedule, caller),
            Some(name) => fold(&schedule.name) == name,
        };
        let meant: Vec<Schedule> = all.iter().filter(is_meant).cloned().collect();
        match (name, meant.len()) {
            _ if all.is_empty() => refuse(caller.wording(lang.no_schedules(), NO_SCHEDULES)),
            (Some(name), 0) => refuse(caller.wording(
                lang.no_such_schedule(&excerpt(name)),
                "There is no such `id`. Call with no arguments for the list.",
            )),
            (None, 0 | 2..) => refuse(lang.which_schedule(&self.describe_schedules(&all)?)),
            _ if !meant.iter().all(|schedule| is_theirs(schedule, caller)) => refuse(lang.not_your_schedule()),
            _ => Ok(meant),
        }
    }

    /// Pauses, resumes, cancels or runs the schedules that `name` means.
    fn change_schedules(&self, caller: &Caller, verb: ScheduleVerb, name: Option<&str>) -> OpResult {
        let meant = self.meant_schedules(caller, verb, name)?;
        let lines = meant.into_iter().map(|schedule| self.change_schedule(caller, schedule, verb));
        let text = lines.collect::<OpResult<Vec<_>>>()?.join("\n");
        self.schedules.close_moot_questions()?;
        Ok(Outcome::Now(Reply { costs_tokens: verb == ScheduleVerb::Run, ..text.into() }))
    }

    pub(super) fn change_schedule(
        &self,
        caller: &Caller,
        mut schedule: Schedule,
        verb: ScheduleVerb,
    ) -> OpResult<String> {
        let (lang, now, schedules) = (self.lang, Time::now(), &self.schedules);
        match verb {
            ScheduleVerb::Cancel => {
                let text = lang.schedule_cancelled(&lang.schedule_heading(&schedule));
                schedules.cancel(schedule)?;
                return Ok(text);
            }
            _ if schedule.fault.is_some() => {}
            ScheduleVerb::Pause => schedules.set_paused(&mut schedule, true, now)?,
            ScheduleVerb::Resume => schedules.resume(caller, &mut schedule, now)?,
            ScheduleVerb::Run => schedules.run_now(&mut schedule, now)?,
            ScheduleVerb::Move => return refuse(lang.how_to_move_schedule()),
        }
        self.describe_schedule(&schedule)
    }

    pub(super) fn decide_schedule(&self, id: ScheduleId, shown: &Reach, choice: Choice) -> OpResult {
        let (lang, now) = (self.lang, Time::now());
        if choice == Choice::Option(0) {
            let Some(granted) = self.schedules.grant(id, shown, now)? else {
                return refuse(lang.schedule_has_changed());
            };
            return say(lang.schedule_allowed(&self.describe_schedule(&granted)?));
        }
        let Some(mut schedule) = self.store.schedule(id)? else { return refuse(lang.schedule_has_changed()) };
        self.schedules.set_paused(&mut schedule, true, now)?;
        say(lang.schedule_refused(&schedule.name))
    }

    /// Applies the answer about schedules that run often. A refusal cancels those that the agent made with its tool,
    /// and only pauses other files, which may be a person's work.
    pub(super) fn decide_frequent_schedules(&self, shown: &[(ScheduleId, String)], choice: Choice) -> OpResult {
        let (lang, now, waiting) = (self.lang, Time::now(), self.schedules.still_as_shown(shown)?);
        let (count, is_allowed) = (waiting.len(), choice == Choice::Option(0));
        for mut schedule in waiting {
            match schedule.progress.is_disposable {
                _ if is_allowed => self.schedules.agree_to(&mut schedule, now)?,
                true => self.schedules.cancel(schedule)?,
                false => self.schedules.set_paused(&mut schedule, true, now)?,
            }
        }
        self.schedules.close_moot_questions()?;
        match count {
            0 => refuse(lang.schedule_has_changed()),
            _ if is_allowed => say(lang.frequent_schedules_allowed(count)),
            _ => say(lang.frequent_schedules_refused(count)),
        }
    }

    pub(super) fn make_up_run(&self, caller: &Caller, id: ScheduleId, choice: Choice) -> OpResult {
        match self.store.schedule(id)? {
            None => refuse(self.lang.schedule_has_changed()),
            Some(schedule) if choice == Choice::Option(0) => {
                Ok(Outcome::Now(Reply::costing_tokens(self.change_schedule(caller, schedule, ScheduleVerb::Run)?)))
            }
            Some(_) => say(self.lang.left_as_it_is()),
        }
    }

    fn describe_schedules(&self, schedules: &[Schedule]) -> OpResult<String> {
        Ok(schedules.iter().map(|it| self.describe_schedule(it)).collect::<OpResult<Vec<_>>>()?.join("\n\n"))
    }

    fn describe_schedule(&self, schedule: &Schedule) -> OpResult<String> {
        let (lang, plan) = (self.lang, schedule.plan.as_ref());
        let mut facts = vec![match (self.schedules.fault_of(schedule, lang)?, schedule.next_at) {
            (Some(fault), _) => lang.schedule_is_broken(&fault),
            (None, Some(next)) => lang.next_run(&lang.moment(next, Time::now())),
            (None, None) if schedule.is_finished() => lang.schedule_is_finished(),
            (None, None) => lang.schedule_is_paused(),
        }];
        if let Some(SchedulePlan { job: job @ Job::Prompt { only_if_wrong, .. }, reach, .. }) = plan {
            let session = job.session().map(|session| self.store.session(session)).transpose()?;
            facts.extend(session.map(|session| format!(".{}", session.name)));
            facts.extend(only_if_wrong.then(|| lang.only_if_wrong()));
            facts
                .extend(reach.check.as_ref().map(|command| lang.after_check(&crate::base::text::inline_code(command))));
        }
        facts.extend(schedule.awaits_permission().then(|| lang.schedule_awaits_permission()));
        facts.extend(schedule.awaits_consent().then(|| lang.schedule_awaits_consent(&schedule.name)));
        let last = self.store.last_result(schedule)?;
        facts.extend(last.map(|(at, result)| lang.last_run(&at.short(), &lang.last_result(result))));
        Ok(format!("{}\n{}", lang.schedule_heading(schedule), facts.join(" · ")))
    }
}

impl From<Fault> for OpError {
    fn from(fault: Fault) -> OpError {
        match fault {
            Fault::Said(why) => OpError::Refused(why),
            Fault::Store(error) => OpError::Store(error),
        }
    }
}

impl From<UseSchedule> for AnyOperation {
    fn from(request: UseSchedule) -> AnyOperation {
        Cron::Request(request).into()
    }
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let (verb, name) = first_word(rest);
    let action = match crate::base::segment::simplify(verb).as_str() {
        "" | "list" | "ls" | "列表" => None,
        "pause" | "暂停" => Some(ScheduleVerb::Pause),
        "resume" | "恢复" => Some(ScheduleVerb::Resume),
        "rm" | "remove" | "cancel" | "del" | "delete" | "取消" | "删除" => Some(ScheduleVerb::Cancel),
        "run" | "运行" => Some(ScheduleVerb::Run),
        "move" | "mv" | "改" | "改时间" => return Some(Cron::Request(move_request(name)).into()),
        "add" => return non_empty(name).map(|words| Cron::InWords(words).into()),
        _ => return Some(Cron::InWords(rest.to_owned()).into()),
    };
    Some(Cron::Request(UseSchedule { action, id: non_empty(name), ..Default::default() }).into())
}

/// Reads `N WHEN`. A single word is the time for the only schedule, unless it is a number.
fn move_request(words: &str) -> UseSchedule {
    let (id, when) = match first_word(words) {
        (when, "") if fold(when).trim_start_matches('#').parse::<u64>().is_err() => ("", when),
        both => both,
    };
    UseSchedule { action: Some(ScheduleVerb::Move), id: non_empty(id), when: non_empty(when), ..Default::default() }
}
