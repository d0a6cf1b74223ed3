# One row in a thousand repeats an earlier key, against the clean load.
KEYED=yes
contender 'clean' import "$(input)"
contender '0.1% duplicate keys' import "$(input -d 1000)" --skip-limit "$ROWS"
