# copy FILE: psql's \copy.
COMMAND=(psql "$TRANCHE_DB" -Xc "\\copy target FROM '$1' (FORMAT csv, HEADER)")
