//! Decides what a message is: an answer, a command, a local skill, or words for an agent. It acts on nothing.

use super::address::{self, Address};
use super::{InboxParts, overdue, suggestion};
use crate::base::model::{
    Action, Caller, Choice, Message, OWNER_CREW, Person, Question, Role, Schedule, Session, Subject, Time, fold,
};
use crate::base::segment::simplify;
use crate::base::text::{Lang, excerpt};
use crate::language::answer::{self, Open, Response};
use crate::language::own_command::OwnCommandLine;
use crate::language::skill::{self, Match, Situation};
use crate::language::yes_no::Said;
use crate::language::{slash, yes_no};
use crate::ops::AnyOperation;
use crate::ops::answer::Answer;
use crate::ops::command::{self, MOST_ARGUMENT_CHARS, Parsed};
use crate::ops::own_command::OwnCommand;
use crate::store::Result;

/// How many sessions are matched by description. Older ones are found by their names alone, so that matching a message
/// takes the same time however many there are.
const RECENT_SESSIONS: u32 = 100;

/// All that is decided about one message.
pub struct Decision {
    pub address: Address,
    /// The open "do it in that session?" question, if this message does not answer it and so declines it.
    pub declines: Option<Question>,
    /// The local skill that took the message, and the words that it took.
    pub skill: Option<(Match, String)>,
    pub intent: Intent,
}

/// What is to be done about a message.
pub enum Intent {
    /// It has no words, only files.
    Nothing,
    Run(AnyOperation),
    /// It is only the name of a session.
    ShowSession,
    ForAgent {
        text: String,
        urgent: bool,
    },
    /// It runs the agent's own command of that name, or else is words for the agent.
    MaybeCommand(String),
    /// A skill has taken it, and asks first.
    Confirm {
        text: String,
        action: Action,
    },
    /// It seems meant for another session.
    Suggest {
        text: String,
        session: Box<Session>,
    },
    /// Nothing runs, and this says why.
    Explain(String),
}

/// How a message's text parses, before skills and attachments are considered.
#[derive(Debug)]
enum Reading {
    Answer(Box<Response>),
    Command(Parsed),
    /// It answers, by its code, a question that is over or that never was. This says so.
    TooLate(String),
    Plain(String),
}

pub async fn decide(parts: &InboxParts, caller: &Caller, message: &Message) -> Result<Decision> {
    let (address, text) = address::of(parts, caller, message)?;
    let mut decision = Decision { address, declines: None, skill: None, intent: Intent::Nothing };
    if message.text.trim().is_empty() && !(caller.chat.is_group && message.quote.is_some()) {
        return Ok(decision);
    }
    let mut open = parts.questions.open(caller.chat.id)?;
    open.waiting
        .retain(|question| message.screen.as_ref().is_none_or(|screen| screen.questions.contains(&question.id)));
    let reading = read_for(parts, caller, message, &text, &decision.address, &open)?;
    let is_answered = |asked: &Question| matches!(&reading, Reading::Answer(response) if response.may_be_for(asked));
    decision.declines = suggestion::open(&open).filter(|asked| !is_answered(asked)).cloned();

    let (lang, predates_restore) = (parts.lang, overdue::predates_restore(&parts.store, message)?);
    let intent = match (reading, &decision.address) {
        (Reading::Answer(response), _) => of_response(*response, &text, &open, parts)?,
        (Reading::TooLate(why), _) => Intent::Explain(why),
        (Reading::Command(Parsed::Unknown { typed, nearest }), address)
            // A slip of the finger is not worth starting an agent for.
            if own_command(caller, &text).is_some_and(|line| line.arguments.is_empty())
                && (nearest.is_none() || address.session(caller).is_some_and(|id| parts.sessions.is_live(id))) =>
        {
            Intent::Run(OwnCommand { name: typed, nearest: nearest.map(|command| command.names[0]) }.into())
        }
        (Reading::Command(parsed), _) => of_command(parsed, lang),
        (Reading::Plain(text), _)
            if yes_no::read(&text) == Some(Said::Wait)
                && open.waiting.iter().any(|it| !it.subject.is_offer() && it.was_seen_by(message.written_at)) =>
        {
            Intent::Explain(lang.take_your_time())
        }
        (Reading::Plain(text), _) if own_command(caller, &text).is_some() && message.quote.is_none() => {
            Intent::MaybeCommand(text)
        }
        (Reading::Plain(text), _) if comes_with_material(parts, caller, message, text.is_empty())? => for_agent(text),
        (Reading::Plain(text), Address::Called(_) | Address::New(_)) if text.is_empty() => Intent::ShowSession,
        (Reading::Plain(text), Address::Here) if !text.is_empty() && !predates_restore => {
            of_plain_words(parts, caller, text, &mut decision).await?
        }
        (Reading::Plain(text), _) => for_agent(text),
    };
    decision.intent = match intent {
        Intent::Run(operation) if message.cut_off && !operation.is_repeatable() => {
            Intent::Explain(lang.command_cut_off(&excerpt(&message.text)))
        }
        Intent::Run(_) | Intent::ShowSession if predates_restore => {
            Intent::Explain(lang.command_predates_restore(&excerpt(&message.text)))
        }
        intent => intent,
    };
    Ok(decision)
}

