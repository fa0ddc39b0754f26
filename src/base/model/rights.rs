//! Who may run each operation, where, and whether it may run twice.
//!
//! The one `match` has no wildcard, so an operation does not compile until all three are stated for it.

use super::{Operation, Role};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Right {
    /// Anyone who is heard at all has it, within their own crew.
    Crew,
    /// Only the owner has it, as the operation reaches beyond the crew's workspace.
    Owner,
}

impl Right {
    pub fn is_held_by(self, role: Role) -> bool {
        self == Right::Crew || role == Role::Owner
    }
}

/// Where an operation may be asked for. Others read along in a group, even when it is the owner who asks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Privacy {
    /// In any chat. The operation itself keeps to what belongs to the crew that asks.
    Anywhere,
    /// In the chats of the session's own crew and the owner's private ones, as it shows or copies what the session has.
    SessionsCrew,
    /// Only in the owner's private chats, as it shows or brings in things of the owner's.
    Private,
}

/// What becomes of an operation that a crash has cut off.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Repeat {
    /// It is run again, as that can do no harm.
    Again,
    /// The person is told, and decides.
    Once,
}

impl Operation {
    pub fn right(&self) -> Right {
        self.rights().0
    }

    pub fn privacy(&self) -> Privacy {
        self.rights().1
    }

    pub fn is_repeatable(&self) -> bool {
        self.rights().2 == Repeat::Again
    }

