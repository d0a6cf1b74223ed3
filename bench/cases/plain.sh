# CSV into a table with no index.
contender 'tranche import' tranche import "$(input)" target
contender 'psql \copy' psql "$(copy_from target "$(input)")"
contender 'split \copy' split-copy
contender 'floor' split-copy binary
