// For the console and its test. scripts/lint runs it from the repository's root.
import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  { rules: { eqeqeq: ['error', 'smart'], 'no-shadow': 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['worker/**'], languageOptions: { globals: globals.browser } },
  { files: ['tests/**'], languageOptions: { globals: globals.node } },
];
