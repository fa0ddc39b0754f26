// These are the words of the library.

export default {};
