# Replace a table's rows, against TRUNCATE and \copy in one transaction.
KEYED=yes
reset() { reset_to_yesterday; }
contender 'tranche --mode replace' tranche import "$(input)" target --mode replace
contender 'psql TRUNCATE, \copy' psql 'TRUNCATE target' "$(copy_from target "$(input)")"
