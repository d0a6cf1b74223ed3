# Nothing but unparsable rows, at two sizes, against the clean load. Linear time is a tenth for a tenth.
contender 'clean' tranche import "$(input)" target
contender 'only bad rows' tranche import "$(input -x -u 1)" target --skip-limit "$ROWS"
contender 'a tenth as many' tranche import "$(input -x -u 1 -n $((ROWS / 10)))" target --skip-limit "$ROWS"

# The tables differ by design. What must agree is that no record is missing.
outcome() {
    local records skipped

    records=$(($(wc -l <"${COMMAND[2]}") - 1))
    skipped=$(grep -oE '"skipped": ?[0-9]+' "$SCRATCH/out" | head -n1 | tr -dc 0-9)
    run_sql "SELECT $records - $skipped - count(*) || ' records unaccounted for' FROM target"
}
