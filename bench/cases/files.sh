# The same rows in 1,000 and in 10,000 files.
for count in 1000 10000; do
    mkdir "$SCRATCH/data/$count"
    awk -v files="$count" -v rows="$ROWS" -v folder="$SCRATCH/data/$count" '
        NR == 1 { header = $0; next }
        { name = sprintf("%s/%05d.csv", folder, (NR - 2) * files / rows) }
        name != open { close(open); open = name; print header >name }
        { print >name }' "$(input)"
    contender "$count files" tranche import "$SCRATCH/data/$count/*.csv" target
done
