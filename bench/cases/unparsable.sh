# One row in a thousand has text for a number, against the clean load.
contender 'clean' import "$(input)"
contender '0.1% unparsable' import "$(input -u 1000)" --skip-limit "$ROWS"
