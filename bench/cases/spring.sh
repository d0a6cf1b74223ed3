# CSV against Spring Batch 6, with a partition for each core on a file split beforehand; SPRING_CHUNK sets its chunks.
files=()
for ((part = 0; part < $(nproc); part++)); do
    files+=("$(input -p "$part" -P "$(nproc)")")
done
contender 'tranche import' tranche import "$(input)" target
contender 'Spring Batch' spring whole Load target "${SPRING_CHUNK:-5000}" "${files[@]}"
contender 'Spring, less start-up' spring job Load target "${SPRING_CHUNK:-5000}" "${files[@]}"
