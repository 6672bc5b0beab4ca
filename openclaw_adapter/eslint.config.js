import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc knows Node's globals, and reports undefined names itself.
      "no-undef": "off",
      complexity: ["error", 20],
      eqeqeq: "error",
      "max-len": ["error", { code: 120 }],
      "max-lines": ["error", 300],
      "no-console": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
