// The page's scripts share one scope, and the type checker knows the names in it.
"use strict";
module.exports = [
  require("@eslint/js").configs.recommended,
  { languageOptions: { sourceType: "script" }, rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local", argsIgnorePattern: "^_" }], eqeqeq: "error" } },
];
