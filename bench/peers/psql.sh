# psql STATEMENT...: in one transaction.
COMMAND=(psql "$TRANCHE_DB" -X -v ON_ERROR_STOP=1 --single-transaction)
for statement; do
    COMMAND+=(-c "$statement")
done
