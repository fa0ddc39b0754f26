//! Messages about providers: their failures, and moving a session from one to another.

use super::Lang;
use crate::base::model::Outage;

impl Lang {
    pub fn outage(self, reason: Outage) -> String {
        match reason {
            Outage::RateLimit => self.pick("被限流或额度用完（429）", "rate limit (429)"),
            Outage::Overload => self.pick("服务过载", "the service is overloaded"),
            Outage::Network => self.pick("网络不通或连接中断", "network failure"),
            Outage::Status(status) => self.pick(&format!("服务报错 {status}"), &format!("error {status}")),
        }
    }
}
