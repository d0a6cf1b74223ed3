# CSV into a table with no index, against psql alone: for files too large to prepare for the other peers.
contender 'tranche import' tranche import "$(input)" target
contender 'psql \copy' psql "$(copy_from target "$(input)")"
