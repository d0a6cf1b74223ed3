# duckdb FILE: DuckDB's CSV reader, writing through its postgres extension. Both come from PyPI, and DuckDB
# checks the extension's signature when it loads it.
version=1.5.5
folder=${XDG_CACHE_HOME:-$HOME/.cache}/tranche/duckdb-$version
if [[ ! -d $folder ]]; then
    have pip || install_packages python3-pip
    say "installing DuckDB $version in $folder"
    pip install --quiet --no-deps --target "$folder" {duckdb-cli,duckdb-extension-postgres-scanner}=="$version" >&2
    chmod +x "$folder/duckdb_cli/duckdb"
fi
COMMAND=("$folder/duckdb_cli/duckdb" -bail -c "SET autoinstall_known_extensions = false;
    LOAD '$folder/duckdb_extension_postgres_scanner/extensions/v$version/postgres_scanner.duckdb_extension';
    ATTACH '$TRANCHE_DB' AS pg (TYPE postgres);
    INSERT INTO pg.target FROM read_csv('$1', header = true, columns = {$(columns "'NAME': 'TYPE'")})")