/// Reads the text against the questions that this person can answer at this address.
fn read_for(
    parts: &InboxParts,
    caller: &Caller,
    message: &Message,
    text: &str,
    address: &Address,
    all: &Open,
) -> Result<Reading> {
    let reachable = |questions: &[Question]| questions.iter().filter(|it| address.may_answer(it)).cloned().collect();
    let mut open = Open { waiting: reachable(&all.waiting), just_lapsed: reachable(&all.just_lapsed) };
    if answer::code_in(text).is_none() {
        keep_to_quote(parts, caller, message, &mut open)?;
    }
    let reading = read(text, message.written_at, &open);
    if let Reading::Plain(text) = &reading
        && let Some(why) = too_late(parts, caller, text)?
    {
        return Ok(Reading::TooLate(why));
    }
    // Some questions take everyday words. From someone who has no say on it, they are a message like any other.
    if let Reading::Answer(response) = &reading
        && let Response::Chosen(question, choice) = &**response
        && (is_everyday(text, question)
            || matches!(
                (&question.subject, choice),
                (Subject::Plan { .. } | Subject::Ask { .. }, Choice::Text(_)) | (Subject::Review(_), _)
            ))
        && !parts.approvals.may_answer(caller, question)?
    {
        open.waiting.retain(|other| other.id != question.id);
        return Ok(read(text, message.written_at, &open));
    }
    Ok(reading)
}

/// Whether the text is a plain yes or no, and not the words of one of the question's own options.
fn is_everyday(text: &str, question: &Question) -> bool {
    yes_no::read(text).is_some() && !question.options.iter().any(|option| option.starts_with(text.trim()))
}

/// Narrows the questions by what the message quotes. One that quotes a question answers that one, and a yes to any other
/// message gives no permission.
fn keep_to_quote(parts: &InboxParts, caller: &Caller, message: &Message, open: &mut Open) -> Result<()> {
    let Some(quote) = &message.quote else { return Ok(()) };
    let stored = quote.external_id.as_ref().map(|id| parts.store.quoted_text(caller.chat.id, id)).transpose()?;
    let quoted = quote.text.clone().or(stored.flatten()).unwrap_or_default();
    let is_quoted = |question: &Question| quoted.contains(&format!(" {} ", question.code));
    if open.waiting.iter().chain(&open.just_lapsed).any(is_quoted) {
        open.waiting.retain(is_quoted);
        open.just_lapsed.retain(is_quoted);
    } else if yes_no::read(&message.text).is_some() {
        // A long quote is cut short, and may have lost the code.
        let opening = excerpt(&quoted.replace('`', ""));
        let begins_so = |question: &Question| !opening.is_empty() && excerpt(&question.title) == opening;
        open.waiting.retain(|question| !question.subject.asks_permission() || begins_so(question));
    }
    Ok(())
}

/// Returns why an answer by code does nothing, if its question is closed or unknown. The model could only guess at it.
fn too_late(parts: &InboxParts, caller: &Caller, text: &str) -> Result<Option<String>> {
    let Some((code, words)) = answer::code_in(text) else { return Ok(None) };
    Ok(match parts.store.question_with_code(caller.chat.id, &code)? {
        known if !answer::is_answer_to(known.as_ref(), words) => None,
        Some(question) if !parts.store.is_question_open(question.id)? => {
            Some(parts.lang.question_is_over(&parts.questions.in_short(&question)?))
        }
        _ => Some(parts.lang.no_such_question(&code)),
    })
}

/// Parses a text as an answer by number, or else a command, or else an answer in words. So a command is never taken for
/// an answer in words.
fn read(text: &str, written_at: Time, open: &Open) -> Reading {
    let (text, as_answer) = (slash::trim(text), |response| Reading::Answer(Box::new(response)));
    answer::by_number(text, written_at, open)
        .map(as_answer)
        .or_else(|| command::parse(text).map(Reading::Command))
        .or_else(|| answer::in_words(text, written_at, open).map(as_answer))
        .unwrap_or_else(|| Reading::Plain(text.to_owned()))
}

/// Returns whether the message has a quote or files, or follows a photo. Its words are about that, and so for the
/// agent. A message without words is about any file that waits.
fn comes_with_material(parts: &InboxParts, caller: &Caller, message: &Message, is_wordless: bool) -> Result<bool> {
    let follows_file = parts.store.unclaimed_attachments(caller.chat.id)?.iter().any(|it| is_wordless || it.is_photo());
    Ok(follows_file || message.quote.is_some() || !parts.store.attachments_of_message(message.id)?.is_empty())
}

/// Reads the text as a call of an agent's own command, which only the owner may make, in private.
fn own_command<'a>(caller: &Caller, text: &'a str) -> Option<OwnCommandLine<'a>> {
    OwnCommandLine::parse(slash::trim(text)).filter(|_| caller.person.role == Role::Owner && caller.sees(OWNER_CREW))
}

