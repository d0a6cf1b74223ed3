# One row in a thousand repeats an earlier key, against the clean load.
KEYED=yes
contender 'clean' tranche import "$(input)" target
contender '0.1% duplicate keys' tranche import "$(input -d 1000)" target --skip-limit "$ROWS"
