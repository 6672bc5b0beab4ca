// Run from the repository's root, so that the tests in tests/openclaw are linted too.
import js from "@eslint/js";
import imports from "eslint-plugin-import";

export default [
  { ignores: ["**/fallback-template.js"] },
  js.configs.recommended,
  {
    plugins: { import: imports },
    languageOptions: { ecmaVersion: "latest", sourceType: "module", globals: { process: "readonly" } },
    rules: {
      complexity: ["error", 20],
      eqeqeq: "error",
      "import/named": "error",
      "import/no-cycle": ["error", { ignoreExternal: true }],
      "max-len": ["error", { code: 120 }],
      "no-console": "error",
      "no-nested-ternary": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["openclaw_adapter/delegate_verify_openclaw/**"],
    // tsc knows Node's globals, and reports undefined names itself.
    rules: { "no-undef": "off" },
  },
];
