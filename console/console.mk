# The operator console. The root Makefile includes this file.

.PHONY: console console-lint console-test

console:
console-lint:
console-test:
