# CSV against Spring Batch 6 with several chunk sizes, and a partition for each core on a file split beforehand.
files=()
for ((part = 0; part < $(nproc); part++)); do
    files+=("$(input -p "$part" -P "$(nproc)")")
done
contender 'tranche import' tranche import "$(input)" target
contender 'Spring 5000, with JVM' spring whole Load target 5000 "${files[@]}"
for chunk in 500 5000 50000; do
    contender "Spring $chunk" spring job Load target "$chunk" "${files[@]}"
done
