import js from "@eslint/js";
import { defineConfig } from "eslint/config";

export default defineConfig({
  files: ["inst/report/*.js"],
  extends: [js.configs.recommended],
  languageOptions: { sourceType: "script" },
  rules: {
    // The scripts share their top-level names, which tsc checks across files.
    "no-undef": "off",
    "no-unused-vars": ["error", { vars: "local" }],
    eqeqeq: "error",
    "prefer-const": "error",
    strict: ["error", "global"],
    "no-restricted-properties": [
      "error",
      ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
        property,
        message: "Users' text must be set as text, never as HTML.",
      })),
    ],
  },
});
