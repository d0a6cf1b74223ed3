# A thousand rows, whatever --rows says: the cost of the whole process.
ROWS=1000
contender 'tranche import' tranche import "$(input)" target
contender 'psql \copy' psql "$(copy_from target "$(input)")"
