// These are the words of the usage report.

export default {
  day_count: ["{0} 天", "{0} days"],
  cost: ["费用", "Cost"],
  cost_unknown: ["费用未知", "cost unknown"],
  cost_by_day: ["每日费用", "Cost by day"],
  tokens_by_kind: ["Token 构成", "Tokens by kind"],
  tokens_input: ["输入", "Input"],
  tokens_output: ["输出", "Output"],
  tokens_cache_read: ["缓存读取", "Cache read"],
  tokens_cache_write: ["缓存写入", "Cache write"],
  from_cache: ["缓存命中 {0}%", "{0}% from cache"],
  no_usage: ["这段时间没有用量", "Nothing was spent in this time"],
  no_usage_hint: ["本地命令不花 token，也不计在这里。", "Local commands cost no tokens, and are not counted here."],
};
