// These are the words of schedules and memory.

export default {};
