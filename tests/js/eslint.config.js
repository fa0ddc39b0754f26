import js from "@eslint/js";

export default [
  { ignores: ["target", ".cache"] },
  js.configs.recommended,
  {
    // tsc knows which globals exist.
    rules: { "no-undef": "off", eqeqeq: "error", "no-var": "error", "prefer-const": "error", "no-shadow": "error" },
  },
];
