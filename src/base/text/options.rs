//! Translates the options of stored questions, for a page that is not in the language in which they were asked.

use super::Lang;
use crate::base::model::Direction;

impl Lang {
    /// Returns one of wecrew's fixed options in this language. Any other text stays as it is.
    pub fn option_like(self, option: &str) -> String {
        let mut pairs = self.other().fixed_options().into_iter().zip(self.fixed_options());
        pairs.find(|(theirs, _)| theirs == option).map_or_else(|| option.to_owned(), |(_, ours)| ours)
    }

    fn fixed_options(self) -> Vec<String> {
        let single = [
            Lang::accept_work,
            Lang::agree_to_plan,
            Lang::allow_change,
            Lang::allow_schedule,
            Lang::carry_on,
            Lang::do_not_run,
            Lang::drop_them,
            Lang::end_paused_turn,
            Lang::keep_confined,
            Lang::leave_it,
            Lang::no_ask_agent,
            Lang::no_cancel,
            Lang::press_enter,
            Lang::press_escape,
            Lang::refuse_change,
            Lang::refuse_schedule,
            Lang::revise_plan,
            Lang::run_as_it_is,
            Lang::run_it_now,
            Lang::run_them,
            Lang::send_work_back,
            Lang::setup_no,
            Lang::setup_yes,
            Lang::skip_this_run,
            Lang::stop_the_turn,
            Lang::trust_them,
            Lang::wait_and_try,
            Lang::yes_do_it,
        ];
        let sets =
            [self.merging_options(), self.turning_options(Direction::Undo), self.turning_options(Direction::Redo)];
        single.iter().map(|option| option(self)).chain(sets.concat()).collect()
    }
}
