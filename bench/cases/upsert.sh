# Upsert into a table that has most of the keys, against \copy to a temporary table and ON CONFLICT.
KEYED=yes
reset() { reset_to_yesterday; }
contender 'tranche --mode upsert' tranche import "$(input)" target --mode upsert
contender 'psql ON CONFLICT' psql "$STAGE" "$(copy_from staged "$(input)")" "$(merge_staged)"
