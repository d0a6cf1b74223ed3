# Make a table match the file, a fifth of the rows changing, against \copy, DELETE and ON CONFLICT.
KEYED=yes
reset() { reset_to_yesterday; }
contender 'tranche --mode sync' tranche import "$(input)" target --mode sync
contender 'psql DELETE, ON CONFLICT' psql "$STAGE" "$(copy_from staged "$(input)")" 'ANALYZE staged' \
    'DELETE FROM target WHERE NOT EXISTS (SELECT FROM staged WHERE staged.id = target.id)' \
    "$(merge_staged) WHERE target IS DISTINCT FROM excluded"
