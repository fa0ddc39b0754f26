// These are the words of the list of what waits for the person.

export default {};
