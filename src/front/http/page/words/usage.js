// These are the words of the usage report.

export default {
  day_count: ["{0} 天", "{0} days"],
  last_days: ["近 {0} 天", "Last {0} days"],
  period: ["时间段", "Period"],
  cost: ["费用", "Cost"],
  cost_unknown: ["费用未知", "cost unknown"],
  cost_by_day: ["每日费用", "Cost by day"],
  cost_by_hour: ["每小时费用", "Cost by hour"],
  tokens_by_day: ["每日 token", "Tokens by day"],
  tokens_by_hour: ["每小时 token", "Tokens by hour"],
  usage_by_session: ["各会话", "By session"],
  usage_by_model: ["各模型", "By model"],
  context_now: ["当前上下文", "Context now"],
  tokens_by_kind: ["Token 构成", "Tokens by kind"],
  tokens_input: ["输入", "Input"],
  tokens_output: ["输出", "Output"],
  tokens_cache_read: ["缓存读取", "Cache read"],
  tokens_cache_write: ["缓存写入", "Cache write"],
  from_cache: ["缓存命中 {0}%", "{0}% from cache"],
  no_usage: ["没有用量", "Nothing spent"],
  no_usage_hint: ["本地命令不花 token，也不计在这里。", "Local commands cost no tokens, and are not counted here."],
};
