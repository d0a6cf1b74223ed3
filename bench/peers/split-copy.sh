# split-copy [binary]: a \copy for each core at once, on a file that was split beforehand. With `binary` the parts
# were also encoded beforehand, which leaves only the server's work: the floor.
parts=$(nproc)
for ((part = 0; part < parts; part++)); do
    file=$(input -p "$part" -P "$parts")
    if [[ ${1:-} != binary ]]; then
        copy_from target "$file"
        continue
    fi
    [[ -f $file.bin ]] || run_sql "$STAGE" "$(copy_from staged "$file")" "\\copy staged TO '$file.bin' (FORMAT binary)"
    echo "\\copy target FROM '$file.bin' (FORMAT binary)"
done >"$SCRATCH/copies"
COMMAND=(xargs -d '\n' -a "$SCRATCH/copies" -n1 -P "$parts" psql "$TRANCHE_DB" -Xc)
