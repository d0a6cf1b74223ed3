# CSV into a table with no index, against DuckDB's postgres extension.
contender 'tranche import' tranche import "$(input)" target
contender 'DuckDB' duckdb "$(input)"