    #[rustfmt::skip]
    #[deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]
    fn rights(&self) -> (Right, Privacy, Repeat) {
        use {Operation::*, Privacy::*, Repeat::*, Right::*};
        match self {
            Ping                    => (Crew,  Anywhere,     Again),
            Help { .. }             => (Crew,  Anywhere,     Again),
            Id                      => (Crew,  Anywhere,     Again),
            Pair                    => (Crew,  Anywhere,     Again),

            // Turns
            Status                  => (Crew,  Anywhere,     Again),
            Stop                    => (Crew,  Anywhere,     Once),
            Kill                    => (Crew,  Anywhere,     Once),
            Now                     => (Crew,  Anywhere,     Once),
            Continue                => (Crew,  Anywhere,     Once),
            Answer { .. }           => (Crew,  Anywhere,     Once),
            SayAside { .. }         => (Owner, Private,      Once),

            // Conversations and agents
            New { .. }              => (Crew,  Anywhere,     Once),
            Restart                 => (Crew,  Anywhere,     Once),
            Compact                 => (Crew,  Anywhere,     Once),
            Model { name: None }    => (Crew,  Anywhere,     Again),
            Model { name: Some(_) } => (Crew,  Anywhere,     Once),
            Effort(_)               => (Crew,  Anywhere,     Once),
            Fork { .. }             => (Crew,  SessionsCrew, Once),
            Resume { .. }           => (Owner, Private,      Again),
            CfgSync { apply: false }=> (Owner, SessionsCrew, Again),
            CfgSync { apply: true } => (Owner, SessionsCrew, Once),

            // Sessions
            Sessions { .. }         => (Crew,  SessionsCrew, Again),
            SessionNew { .. }       => (Crew,  SessionsCrew, Once),
            SessionSwitch { .. }    => (Crew,  Anywhere,     Once),
            SessionRemove { .. }    => (Crew,  Anywhere,     Once),
            SessionRestore { .. }   => (Crew,  Anywhere,     Once),
            SessionDescribe { .. }  => (Crew,  Anywhere,     Once),
            Share                   => (Crew,  Anywhere,     Again),
            ShareFile               => (Crew,  Anywhere,     Again),
            SharePublicly           => (Owner, SessionsCrew, Once),
            Collab                  => (Owner, Private,      Once),
            Reveal { .. }           => (Owner, Anywhere,     Once),
            Detach { .. }           => (Owner, Anywhere,     Once),

            // Approvals and settings
            Audit { .. }            => (Crew,  Anywhere,     Again),
            Rules                   => (Owner, Anywhere,     Again),
            RuleAdd { .. }          => (Owner, Anywhere,     Once),
            RuleRemove(_)           => (Owner, Anywhere,     Once),
            RulesClear              => (Owner, Anywhere,     Once),
            SettingsOverview        => (Owner, Private,      Again),
            UseSettings(_)          => (Owner, Private,      Once),
            ReloadDaemon            => (Owner, Private,      Once),
            Install { .. }          => (Owner, Private,      Again),

            // The workspace
            Diff { .. }             => (Crew,  Anywhere,     Again),
            Pwd                     => (Crew,  SessionsCrew, Again),
            Outbox                  => (Crew,  SessionsCrew, Again),
            Cd { .. }               => (Owner, SessionsCrew, Once),
            Projects                => (Owner, Private,      Again),

            // Uploads
            Files                   => (Crew,  Anywhere,     Again),
            Find { .. }             => (Crew,  Anywhere,     Again),
            SearchFiles(_)          => (Crew,  Anywhere,     Again),
            ReadFileText(_)         => (Crew,  Anywhere,     Again),
            RemoveFile { .. }       => (Crew,  Anywhere,     Once),
            ClearFiles              => (Crew,  Anywhere,     Once),
            Video                   => (Crew,  Anywhere,     Again),
            VideoClear              => (Crew,  Anywhere,     Once),
            VideoEdit { .. }        => (Crew,  Anywhere,     Once),
            UseDocuments(_)         => (Crew,  Anywhere,     Once),

            // Sending
            Notify(_)               => (Crew,  Anywhere,     Once),
            SendFile(_)             => (Crew,  Anywhere,     Once),
            Pending                 => (Crew,  Anywhere,     Again),
            PendingRetry            => (Crew,  Anywhere,     Once),
            PendingClear            => (Crew,  Anywhere,     Once),
            More                    => (Crew,  Anywhere,     Again),
            Verbose(_)              => (Crew,  Anywhere,     Once),

            // Usage
            Usage(_)                => (Crew,  Anywhere,     Again),
            Cost                    => (Crew,  Anywhere,     Again),
            Stats(_)                => (Crew,  Anywhere,     Again),

            // Skills
            Skills                  => (Crew,  SessionsCrew, Again),
            SkillHub { .. }         => (Crew,  Anywhere,     Once),
            UndoSkill               => (Crew,  Anywhere,     Once),
            RunSkill(_)             => (Owner, SessionsCrew, Once),
            Reload                  => (Owner, Private,      Once),

            // Teams, tasks and schedules
            Peers                   => (Crew,  Anywhere,     Again),
            ChangeSelf(_)           => (Crew,  Anywhere,     Once),
            Spawn(_)                => (Crew,  Anywhere,     Once),
            HandOver(_)             => (Crew,  Anywhere,     Once),
            UseTicket(_)            => (Crew,  Anywhere,     Once),
            RunPipeline(_)          => (Crew,  Anywhere,     Once),
            Dispatch(_)             => (Crew,  Anywhere,     Once),
            Remember(_)             => (Crew,  Anywhere,     Once),
            Memories                => (Crew,  SessionsCrew, Again),
            Policy(None)            => (Crew,  Anywhere,     Again),
            Policy(Some(_))         => (Owner, Anywhere,     Once),
            Todo                    => (Crew,  Anywhere,     Again),
            Rule(..)                => (Crew,  Anywhere,     Once),
            CloseTicket(_)          => (Crew,  Anywhere,     Once),
            HubTasks                => (Owner, Private,      Again),
            HubTask(_)              => (Owner, Private,      Again),
            Schedule(_)             => (Crew,  Anywhere,     Once),
            ScheduleInWords(_)      => (Crew,  Anywhere,     Once),

            // Chats and people
            Chats                   => (Crew,  Anywhere,     Again),
            NameChat(None)          => (Crew,  Anywhere,     Again),
            NameChat(Some(_))       => (Owner, Anywhere,     Once),
            DefaultChat(_)          => (Owner, Private,      Once),
            Members                 => (Owner, Anywhere,     Again),
            Allow { .. }            => (Owner, Anywhere,     Once),
            Deny { .. }             => (Owner, Anywhere,     Once),
            Bindings                => (Owner, Private,      Again),
            Bind(_)                 => (Owner, Private,      Once),
            PairingCode(_)          => (Owner, Private,      Once),
            Unbind { .. }           => (Owner, Private,      Once),
        }
    }
}
