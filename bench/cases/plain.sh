# The typed table with no index.
contender 'tranche import' import "$(input)"
contender 'psql \copy' copy "$(input)"
contender 'split \copy' split-copy
