# One row in a thousand has text for a number, against the clean load.
contender 'clean' tranche import "$(input)" target
contender '0.1% unparsable' tranche import "$(input -u 1000)" target --skip-limit "$ROWS"
