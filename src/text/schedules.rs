//! Schedules.

use super::Lang;
use crate::model::Unclear;

impl Lang {
    pub fn unclear_time(self, unclear: &Unclear) -> String {
        match unclear {
            Unclear::NotUnderstood => self.pick(
                "没看懂是什么时间。可以这样说：20分钟后、明早9点、每个工作日晚上9:30、每隔两小时，或一行 cron。",
                "I cannot tell when that is. Try: in 20 minutes, tomorrow at 9am, weekdays at 21:30, every 2 hours, \
                 or a cron line.",
            ),
            Unclear::WhatTime => self.pick("还差几点，比如“早上9点”。", "Add a time of day, such as “at 9am”."),
            Unclear::WhichDay => {
                self.pick("还差哪一天，比如“周三”或“5号”。", "Add the day, such as “Wednesday” or “the 5th”.")
            }
            Unclear::WhichHalf => self.pick(
                "是上午还是下午？请说“下午3点”或“15:00”这样的时间。",
                "Before or after noon? Write it as “3pm” or “15:00”.",
            ),
            Unclear::TwoReadings => self.pick(
                "这个说法有两种理解。请说“每天”“每两天”，或者写出日期。",
                "That can be read in two ways. Say “every day” or “every 2 days”, or give the date.",
            ),
            Unclear::NoSuchTime => {
                self.pick("没有这个日期或时间，请检查数字。", "There is no such date or time. Check the numbers.")
            }
            Unclear::Past => {
                self.pick("这个时间已经过去了，请给一个以后的时间。", "That time has passed. Give one that is to come.")
            }
            Unclear::TooOften => {
                self.pick("太频繁了，最快每分钟一次。", "That is too often. The most is once a minute.")
            }
            Unclear::Cron(cause) => self.bad_cron_line(cause),
        }
    }
}

messages! {
    bad_cron_line(cause: &str) => "这行 cron 有误（{cause}）。五段依次是：分 时 日 月 周。",
        "That cron line is wrong ({cause}). Its fields are minute, hour, day, month and weekday.";
}
