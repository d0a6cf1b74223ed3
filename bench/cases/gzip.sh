# Compressed CSV, against zcat piped to \copy.
gzip --keep "$(input)"
contender 'tranche import' tranche import "$(input).gz" target
contender 'zcat to \copy' pipe "zcat '$(input).gz'" 'COPY target FROM STDIN (FORMAT csv, HEADER)'
