# split-copy: a \copy for each core at once, on a file that was split beforehand.
parts=$(nproc)
for ((part = 0; part < parts; part++)); do
    printf '%s\0' "\\copy target FROM '$(input -p "$part" -P "$parts")' (FORMAT csv, HEADER)"
done >"$SCRATCH/copies"
COMMAND=(xargs -0 -a "$SCRATCH/copies" -n1 -P "$parts" psql "$TRANCHE_DB" -Xc)