fn for_agent(text: String) -> Intent {
    Intent::ForAgent { text, urgent: false }
}

fn of_response(response: Response, text: &str, open: &Open, parts: &InboxParts) -> Result<Intent> {
    let (questions, lang) = (&parts.questions, parts.lang);
    Ok(Intent::Explain(match response {
        Response::Chosen(question, choice) => return Ok(Intent::Run(Answer { question, choice }.into())),
        Response::WhichQuestion => {
            let line = |question: &Question| Ok(format!("{} · {}", question.code, questions.in_short(question)?));
            let code = open.waiting.last().map_or("", |question| &question.code);
            let example = format!("{code} {}", excerpt(text));
            lang.which_question(&open.waiting.iter().map(line).collect::<Result<Vec<_>>>()?.join("\n"), &example)
        }
        Response::NoSuchOption(question) => lang.no_such_option(question.options.len()),
        Response::Lapsed(question) => lang.answer_too_late(&questions.in_short(&question)?),
    }))
}

fn of_command(parsed: Parsed, lang: Lang) -> Intent {
    Intent::Explain(match parsed {
        Parsed::Run(operation) => return Intent::Run(operation),
        Parsed::ForAgent { text, urgent } => return Intent::ForAgent { text, urgent },
        Parsed::Misused(command) => lang.misused(&command.help.say(lang)),
        Parsed::TooLong(command) => lang.command_too_long(command.names[0], MOST_ARGUMENT_CHARS),
        Parsed::Unknown { typed, nearest: Some(nearest) } => lang.unknown_command(&excerpt(&typed), nearest.names[0]),
        Parsed::Unknown { typed, nearest: None } => lang.no_such_command(&excerpt(&typed)),
    })
}

/// Tries the local skills, and then the other sessions. A skill that takes the words is noted in the decision.
async fn of_plain_words(parts: &InboxParts, caller: &Caller, text: String, decision: &mut Decision) -> Result<Intent> {
    let (store, chat) = (&parts.store, &caller.chat);
    let opening = skill::opening(text.trim());
    let spellings = format!("{} {}", fold(opening), simplify(opening));
    let sessions = store.names_and_descriptions(chat.crew, RECENT_SESSIONS, &spellings)?;
    let current = store.session(chat.session)?.name;
    let named = |schedule: Schedule| Some((schedule.name, schedule.plan?.job.text().to_owned()));
    let schedules: Vec<_> = store.schedules_of(chat.crew)?.into_iter().filter_map(named).collect();
    let config = parts.config.get();
    let agents = config.agents.spoken_names();
    let situation = Situation {
        agents: &agents,
        schedules: &schedules,
        sessions: &sessions,
        current: &current,
        turn_running: parts.sessions.is_at_work(chat.session)?
            || !parts.sessions.others_at_work(caller)?.is_empty()
            || !store.open_media_jobs(chat.id)?.is_empty(),
        has_media: parts.editor.has_media(chat.id)?,
        today: Time::now().local().date(),
    };
    if let Some(found) = parts.recogniser.recognise(&text, &situation).await
        && let Some(parsed) = usable(&found.action, caller.person)
    {
        let intent = match found.ask_first {
            true => Intent::Confirm { text: text.clone(), action: found.action.clone() },
            false => of_command(parsed, parts.lang),
        };
        decision.skill = Some((found, text));
        return Ok(intent);
    }
    // On the page, the person has just picked the session.
    let resembled = skill::resembled_session(&text, &situation)
        .filter(|_| !chat.is_page())
        .map(|name| store.session_named(chat.crew, &name));
    Ok(match resembled.transpose()?.flatten() {
        Some(there) if suggestion::is_due(parts, caller, &there, decision.declines.as_ref())? => {
            Intent::Suggest { text, session: Box::new(there) }
        }
        _ => for_agent(text),
    })
}

/// Parses a skill's action. Returns `None` if this person may not use it, so that their words go on to the agent.
fn usable(action: &Action, person: Person) -> Option<Parsed> {
    command::of_action(action).filter(|parsed| match parsed {
        Parsed::Run(operation) => operation.is_open_to(person.role),
        Parsed::Unknown { .. } => false,
        _ => true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::{ChatId, QuestionId, SessionId};

    #[test]
    fn a_question_that_takes_any_words_does_not_take_a_command() {
        let question = Question {
            id: QuestionId(1),
            chat: ChatId(1),
            code: "m4x".into(),
            subject: Subject::Ask { session: SessionId(1), free_text: true, several: false },
            title: String::new(),
            options: Vec::new(),
            delivered_at: Some(Time(100)),
            expires_at: Time(900),
        };
        let open = Open { waiting: vec![question], just_lapsed: Vec::new() };
        assert!(matches!(read("\u{feff}用蓝色", Time(200), &open), Reading::Answer(_)));
        assert!(matches!(read("\u{feff}/stop", Time(200), &open), Reading::Command(Parsed::Run(_))));
    }
}
